"""Plans the repair of the findings that need a search for versions."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.core import (
    BadInput,
    Finding,
    Progress,
    ProvisionError,
    Remedy,
    RepairActions,
    WorkFailed,
    join_truncated,
    next_step,
    pip_name,
    retry_with,
    settings,
)
from provision.core.cache_lock import using_cache
from provision.diagnose.subject import Subject
from provision.repair.bench import Bench
from provision.repair.fitting import Fitter, Moves
from provision.repair.locked_choice import LockedProject
from provision.repair.tryouts import Tryouts
from provision.repair.unlocked_choice import conditions_of
from provision.repair.version_search import ReleaseSearch
from provision.solve.requested import requested_wheels


@dataclass
class FoundVersions:
    actions: list[RepairActions] = field(default_factory=list)
    fixes: list[Finding] = field(default_factory=list)
    obstacles: list[tuple[Finding, ProvisionError]] = field(default_factory=list)
    # Their test passes as it is.
    disproved: list[Finding] = field(default_factory=list)


def find_versions(
    bench: Bench,
    findings: Sequence[Finding],
    require_installable: Callable[[list[RepairActions]], object],
    progress: Progress,
    *,
    change_torch: bool,
) -> FoundVersions:
    """Each finding's search starts from the versions that the earlier ones chose."""
    found, subject = FoundVersions(), bench.subject
    moves: Moves = {}
    with _search(bench, progress, change_torch) as search:
        for finding in findings:
            names, test = list(map(pip_name, finding.actions.search)), finding.actions.test
            if test and moves.keys().isdisjoint(names) and not bench.failure(test):
                progress.note(f"{finding.summary} But it passes our test here, so it stays as it is.")
                found.disproved.append(finding)
                continue
            if moves.keys().isdisjoint(names):
                progress.step(f"Searching for versions of {join_truncated(names)} that work")
            try:
                moves = _first_installable(search, finding, moves, require_installable)
            except ProvisionError as error:
                found.obstacles.append((finding, error))
            else:
                found.fixes.append(finding)
    found.actions = _as_actions(subject, moves)
    return found


@contextmanager
def _search(bench: Bench, progress: Progress, change_torch: bool) -> Iterator[ReleaseSearch]:
    subject, project = bench.subject, LockedProject.of(bench.subject.prefix)
    conditions = conditions_of(subject)
    fitter = Fitter(subject, PackageIndex(wheel_mirrors()), conditions, change_torch and not subject.is_ours)
    locked = project.lock.versions if project else {}
    requested = requested_wheels(project.workspace.recipe.pip if project else ())
    pinned = frozenset(name for name, one in requested.items() if one.is_pinned)
    # In the cache, so that the wheels' files are linked and not copied.
    with (
        using_cache(progress),
        tempfile.TemporaryDirectory(dir=settings.cache_dir(), prefix="fetch-") as folder,
    ):
        yield ReleaseSearch(fitter, Tryouts(bench, conditions, Path(folder), progress), locked, pinned)


def _first_installable(
    search: ReleaseSearch,
    finding: Finding,
    earlier: Moves,
    require_installable: Callable[[list[RepairActions]], object],
) -> Moves:
    """conda, or a project's lock, may not have or allow what worked as wheels."""
    refusal = None
    for moves in search.solutions(finding.actions, earlier):
        try:
            require_installable(_as_actions(search.fitter.subject, moves))
        except BadInput as error:
            if error.code == "project-changed":
                raise
            refusal = refusal or error
        else:
            return moves
    raise refusal or _nothing_works(search, finding)


def _as_actions(subject: Subject, moves: Moves) -> list[RepairActions]:
    """A conda package stays one. conda-forge may have skipped a patch, so the last one before it will do."""
    actions = []
    for name, release in moves.items():
        version = release.version
        if subject.is_from_conda(name):
            spec = f"{subject.conda_name(name)}>={version.major}.{version.minor},<={version}"
            actions.append(RepairActions("conda", (spec,)))
        else:
            actions.append(RepairActions("pip", (f"{name}=={version}",)))
    return actions


def _nothing_works(search: ReleaseSearch, finding: Finding) -> ProvisionError:
    fitter, tried = search.fitter, search.tryouts.tried
    subject, names = fitter.subject, list(map(pip_name, finding.actions.search))
    if not any(map(fitter.index.releases, ["pip", *names])):
        fix = "Check the network, and the index that pip is set to use. --verbose shows each request."
        return WorkFailed("The package index does not answer.", code="no-working-versions", fix=fix)
    stack = {
        *fitter.frameworks,
        *(need.name for need in fitter.needs.all if need.requirer in fitter.frameworks and "==" in need.spec),
    }
    stack |= {
        need.requirer for need in fitter.needs.all if need.name in fitter.frameworks and "==" in need.spec
    }
    day = min(filter(None, (fitter.day(name, {}) for name in names)), default="YYYY-MM-DD")
    then = next_step(
        "create", dir="NEW_FOLDER", as_of=str(day), pip=[name for name in names if name not in stack][-1:]
    )
    remedy = Remedy("Make a new environment with the packages of that time:", then)
    is_wheel = not any(
        subject.is_from_conda(one) or "+" in fitter.versions({}).get(one, "") for one in fitter.frameworks
    )
    if not stack.isdisjoint(names) and is_wheel and not fitter.may_change_framework and not subject.is_ours:
        framework = join_truncated(sorted(fitter.frameworks))
        remedy = Remedy(
            f"{framework} was left as it is. --change-torch tries other releases, gigabytes each:",
            retry_with(change_torch=True),
        )
    summary = (
        "No other versions work." if tried else "No other release has a wheel that fits this environment."
    )
    return BadInput(summary, tried, code="no-working-versions", fix=remedy)
