"""explain: the cause and the fix for the error in a log."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from provision import api
from provision.cli import output
from provision.cli.options import EnvironmentFlags, Json, given
from provision.cli.steps import invocation
from provision.core import Remedy, next_step

if TYPE_CHECKING:
    from provision.explain import Explanation

_NO_PROBLEM = "the log shows no problem that provision knows."


def explain(
    where: EnvironmentFlags,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="The log. Default: standard input.", readable=False),
    ] = None,
    json: Json = False,
) -> None:
    """Name the cause of the error in a log, and the fix."""

    is_piped = file in (None, Path("-"))
    if is_piped and sys.stdin.isatty():
        output.warn("Paste the error, then press Ctrl-D on a line of its own.")
    result = api.explain(_UntilInterrupted(sys.stdin.buffer) if is_piped else file, **given(where))
    if json:
        located = (replace(one, remedy=invocation.locate(one.remedy)) for one in result.findings)
        return output.show_json(replace(result, findings=tuple(located)).as_json())
    if result.next or not result.recognised:
        _show_unrecognised(result)
        if result.findings:
            output.say()
            output.say("The log also shows:")
    output.show_findings(result.findings)
    for finding in result.confirmed:
        output.say(f"{finding.summary} [{finding.code}]", label="confirmed: ", style="bold")
    if result.remedy:
        output.show_remedy(result.remedy, label="")


@dataclass
class _UntilInterrupted:
    """Ctrl-C stops a piped program and ends its log; what it printed is still worth explaining."""

    stream: BinaryIO
    ended: bool = False

    def read(self, size: int) -> bytes:
        try:
            data = b"" if self.ended else os.read(self.stream.fileno(), size)
        except KeyboardInterrupt:
            data = b""
        self.ended = not data
        return data


def _show_unrecognised(result: "Explanation") -> None:
    from provision.api.diagnosis import PIPE_EXAMPLE

    if result.is_empty:
        output.say("the log is empty.", label="not recognised: ", style="bold")
        return output.show_remedy(Remedy("Errors go to standard error, so pipe that in too:", PIPE_EXAMPLE))
    unknown = "the cause of the last error is not known." if result.next else _NO_PROBLEM
    output.say(unknown, label="not recognised: ", style="bold")
    if result.last_error:
        output.say(f"Its last error: {result.last_error}", indent=2)
    if result.raised_by:
        output.say(f"It was raised in {result.raised_by}.", indent=2)
    deep = Remedy(
        "If you suspect the environment, import all of its packages:", next_step("doctor", deep=True)
    )
    output.show_remedy(result.next or deep, label="next: ")
