"""Messages and tables. Text always goes out as text, never as markup, and commands are never wrapped."""

import json
import re
import shlex
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from provision.backends.mirrors import without_credentials
from provision.core.errors import ProvisionError
from provision.core.remedies import flag_of

_LOG_WIDTH = 200
# A command within prose: in backticks, or ours after a colon, up to the sentence's end.
_COMMAND = re.compile(r'`[^`]+`|(?<=: )(?:eval "\$\()?provision [a-z]+\b.*?(?=[.,;]? \(|[.,;] |$)')
_GLUE = "\0"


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
    lines = fold(text, max(width - len(lead), 20))
    out.print(Text.assemble((lead, style), ("\n" + " " * len(lead)).join(lines)), soft_wrap=True)


def show_heading(text: str) -> None:
    out = console()
    out.print(Text("\n".join(fold(text, out.width) if out.is_terminal else [text]), "bold"), soft_wrap=True)


def show_command(command: str, *, errors: bool = False) -> None:
    console(errors=errors).print(Text(f"  {command}", "bold"), soft_wrap=True)


def warn(text: str) -> None:
    say(without_credentials(text), label="note: ", style="yellow", errors=True)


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


def show_error(error: ProvisionError, arguments: Sequence[str]) -> None:
    retry = (
        retry_command(
            arguments, {flag_of(k): "" if v is True else str(v) for k, v in error.remedy.retry.items()}
        )
        if error.remedy.retry
        else None
    )
    say(f"{error.summary} [{error.code}]", label="error: ", style="bold red", errors=True)
    for line in error.evidence:
        say(without_credentials(line), indent=2, errors=True)
    advice, *commands = (error.fix or "The nearest command that fits:").split("\n")
    say(advice, label="fix: ", style="bold green", errors=True)
    for command in (*commands, *filter(None, [retry])):
        show_command(command.strip(), errors=True)
    if "--json" in arguments[: arguments.index("--") if "--" in arguments else None]:
        evidence = [without_credentials(line) for line in error.evidence]
        show_json(
            {
                "error": {
                    "code": error.code,
                    "summary": without_credentials(error.summary),
                    "evidence": evidence,
                    "fix": error.fix,
                    "command": retry,
                }
            }
        )


def retry_command(arguments: Sequence[str], changes: Mapping[str, str]) -> str:
    """The command as it was typed, with other values for some flags. An empty value is a switch."""
    replaced = {flag for flag, value in changes.items() if value and flag != "--without"}
    kept: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            kept += [word, *words]
        elif word in replaced:
            next(words, None)
        elif word.partition("=")[0] not in replaced:
            kept.append(word)
    changed = [word for flag, value in changes.items() for word in (flag, value) if word]
    return without_credentials(shlex.join(["provision", *kept[:1], *changed, *kept[1:]]))
