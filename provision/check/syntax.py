"""Whether the environment's Python can load the files of a repository's main scripts."""

import json
import sys
from pathlib import Path

from provision.check.probe import Prober
from provision.check.requested import Row
from provision.core import Version
from provision.smoke.standalone.results import Hint, Result
from provision.sources.later_python import later_uses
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
    uses = sorted(later_uses(scripts.folder, files, Version.parse(f"3.{minor}")))
    causes = {use.file: str(use) for use in uses} | {
        Path(name): f"Python 3.{minor} cannot read {name}:{line} ({message})"
        for name, (line, message) in errors.items()
    }
    users = {file: [one for one in main if file in loads[one]] for file in causes}
    if not (file := max(users, key=lambda one: are_essential(users[one], main), default=None)):
        return None
    detail = f"{users[file][0]} cannot start: {causes[file]}."
    cure = Hint("That code is newer:", options={"python": str(uses[-1].python)}) if uses else None
    hint = cure if any(use.file == file for use in uses) else None
    if not are_essential(users[file], main):
        return Row(Result("skip", f"warning: {detail} {hint or ''}".rstrip(), name=_NAME))
    if hint:
        return Row(Result("fail", detail, name=_NAME, hint=hint))
    # provision's own Python cannot tell what a later one reads.
    instead = f", or give --python if it is written for a Python after 3.{max(minor, sys.version_info.minor)}"
    may_be_newer = not parsed(scripts.folder / file, minor).body
    return Row(Result("fail", detail, fix=f"Correct that line{instead if may_be_newer else ''}.", name=_NAME))
