"""Work of provision's own that was cut short."""

from collections.abc import Iterator

from provision.core.errors import BadInput
from provision.core.findings import Finding
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import read_object
from provision.diagnose.subject import Subject
from provision.environment.journal import journals
from provision.environment.state import state_file


def check(subject: Subject) -> Iterator[Finding]:
    state = read_object(state_file(subject.prefix))
    if state.get("ready") is False:
        yield Finding(
            "create-interrupted",
            "error",
            "`provision create` did not finish this environment.",
            (f"{state_file(subject.prefix)} says so.",),
            Remedy(
                "Finish it:", shell_command("provision", "create", "--dir", str(state.get("project", ".")))
            ),
        )
    try:
        repairs = journals(subject.prefix)
    except BadInput as error:
        yield Finding("unreadable-file", "warning", error.summary, error.evidence, Remedy(error.fix))
        return
    for journal in repairs[-1:]:
        if not journal.is_finished:
            yield Finding(
                "repair-interrupted",
                "error",
                "A repair was cut short, or is still running.",
                (f"Its journal is in {journal.folder}.",),
                Remedy(
                    "Put the files back:",
                    shell_command("provision", "repair", "-p", subject.prefix, "--undo"),
                ),
            )
