"""The packages whose versions may be the cause of a failure."""

import re

from provision.catalog.api_changes import PYTHON
from provision.check.probe import ProbeFailure
from provision.core import pip_name
from provision.diagnose.subject import Subject
from provision.explain.clashes import MissingName, distribution_of, find_clash, frame_owner
from provision.explain.failure import Failure, last_failure

_MOST = 3
# No other release mends these.
_NOT_ABOUT_VERSIONS = re.compile(r"^(Permission|Memory|Connection\w*)Error|No space left|gave no answer in")


def suspects_in(failure: Failure, subject: Subject) -> tuple[str, ...]:
    """The likeliest first. A name comes with its limit where that is known, as in numpy<2."""
    clash, missing = find_clash(failure, subject), MissingName.of(failure)
    named = [clash.limit or clash.provider, clash.caller] if clash else []
    if missing and missing.module and not missing.is_whole_package:
        named.append(distribution_of(missing.module, subject))
    owners = [frame_owner(frame, subject) for frame in failure.frames]
    by_name: dict[str, str] = {}
    for spec in filter(None, [*named, *reversed(owners)]):
        name = pip_name(spec)
        if name != PYTHON and (name in subject.distributions or spec != name):
            by_name.setdefault(name, spec)
    return tuple(by_name.values())[:_MOST]


def suspects_of(outcome: ProbeFailure, subject: Subject) -> tuple[str, ...]:
    failure = last_failure(outcome.traceback)
    if (
        not failure
        or outcome.needs_a_gpu
        or outcome.needs_a_display
        or _NOT_ABOUT_VERSIONS.search(outcome.error)
    ):
        return ()
    return suspects_in(failure, subject)


def without_paths(message: str) -> str:
    """For comparing errors: paths differ between machines and tries, and a log may have wrapped the line."""
    return re.sub(r"\S*/\S*|\s", "", message)
