"""explain: the cause and the fix for the error in a log."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from provision.cli.options import Json, Where

if TYPE_CHECKING:
    from provision.core.findings import Finding
    from provision.explain import Explanation

_USAGE = "provision explain train.log\npython train.py 2>&1 | provision explain"


def explain(
    where: Where,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="The log. Default: standard input.", readable=False),
    ] = None,
    as_json: Json = False,
) -> None:
    """Name the cause of the error in a log, and the fix."""
    from provision.cli import output

    explanation = _read(None if file == Path("-") else file)
    prefix, confirmed = _confirmed(explanation, where)
    if as_json:
        output.show_json(
            {
                "findings": [finding.as_json() for finding in explanation.findings],
                "recognised": explanation.is_recognised,
                "last_error": explanation.last_error or None,
                "prefix": prefix and str(prefix),
                "confirmed": [finding.as_json() for finding in confirmed],
            }
        )
    else:
        _show(explanation)
        if prefix and confirmed:
            _offer_repair(prefix, confirmed, explanation)


def _confirmed(explanation: "Explanation", where: Where) -> tuple[Path | None, list["Finding"]]:
    """The environment at hand, and what doctor finds there of the same kind as the log's errors."""
    errors = [finding for finding in explanation.findings if finding.severity == "error"]
    if not errors:
        return None, []
    from provision.cli import choices
    from provision.core.errors import BadInput

    prefix = choices.named(where)
    if not prefix and (logged := errors[0].facts.get("prefix")):
        # A log from another machine's environment says nothing about the one that is active here.
        prefix = Path(logged)
    try:
        prefix = prefix or choices.existing_prefix(where, None, or_active=True)
    except BadInput:
        return None, []
    if not os.path.isdir(prefix):
        return None, []
    from provision.diagnose.second_opinion import errors_in

    def kind(finding: "Finding") -> str:
        """A log often cannot tell libstdc++'s causes apart."""
        return "libstdcxx" if finding.code.startswith("libstdcxx-") else finding.code

    return prefix, [finding for finding in errors_in(prefix) if kind(finding) in map(kind, errors)]


def _offer_repair(prefix: Path, confirmed: list["Finding"], explanation: "Explanation") -> None:
    from provision.cli import output
    from provision.cli.findings import harmless

    for finding in confirmed:
        output.say(harmless(f"{finding.summary} [{finding.code}]"), label="confirmed: ", style="bold")
    modules = explanation.findings[0].facts.get("modules")
    output.say("To see what can be mended there, and mend it:")
    command = ["provision", "repair", "-p", str(prefix), *(["--import", modules] if modules else [])]
    output.show_command(harmless(shlex.join(command)))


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


def _read(file: Path | None) -> "Explanation":
    from provision.cli import output
    from provision.core.errors import BadInput
    from provision.explain import explain_log

    try:
        if file:
            with file.open("rb") as stream:
                return explain_log(stream, os.environ)
        if sys.stdin is None:
            raise BadInput("There is no log to read.", fix=f"Name a file, or pipe the output in.\n{_USAGE}")
        if sys.stdin.isatty():
            output.warn("Paste the error, then press Ctrl-D on a line of its own.")
        return explain_log(_UntilInterrupted(sys.stdin.buffer), os.environ)
    except OSError as error:
        raise BadInput(
            f"Cannot read {file or 'standard input'}: {error.strerror}.",
            fix=f"Name a log file that you can read, or pipe the output in.\n{_USAGE}",
        ) from None


def _show(explanation: "Explanation") -> None:
    from provision.cli import output
    from provision.cli.findings import show_findings

    show_findings(explanation.findings)
    if explanation.is_recognised:
        return
    if explanation.is_empty:
        output.say("the log is empty.", label="not recognised: ", style="bold")
        output.say("Errors go to standard error, so pipe that in too:", label="fix: ", style="bold green")
        output.show_command("python train.py 2>&1 | provision explain")
        return
    output.say("the log shows no fault that provision knows.", label="not recognised: ", style="bold")
    if explanation.last_error:
        output.say(f"Its last error: {explanation.last_error}", indent=2)
    output.say("If you suspect the environment, examine it:", label="next: ", style="bold green")
    output.show_command("provision doctor")
