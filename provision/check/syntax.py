"""Whether the environment's Python can read the files that a repository's main scripts load."""

import json
import sys
from pathlib import Path

from provision.catalog import load_catalog
from provision.check.probe import Prober
from provision.check.requested import Row
from provision.smoke.standalone.results import Hint, Result
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, are_essential

_NAME = "syntax"
# It compiles each file and runs none.
_COMPILE = """
import json, sys
errors = {}
for name in sys.argv[1:]:
    try:
        compile(open(name, "rb").read(), name, "exec", dont_inherit=True)
    except SyntaxError as error:
        errors[name] = [error.lineno or 1, error.msg]
print(json.dumps([sys.version_info[1], errors]))
"""


def syntax_row(scripts: Scripts, prober: Prober) -> Row | None:
    main = scripts.main
    loads = {script: scripts.graph.reached_from([script], lazy=False) for script in main}
    if not (files := sorted(set().union(*loads.values()))):
        return None
    ending, output = prober.command(
        [prober.python, "-IS", "-Wignore", "-c", _COMPILE, *files], scripts.folder
    )
    if ending:
        return None
    minor, errors = json.loads(output.splitlines()[-1])
    users = {Path(name): [one for one in main if Path(name) in loads[one]] for name in errors}
    if not (file := max(users, key=lambda one: are_essential(users[one], main), default=None)):
        return None
    line, message = errors[str(file)]
    detail = f"{users[file][0]} cannot start: Python 3.{minor} cannot read {file}:{line} ({message})."
    if not are_essential(users[file], main):
        return Row(Result("skip", f"warning: {detail}", name=_NAME))
    path = scripts.folder / file
    later = (
        [] if parsed(path, minor).body else sorted(one for one in load_catalog().pythons if one.minor > minor)
    )
    if python := next((one for one in later if parsed(path, one.minor).body), None):
        hint = Hint("That syntax is newer:", options={"python": str(python)})
        return Row(Result("fail", detail, name=_NAME, hint=hint))
    # provision's own Python cannot tell what a later one reads.
    instead = f", or give --python if it is written for a Python after 3.{max(minor, sys.version_info.minor)}"
    return Row(Result("fail", detail, fix=f"Correct that line{instead if later else ''}.", name=_NAME))
