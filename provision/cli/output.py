"""Messages and tables. Text always goes out as text, never as markup, and commands are never wrapped."""

import json
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from provision.cli.steps import invocation
from provision.core.errors import ProvisionError
from provision.core.redaction import redact
from provision.core.remedies import NextStep, Remedy

if TYPE_CHECKING:
    from provision.core.findings import Finding

_LOG_WIDTH = 200
# A command within prose: in backticks, or ours after a colon, up to the sentence's end.
_COMMAND = re.compile(r'`[^`]+`|(?<=: )(?:eval "\$\()?provision [a-z]+\b.*?(?=[.,;]? \(|[.,;] |$)')
_GLUE = "\0"
_CONTROL = re.compile(r"[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "dim"}


def console(*, errors: bool = False) -> Console:
    stream = sys.stderr if errors else sys.stdout
    return Console(
        file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else _LOG_WIDTH
    )


def fold(text: str, width: int) -> list[str]:
    """A command that fits on a line is kept on one, so that it can be copied."""

    def glued(command: re.Match[str]) -> str:
        return command[0].replace(" ", _GLUE) if len(command[0]) < width else command[0]

    lines = textwrap.wrap(_COMMAND.sub(glued, text), width, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in lines]


def say(text: str = "", *, label: str = "", style: str = "", errors: bool = False, indent: int = 0) -> None:
    """Prose, folded at word ends on a terminal."""
    out = console(errors=errors)
    lead = " " * indent + label
    width = out.width if out.is_terminal else sys.maxsize
    lines = fold(printable(text), max(width - len(lead), 20))
    out.print(Text.assemble((lead, style), ("\n" + " " * len(lead)).join(lines)), soft_wrap=True)


def show_heading(text: str) -> None:
    out = console()
    out.print(Text("\n".join(fold(text, out.width) if out.is_terminal else [text]), "bold"), soft_wrap=True)


def warn(text: str, *steps: NextStep | str) -> None:
    say(redact(text), label="note: ", style="yellow", errors=True)
    show_steps(*steps, errors=True)


def show_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
    for position, title in enumerate(header):
        table.add_column(title, overflow="fold", no_wrap=position == 0)
    for row in rows:
        table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    out = console()
    with out.capture() as captured:
        out.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def show_steps(*steps: NextStep | str, errors: bool = False) -> None:
    for step in steps:
        console(errors=errors).print(Text(f"  {printable(invocation.words(step))}", "bold"), soft_wrap=True)


def show_remedy(remedy: Remedy, *, label: str = "fix: ", errors: bool = False) -> None:
    if advice := remedy.advice or ("The closest command that works:" if remedy.retry else ""):
        say(redact(advice), label=label, style="bold green", errors=errors)
    show_steps(*remedy.steps, errors=errors)


def show_findings(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        style = _SEVERITY_STYLES[finding.severity]
        say(f"{finding.summary} [{finding.code}]", label=f"{finding.severity}: ", style=style)
        for line in finding.evidence:
            say(line, indent=2)
        show_remedy(finding.remedy)
        say()


def show_error(error: ProvisionError) -> None:
    say(f"{error.summary} [{error.code}]", label="error: ", style="bold red", errors=True)
    for line in error.evidence:
        say(line, indent=2, errors=True)
    show_remedy(error.remedy, errors=True)
    if invocation.values.get("json"):
        retry = invocation.words(NextStep(None, error.remedy.retry)) if error.remedy.retry else None
        fields = {"code": error.code, "summary": error.summary, "evidence": error.evidence}
        show_json(
            {"error": {**fields, "fix": redact(str(invocation.locate(error.remedy))), "command": retry}}
        )


def show_job_files(files: Mapping[str, str]) -> None:
    """The one that would be submitted, then the others as comments."""
    if invocation.values.get("json"):
        return show_json({"files": files})
    (_, submitted), *others = files.items()
    sys.stdout.write(submitted)
    for name, text in others:
        print("", f"# {name}:", *(f"#   {line}".rstrip() for line in text.splitlines()), sep="\n")


def printable(text: str) -> str:
    """A log or a file name may hold a terminal's control codes. Bytes that are not UTF-8 pass through."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
