"""Versions that a script insists on, as in `assert timm.__version__ == "0.3.2"`, which many papers copied."""

import ast
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from provision.catalog.api_changes import package_api
from provision.check.requested import Row
from provision.core import pip_name
from provision.environment.packages import release
from provision.smoke.standalone.results import Hint, Result
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, are_essential

_ASSERTED = re.compile(r"""(\w+)\.__version__ == '(\d[\d.]*)'""")


def asserted_version_rows(scripts: Scripts, version_of: Callable[[str], str | None]) -> Iterator[Row]:
    found: dict[tuple[str, str], list[Path]] = {}
    for script in dict.fromkeys([*scripts.main, *scripts.usual()]):
        tests = (one.test for one in parsed(scripts.folder / script).body if isinstance(one, ast.Assert))
        for asserted in filter(None, map(_ASSERTED.fullmatch, map(ast.unparse, tests))):
            found.setdefault((asserted[1], asserted[2]), []).append(script)
    for (module, wanted), files in found.items():
        name = pip_name(module)
        own = version_of(name)
        if not own or release(own) == release(wanted) or package_api(name).stack:
            continue
        detail = f"{files[0]} asserts that {name} is {wanted}, and it is {own}."
        hint = Hint("To take that release:", options={"pip": [f"{name}=={wanted}"]})
        if are_essential(files, scripts.main):
            yield Row(Result("fail", detail, name=f"version-of-{name}", hint=hint))
        else:
            yield Row(Result("skip", f"warning: {detail} {hint}", name=f"version-of-{name}"))
