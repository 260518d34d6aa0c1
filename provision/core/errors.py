"""Expected failures. Each has a stable code, and says what is wrong, the evidence, and what to do next."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from provision.core.redaction import redact
from provision.core.remedies import Remedy


class ProvisionError(Exception):
    """Programs branch on `code`. The sentences may change, and never hold a secret."""

    exit_code = 3

    def __init__(
        self,
        summary: str,
        evidence: Iterable[str] = (),
        *,
        code: str = "error",
        fix: Remedy | str = "",
        retry_with: Mapping[str, str] | None = None,  # TRANSITIONAL
    ) -> None:
        self.code = code
        self.summary = redact(summary)
        self.evidence = tuple(map(redact, evidence))
        self.remedy = Remedy(fix) if isinstance(fix, str) else fix
        if isinstance(fix, str):  # TRANSITIONAL
            from provision.core.remedies import NextStep

            options = {
                flag[2:].replace("-", "_"): value or True for flag, value in (retry_with or {}).items()
            }
            self.remedy = Remedy(*fix.split("\n"), *([NextStep(None, options)] if options else []))
        super().__init__(self.summary)

    @property
    def fix(self) -> str:
        return redact(str(self.remedy))


class BadInput(ProvisionError):
    """The request is wrong, or no stack fits it."""

    exit_code = 2


class WorkFailed(ProvisionError):
    """The request is valid, but the network, the disk or a package failed."""


def suggest(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    close = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(known)}."
