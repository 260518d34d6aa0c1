"""Environment variables that a script reads as it loads, with no default: os.environ["DATA_ROOT"]."""

import ast
import re
from collections.abc import Collection, Iterator

from provision.catalog.import_rules import import_rules
from provision.check.requested import Row
from provision.core import join_truncated
from provision.smoke.standalone.results import Result
from provision.sources.certainty import evaluated_at_start
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, leading


def unset_variables_row(scripts: Scripts, are_set: Collection[str]) -> Row | None:
    """A warning, since a job's script may export them."""
    places: dict[str, str] = {}
    files = scripts.graph.reached_from(leading(scripts.main), lazy=False)
    for path in sorted(one for one in files if "environ[" in scripts.graph.texts.get(one, "")):
        for name, line in _read_at_start(parsed(scripts.folder / path)):
            places.setdefault(name, f"{path}:{line}")
    code = "\n".join(scripts.graph.texts.get(one, "") for one in files) if places else ""
    unset = [
        f"{name} ({place})"
        for name, place in places.items()
        if name not in are_set and name not in import_rules().variables["launcher"] and not _sets(code, name)
    ]
    if not unset:
        return None
    detail = (
        f"warning: the code stops unless these variables are set: {join_truncated(unset)}. "
        "Export them, or put them under `variables` in provision.yml."
    )
    return Row(Result("skip", detail, name="variables"))


def _read_at_start(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for node in evaluated_at_start(tree):
        match node:
            case ast.Subscript(ast.Attribute(ast.Name("os"), "environ"), ast.Constant(str(name)), ast.Load()):
                yield name, node.lineno


def _sets(code: str, name: str) -> bool:
    """Also whether it may: it sets names that it computes, or loads them from a file."""
    key = rf"\s*(?:[\"']{re.escape(name)}[\"']|\w[^]]*?)"
    setters = rf"environ\[{key}] *=[^=]|environ\.setdefault\({key},|environ\.update\("
    return bool(re.search(rf"{setters}|\b(load_dotenv|setup_root)\(", code))
