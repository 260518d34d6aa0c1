"""doctor, repair and explain: find and fix the problems of any conda environment or venv."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api.options import (
    PathLike,
    Several,
    TargetOptions,
    as_path,
    described_targets,
    entry_point,
    find_prefix,
    named_prefix,
    require_known,
    split_commas,
    typed_target,
)
from provision.core.errors import BadInput
from provision.core.findings import Finding, has_error
from provision.core.progress import SILENT, Progress
from provision.core.remedies import Remedy, next_step
from provision.host.target import Target, common_target

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via
    from provision.explain.windows import Readable
    from provision.repair.workflow import Proposal, RepairResult


PIPE_EXAMPLE = "python train.py 2>&1 | provision explain"


@dataclass(frozen=True)
class DoctorResult:
    prefix: Path
    # The root cause first.
    findings: tuple[Finding, ...]

    @property
    def failed(self) -> bool:
        return has_error(self.findings)

    def as_json(self) -> dict[str, Any]:
        return {"prefix": str(self.prefix), "findings": [finding.as_json() for finding in self.findings]}


@dataclass(frozen=True)
class ExplainResult:
    findings: tuple[Finding, ...]
    recognised: bool
    last_error: str | None
    is_empty: bool
    # The environment that was examined, the log's errors that doctor also finds there, and how to fix those.
    prefix: Path | None = None
    confirmed: tuple[Finding, ...] = ()
    remedy: Remedy | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "findings": [finding.as_json() for finding in self.findings],
            "recognised": self.recognised,
            "last_error": self.last_error,
            "prefix": self.prefix and str(self.prefix),
            "confirmed": [finding.as_json() for finding in self.confirmed],
        }


@entry_point
def doctor(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[TargetOptions],
) -> DoctorResult:
    """Finds an environment's problems without running it. With `via`, it diagnoses for a node."""
    from provision.diagnose.doctor import diagnose_here

    require_known(options, TargetOptions)
    found = find_prefix(dir, prefix, name)
    node = via.probe(dir, progress)[0].target if via else None
    return DoctorResult(found, tuple(diagnose_here(found, _target_for(options, node))))


@entry_point
def repair(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    import_: Several = (),
    log: PathLike | None = None,
    cuda_home: PathLike | None = None,
    dry_run: bool = False,
    preview: Callable[[Proposal], None] | None = None,
    confirm: Callable[[Proposal], bool] | None = None,
    progress: Progress = SILENT,
    **options: Unpack[TargetOptions],
) -> RepairResult:
    """Fixes what doctor finds, verifies that by importing, and rolls back unless it worked.

    `preview` sees each round of changes first, also in a dry run. Without `confirm`, the answer is yes.
    """
    from provision.repair.workflow import repair_environment

    require_known(options, TargetOptions)
    return repair_environment(
        find_prefix(dir, prefix, name),
        target_for=_target_for(options, None),
        imports=split_commas(import_),
        log=as_path(log),
        cuda_home=as_path(cuda_home),
        dry_run=dry_run,
        preview=preview,
        confirm=confirm,
        progress=progress,
    )


@entry_point
def undo_repair(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> RepairResult:
    """Undoes the last repair. `force` overwrites the files that have changed since."""
    from provision.repair import workflow

    return workflow.undo_repair(find_prefix(dir, prefix, name), force=force, dry_run=dry_run)


def _target_for(options: TargetOptions, node: Target | None) -> Callable[[Target], Target]:
    """Target files describe other machines in full. Single options only correct this machine's facts."""
    typed, described = typed_target(options), described_targets(options, node)
    return lambda here: typed.over(common_target(described) if described else here)


@entry_point
def explain(
    file: PathLike | Readable | None = None,
    *,
    text: str = "",
    prefix: PathLike | None = None,
    name: str | None = None,
) -> ExplainResult:
    """Names the cause of the error in a log, given as a path, a binary stream or `text`."""
    from provision.explain import explain_log

    source = io.BytesIO(text.encode(errors="replace")) if file is None else file
    try:
        with open(source, "rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as stream:
            log = explain_log(stream, os.environ)
    except OSError as error:
        raise BadInput(
            f"Cannot read {error.filename or 'the log'}: {error.strerror}.",
            code="file-unreadable",
            fix=Remedy("Name a log file that you can read, or pipe the output in:", PIPE_EXAMPLE),
        ) from None
    errors = [finding for finding in log.findings if finding.severity == "error"]
    # A log from another environment says nothing about the one that is active here.
    examined = (named_prefix(prefix, name) or log.prefix or _usual_prefix()) if errors else None
    if examined is None or not os.path.isdir(examined):
        return ExplainResult(log.findings, log.is_recognised, log.last_error or None, log.is_empty)

    from provision.diagnose.doctor import errors_in

    confirmed = tuple(finding for finding in errors_in(examined) if _kind(finding) in map(_kind, errors))
    step = next_step("repair", prefix=examined, import_=",".join(log.findings[0].imports) or False)
    remedy = Remedy("To see what can be fixed there, and fix it:", step) if confirmed else None
    return ExplainResult(
        log.findings, log.is_recognised, log.last_error or None, False, examined, confirmed, remedy
    )


def _usual_prefix() -> Path | None:
    with suppress(BadInput):
        return find_prefix(None, None, None)
    return None


def _kind(finding: Finding) -> str:
    """A log often cannot distinguish the causes of a libstdc++ error."""
    return "libstdcxx" if finding.code.startswith("libstdcxx-") else finding.code
