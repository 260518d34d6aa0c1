"""Expected failures. Each has a stable code, and says what is wrong, the evidence, and what to do next."""

import errno
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from provision.core.redaction import redact
from provision.core.remedies import Remedy

_ELSEWHERE = "or choose other places with --dir, -p and PROVISION_CACHE_DIR. Then run the command again."
FREE_SPACE = f"Free some space, {_ELSEWHERE}"


class ProvisionError(Exception):
    """Programs branch on `code`. The sentences may change, and never hold a secret."""

    exit_code = 3

    def __init__(
        self,
        summary: str,
        evidence: Iterable[str] = (),
        *,
        code: str,
        fix: Remedy | str = "",
    ) -> None:
        self.code = code
        self.summary = redact(summary)
        self.evidence = tuple(map(redact, evidence))
        self.remedy = Remedy(fix) if isinstance(fix, str) else fix
        super().__init__(self.summary)

    @property
    def fix(self) -> str:
        return redact(str(self.remedy))


class BadInput(ProvisionError):
    """The request is wrong, or no stack fits it."""

    exit_code = 2


class WorkFailed(ProvisionError):
    """The request is valid, but the network, the disk or a package failed."""


class JobPreview(Exception):
    """Ends a dry run at its first job. `files` has the text of each, the one to submit first."""

    def __init__(self, files: Mapping[str, str]) -> None:
        super().__init__()
        self.files = files


def conflicting_options(summary: str, fix: Remedy | str = "Give only one of them.") -> BadInput:
    return BadInput(summary, code="conflicting-options", fix=fix)


def invalid_value(summary: str, fix: Remedy | str) -> BadInput:
    return BadInput(summary, code="invalid-value", fix=fix)


def from_os_error(error: OSError) -> WorkFailed:
    summary = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return WorkFailed(summary, code="disk-full", fix=FREE_SPACE)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return WorkFailed(summary, code="not-writable", fix=f"Check the permissions, {_ELSEWHERE}")
    advice = "Run the command again. If it fails again, add --verbose to see the step at which it stops."
    return WorkFailed(summary, code="system-error", fix=advice)


def suggest(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    close = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(known)}."
