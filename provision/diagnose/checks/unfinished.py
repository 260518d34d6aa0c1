"""A `create` or a `repair` that was interrupted."""

from collections.abc import Iterator

from provision.core import BadInput, Finding, Remedy, next_step
from provision.core.text import read_object
from provision.diagnose.subject import Subject
from provision.environment.journal import journals
from provision.environment.prefix_lock import require_idle
from provision.environment.state import state_file


def check(subject: Subject) -> Iterator[Finding]:
    state = read_object(state_file(subject.prefix))
    if state.get("ready") is False:
        require_idle(subject.prefix)
        summary = "`provision create` did not finish this environment."
        evidence = (f"{state_file(subject.prefix)} says so.",)
        remedy = Remedy("Finish it:", next_step("create", dir=str(state.get("project", "."))))
        yield Finding("create-interrupted", "error", summary, evidence, remedy)
    try:
        repairs = journals(subject.prefix)
    except BadInput as error:
        yield Finding("unreadable-file", "warning", error.summary, error.evidence, error.remedy)
        return
    if repairs and not repairs[-1].is_finished:
        yield Finding(
            "repair-interrupted",
            "error",
            "A repair was interrupted, or is still running.",
            (f"Its journal is in {repairs[-1].folder}.",),
            Remedy("Restore the files:", next_step("repair", prefix=subject.prefix, undo=True)),
        )
