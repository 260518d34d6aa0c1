"""Messages and tables. Text always goes out as text, never as markup, and commands are never wrapped."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from provision.cli.steps import invocation
from provision.core import Finding, NextStep, ProvisionError, Remedy, redact

if TYPE_CHECKING:
    from rich.console import Console


_LOG_WIDTH = 200
# A command within prose: in backticks, or ours after a colon, up to the sentence's end.
_COMMAND = re.compile(r'`[^`]+`|(?<=: )(?:eval "\$\()?provision [a-z]+\b.*?(?=[.,;]? \(|[.,;] |$)')
_GLUE = "\0"
_CONTROL = re.compile(r"[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "dim"}


def console(*, errors: bool = False) -> "Console":
    """rich takes a tenth of a short command's time to load, so prose goes through typer instead."""
    from rich.console import Console

    stream = sys.stderr if errors else sys.stdout
    width = None if stream.isatty() else _LOG_WIDTH
    return Console(file=stream, markup=False, highlight=False, emoji=False, width=width)


def _emit(lead: str, style: str, text: str = "", *, errors: bool = False) -> None:
    stream = sys.stderr if errors else sys.stdout
    if style and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        words = style.split()
        colour = next((word for word in words if word not in ("bold", "dim")), None)
        lead = typer.style(lead, colour, bold="bold" in words or None, dim="dim" in words or None)
    print(lead + text, file=stream, flush=True)


def _width(*, errors: bool = False) -> int:
    return console(errors=errors).width if (sys.stderr if errors else sys.stdout).isatty() else sys.maxsize


def fold(text: str, width: int) -> list[str]:
    """A command that fits on a line is kept on one, so that it can be copied."""

    def glued(command: re.Match[str]) -> str:
        return command[0].replace(" ", _GLUE) if len(command[0]) < width else command[0]

    lines = textwrap.wrap(_COMMAND.sub(glued, text), width, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in lines]


def say(text: str = "", *, label: str = "", style: str = "", errors: bool = False, indent: int = 0) -> None:
    """Prose, folded at word ends on a terminal."""
    lead = " " * indent + label
    lines = fold(printable(text), max(_width(errors=errors) - len(lead), 20))
    _emit(lead, style, ("\n" + " " * len(lead)).join(lines), errors=errors)


def show_heading(text: str) -> None:
    _emit("\n".join(fold(text, _width())), "bold")


def warn(text: str, *steps: NextStep | str) -> None:
    say(redact(text), label="note: ", style="yellow", errors=True)
    show_steps(*steps, errors=True)


def show_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str | tuple[str, str]]]) -> None:
    """A cell is a text, or a text and its style."""
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
    for position, title in enumerate(header):
        table.add_column(title, overflow="fold", no_wrap=position == 0)
    for row in rows:
        table.add_row(*(Text.assemble(cell) for cell in row))
    out = console()
    with out.capture() as captured:
        out.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def show_steps(*steps: NextStep | str, errors: bool = False) -> None:
    for step in steps:
        _emit(f"  {printable(invocation.words(step))}", "bold", errors=errors)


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
