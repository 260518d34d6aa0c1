"""The command that installs what a failed import did not find."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from provision.catalog.modules import conda_provider
from provision.check.requested import HOLD_BACK, Row, run_hint
from provision.core.check_report import CheckReport
from provision.smoke.standalone.results import Hint, Result

_ADVICE = "To add what is missing:"
# CUDA's and the framework's libraries: another release of the package may be built for ours.
_STACKS = "cu(?!rl|ps)|nv|nccl|npp|torch|c10|caffe|pyg|python"
_LIBRARY_ERRORS = (
    re.compile(rf"\b(lib(?!{_STACKS})[\w+.-]*\.so[.\d]*)'?: cannot open shared object"),
    # A package that looks for it with ctypes.
    re.compile(r"OSError: (?:lib)?(\w+) library not found", re.IGNORECASE),
    re.compile(rf"OSError: \S+ requires lib((?!{_STACKS})\w+)\."),
    re.compile(r"did not manage to locate a library called '(\w+)'"),
)
_PROGRAM_ERRORS = (
    re.compile(r"No such file or directory: '([\w-]+)'"),
    re.compile(r"(?<![\w./-])([a-z-]+)'?:? (?:was |is |could |command )?not (?:be )?(?:found|installed)"),
)


def missing_library(error: str) -> str | None:
    name = next((found[1] for pattern in _LIBRARY_ERRORS if (found := pattern.search(error))), None)
    return name and (name if ".so" in name else f"lib{name.lower()}.so")


def missing_program(error: str) -> str | None:
    """One that a conda package is known to have."""
    names = (name for pattern in _PROGRAM_ERRORS for name in pattern.findall(error))
    return next((name for name in names if conda_provider(name)), None)


def missing_nltk_data(error: str) -> str | None:
    """NLTK colours the name, or quotes it."""
    found = re.search(r"Resource (?:\x1b\[\d+m|')?([\w.-]+)\S* not found\. Please use the NLTK", error)
    return found[1] if found else None


def nltk_hint(resources: Collection[str]) -> Hint:
    """conda-forge's package goes into the lock, but it lacks the formats of NLTK 3.8.2 and later."""
    if any(one.endswith(("_tab", "_eng")) for one in resources):
        return run_hint("", "python", "-m", "nltk.downloader", *sorted(resources))
    lead = "nltk_data is 500 MB. NLTK's own downloader takes less, but adds nothing to the lock."
    return Hint(f"{lead} {_ADVICE}", options={"add": ["nltk_data"]})


def blaming_installed(row: Row, version_of: Callable[[str], str | None]) -> Row:
    """Adding a package again cannot help if it is there and lacks the module. Another release may have it."""
    hint = row.result.hint
    pairs = options_of(hint) if asks_for_package(row.result) and row.result.status == "fail" else []
    if not (there := [name for option, name in pairs if option == "pip" and version_of(name)]):
        return row
    detail = "".join(f" {name} {version_of(name)} is installed, but has no such module." for name in there)
    rest = adding(pair for pair in pairs if pair[1] not in there)
    result = replace(row.result, detail=row.result.detail + detail, hint=rest or HOLD_BACK)
    return replace(row, result=result, culprits=dict.fromkeys(there, "no module of its own name"))


def library_hint(library: str) -> Hint | None:
    package = conda_provider(library)
    return adding([("add", package)]) if package else None


def adding(options: Iterable[tuple[str, str]], lead: str = "") -> Hint | None:
    """From pairs such as ("pip", "scipy"). An option that takes no value has an empty one."""
    values: dict[str, list[str]] = {}
    for option, value in sorted(set(options)):
        values.setdefault(option, []).append(value)
    flags = {option: own if any(own) else True for option, own in values.items()}
    return Hint(f"{lead} {_ADVICE}".lstrip(), options=flags) if flags else None


def options_of(hint: Hint | None) -> list[tuple[str, str]]:
    """The pairs that `adding` made it from."""
    options = hint.options.items() if hint else ()
    return [(option, one) for option, values in options for one in ([""] if values is True else values)]


def asks_for_package(result: Result) -> bool:
    return bool(result.hint and result.hint.advice.endswith(_ADVICE))


def lacks_only_libraries(report: CheckReport, names: Collection[str]) -> bool:
    """Whether a conda package is all that these failed rows need. No other release of a wheel brings that."""
    rows = [one for one in report.failures if one.name in names]
    is_asked = (missing_library(one.detail) and asks_for_package(one) for one in rows)
    return bool(rows) and all(is_asked) and report.curable.isdisjoint(names)


def with_one_command(rows: list[Row]) -> list[Row]:
    """Every row that asks for a package gives the command that adds them all. That command searches too."""
    hints = [hint for row in rows if (hint := row.result.hint) and asks_for_package(row.result)]
    whole = adding(pair for hint in hints for pair in options_of(hint))
    if not whole:
        return rows

    def merged(hint: Hint | None) -> Hint | None:
        return replace(hint, options=whole.options) if hint in hints else whole if hint == HOLD_BACK else hint

    return [replace(row, result=replace(row.result, hint=merged(row.result.hint))) for row in rows]
