"""Environment variables that a script reads as it loads, with no default: os.environ["DATA_ROOT"]."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.check.requested import Row
from provision.core import join_truncated, shell_command
from provision.core.text import read_text
from provision.smoke.standalone.results import Result
from provision.sources.certainty import evaluated_at_start
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, leading

_TEMPLATE = re.compile(r"\.?env[._-](example|sample|template)")
_WINDOW_BACKEND = re.compile(
    r"""^(?:(?:matplotlib|mpl)\.use|plt\.switch_backend)\(["']((?i:tk|qt|gtk|wx)\w*)["']\)""", re.MULTILINE
)


def unset_variables_row(scripts: Scripts, are_set: Collection[str]) -> Row | None:
    """A warning, since a job's script may export them."""
    files = scripts.graph.reached_from(leading(scripts.main), lazy=False)
    found = (one(scripts, files, are_set) for one in (_unmade_dotenv, _unset, _no_display))
    detail = " Also, ".join(filter(None, found))
    return Row(Result("skip", f"warning: {detail}", name="variables")) if detail else None


def _unset(scripts: Scripts, files: Collection[Path], are_set: Collection[str]) -> str:
    places: dict[str, str] = {}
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
        return ""
    return (
        f"the code stops unless these variables are set: {join_truncated(unset)}. "
        "Export them, or put them under `variables` in provision.yml."
    )


def _no_display(scripts: Scripts, files: Collection[Path], are_set: Collection[str]) -> str:
    """The code chooses a backend of matplotlib that opens windows, which MPLBACKEND cannot overrule."""
    for path in () if {"DISPLAY", "WAYLAND_DISPLAY"} & set(are_set) else sorted(files):
        text = scripts.graph.texts.get(path, "")
        if found := _WINDOW_BACKEND.search(text):
            line = text.count("\n", 0, found.start()) + 1
            return (
                f"{path}:{line} has matplotlib open windows with {found[1]}, and DISPLAY is not set. "
                f"Change {found[1]} to Agg there, or log in with `ssh -X`."
            )
    return ""


def _unmade_dotenv(scripts: Scripts, files: Collection[Path], are_set: Collection[str]) -> str:
    """The code loads a .env file, of which the repository has only a template."""
    template = min(
        (one for one in scripts.folder.glob("*env*") if _TEMPLATE.fullmatch(one.name)), default=None
    )
    if not template or (scripts.folder / ".env").exists():
        return ""
    code = "\n".join(scripts.graph.texts.get(one, "") for one in files)
    names = re.findall(r"^(?:export +)?(\w+) *=", read_text(template), re.MULTILINE)
    unset = [one for one in names if one not in are_set and re.search(f"[\"']{one}[\"']", code)]
    if not unset or "load_dotenv(" not in code:
        return ""
    return (
        f"the code takes {join_truncated(unset)} from a .env file, and there is none. "
        f"Copy the template, and put your own values in it: {shell_command('cp', template.name, '.env')}"
    )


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
