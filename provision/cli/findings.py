"""Shows findings."""

from collections.abc import Iterable

from provision.cli import output
from provision.core.findings import Finding

_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "dim"}


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        label = f"{finding.severity}: "
        output.say(
            harmless(f"{finding.summary} [{finding.code}]"), label=label, style=_STYLES[finding.severity]
        )
        for line in finding.evidence:
            output.say(harmless(line), indent=2)
        advice, *commands = finding.fix.split("\n")
        if advice:
            output.say(harmless(advice), label="fix: ", style="bold green")
        for command in commands:
            output.show_command(harmless(command))
        output.say()


def harmless(text: str) -> str:
    """A log or a file name may hold a terminal's control codes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
