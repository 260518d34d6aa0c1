"""doctor, repair and explain: find and fix the problems of any conda environment or venv."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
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
    split_commas,
    typed_target,
)
from provision.core import SILENT, BadInput, Finding, Progress, Remedy, has_error, next_step
from provision.host.target import Target, common_target
from provision.project.folder import Project, selecting
from provision.recipe.model import DEFAULT_ENVIRONMENT

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via
    from provision.explain import Explanation
    from provision.explain.examined import Examined
    from provision.explain.windows import Readable
    from provision.repair.executor import RepairResult
    from provision.repair.workflow import Proposal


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


@entry_point
def doctor(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    deep: bool = False,
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[TargetOptions],
) -> DoctorResult:
    """Finds an environment's problems without running it. With `via`, it diagnoses for a node.

    `deep` also imports every installed package, on this machine.
    """
    from provision.diagnose.doctor import examine, subject_here

    found = find_prefix(dir, prefix, name)
    node = via.probe(dir, progress)[0].target if via else None
    subject = subject_here(found, _target_for(options, node))
    findings = examine(subject)
    if deep:
        from provision.repair.deep_check import with_failing_imports

        findings = with_failing_imports(findings, subject, progress)
    return DoctorResult(found, tuple(findings))


@entry_point
def repair(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    import_: Several = (),
    log: PathLike | None = None,
    cuda_home: PathLike | None = None,
    change_torch: bool = False,
    dry_run: bool = False,
    preview: Callable[[Proposal], None] | None = None,
    confirm: Callable[[Proposal], bool] | None = None,
    progress: Progress = SILENT,
    **options: Unpack[TargetOptions],
) -> RepairResult:
    """Fixes what doctor finds and what `import_` or `log` shows, and rolls back unless that worked.

    `preview` sees each round of changes first, also in a dry run. Without `confirm`, the answer is yes.
    """
    from provision.environment.state import read_state
    from provision.repair.case import Case
    from provision.repair.workflow import repair_case

    found = find_prefix(dir, prefix, name)
    case = replace(Case.here(found, _target_for(options, None)), change_torch=change_torch)
    case = case.with_imports(split_commas(import_)).with_toolkit(as_path(cuda_home))
    state = read_state(found)
    owner = Project(Path(state.project)).owner_of(found) if state else None
    with selecting((owner.env or DEFAULT_ENVIRONMENT) if owner else None):
        return repair_case(case.with_log(as_path(log), progress), progress, dry_run, preview, confirm)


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
) -> Explanation:
    """Names the cause of the error in a log, given as a path, a binary stream or `text`."""
    from provision.explain import explain_log
    from provision.explain.examined import Examined

    def examine(shown: Path | None) -> Examined:
        # A log from another environment says nothing about the one that is active here.
        found = named_prefix(prefix, name) or shown
        with suppress(BadInput):
            found = found or find_prefix(None, None, None)
        return Examined(found, Path(file) if isinstance(file, str | os.PathLike) else None)

    source = io.BytesIO(text.encode(errors="replace")) if file is None else file
    try:
        with open(source, "rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as stream:
            log = explain_log(stream, os.environ, examine)
    except OSError as error:
        summary = f"Cannot read {error.filename or 'the log'}: {error.strerror}."
        fix = Remedy("Name a log file that you can read, or pipe the output in:", PIPE_EXAMPLE)
        raise BadInput(summary, code="file-unreadable", fix=fix) from None
    errors = [finding for finding in log.findings if finding.severity == "error"]
    examined = examine(log.prefix) if errors else Examined()
    if examined.prefix is None or not os.path.isdir(examined.prefix):
        return replace(log, prefix=None)

    from provision.diagnose.doctor import errors_in

    found = errors_in(examined.prefix)
    confirmed = tuple(finding for finding in found if _kind(finding) in map(_kind, errors))
    if confirmed:
        step = next_step("repair", prefix=examined.prefix, import_=",".join(log.findings[0].imports) or False)
        remedy = Remedy("To see what can be fixed there, and fix it:", step)
        return replace(log, prefix=examined.prefix, confirmed=confirmed, remedy=remedy)
    if found or not (log.prefix or prefix or name):
        return replace(log, prefix=examined.prefix)
    findings = tuple(_without_doctor(finding, examined) for finding in log.findings)
    return replace(log, prefix=examined.prefix, findings=findings)


def _without_doctor(finding: Finding, examined: Examined) -> Finding:
    """doctor has just found no error there, so sending the user to it would lead in a circle."""
    steps = [one for one in finding.remedy.steps if isinstance(one, str) or one.command != "doctor"]
    if len(steps) == len(finding.remedy.steps):
        return finding
    note = (
        f"doctor finds no error in {examined.prefix} from this shell. If the job ran on another machine, or"
        " with other variables, run doctor inside the job."
    )
    steps += [examined.repair(finding.imports)] if finding.imports else []
    return replace(finding, evidence=(*finding.evidence, note), remedy=Remedy(finding.remedy.advice, *steps))


def _kind(finding: Finding) -> str:
    """A log often cannot distinguish the causes of a libstdc++ error."""
    return "libstdcxx" if finding.code.startswith("libstdcxx-") else finding.code
