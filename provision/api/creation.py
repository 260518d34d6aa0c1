"""create: plan, lock, install and check."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provision.api import locks
from provision.api.checks import binary_rows, check, with_causes
from provision.api.copied_projects import solve_or_copy
from provision.api.create_result import CreateResult
from provision.api.installing import Installing
from provision.api.options import (
    PathLike,
    StackOptions,
    TargetOptions,
    entry_point,
    named_prefix,
    typed_target,
)
from provision.api.pending_lock import PendingLock
from provision.api.solving import solve
from provision.api.workspaces import installable_kind, open_workspace, project_of
from provision.catalog.vendors import vendors_are_enabled
from provision.check.missing import asks_for_package, lacks_only_libraries
from provision.check.runner import cached_check, still_failing
from provision.core import SILENT, Progress, Remedy, Version, files, next_step, retry_with
from provision.core.check_report import CheckReport
from provision.core.errors import BadInput, ProvisionError, conflicting_options
from provision.environment.ownership import require_compilable, require_usable
from provision.environment.state import state_file
from provision.host.machine import probe
from provision.install.build_failures import BuildFailed
from provision.install.toolchain import activation_for
from provision.plan.package_refusal import PackageRefused
from provision.project.folder import Project
from provision.project.workspace import Workspace
from provision.recipe.model import DEFAULT_ENVIRONMENT, Recipe

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via

# The options that choose no package.
_PLACING = {"from_", "dir", "cuda_home", *TargetOptions.__annotations__}


@entry_point
def create(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    locked: bool = False,
    offline: bool = False,
    no_check: bool = False,
    compile: bool = False,
    kernel: bool = False,
    hold_back: bool = False,
    force: bool = False,
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[StackOptions],
) -> CreateResult:
    """Makes the environment match the request. With `via`, a node is the target and runs the check."""
    if hold_back and (locked or offline or no_check or via or installable_kind(options)):
        summary = "--hold-back solves, downloads and checks here, which the other options forbid."
        raise conflicting_options(
            summary, "Leave out --locked, --offline, --no-check and --via, or a lock's --from."
        )
    project, host = project_of(options), probe()
    place = usable_prefix(project, prefix, name)
    if host.driver.problem:
        progress.note(f"NVIDIA driver problem: {host.driver.problem}.")
    # A lock that cannot change already has its target.
    is_fixed = locked or installable_kind(options)
    if via and via.dry_run and is_fixed:
        via.send(via.command_job(next_step("check", prefix=place, json=True), options.get("dir")), progress)
    node = via.target_for(options, progress) if via and not is_fixed else None
    creation = Creation(
        Installing(options, project, place, host, progress, offline, force, node, kernel), locked
    )
    result = creation.install()
    # Of another tool's lock with no framework, nothing is known that could be checked.
    if not no_check and (result.lock.build.framework or result.lock.inputs != "{}"):
        result = creation.check_on_node(result, via) if via else creation.check(result, hold_back)
    locks.lock_followers(creation.pending, progress, offline)
    if compile:
        from provision.host.limits import read_limits
        from provision.install.wheels import compile_bytecode

        progress.step("Compiling bytecode")
        compile_bytecode(place, read_limits().threads)
    return result


def validate(
    *, prefix: PathLike | None = None, name: str | None = None, **options: Unpack[StackOptions]
) -> None:
    """Raises what `create` would raise at its start, so that a mistake costs no wait in the queue."""
    from provision.api.nodes import validated_cuda

    usable_prefix(project_of(options), prefix, name)
    if not installable_kind(options):
        validated_cuda(options)


def usable_prefix(project: Project, prefix: PathLike | None, name: str | None) -> Path:
    place = named_prefix(prefix, name) or project.prefix()
    if (prefix or name) and (owner := project.owner_of(place)) and owner != project:
        env = owner.env or DEFAULT_ENVIRONMENT
        fix = Remedy("Choose another place, or work on that environment:", retry_with(env=env))
        summary = f"{place} is this project's environment '{env}'."
        raise BadInput(summary, code="environment-of-another-project", fix=fix)
    # A finished environment may be read-only, and then there may be nothing to write.
    is_new = not os.path.exists(state_file(place))
    if is_new:
        files.require_writable(project.folder, "--dir")
    require_usable(place, project.folder, project.prefix())
    if is_new:
        files.require_writable(place, "-p")
    return place


@dataclass
class Creation:
    installing: Installing
    locked: bool = False
    # The names of entries to take out of the recipe.
    removed: tuple[str, ...] = ()
    # The project's locks. Empty for a lock or a pack from elsewhere.
    pending: list[PendingLock] = field(default_factory=list)
    from_file: frozenset[str] = frozenset()

    def check_on_node(self, result: CreateResult, via: Via) -> CreateResult:
        job = self.installing
        try:
            report = check(prefix=job.prefix, dir=job.options.get("dir"), via=via, progress=job.progress)
        except ProvisionError as error:
            error.evidence += (f"The environment at {job.prefix} is installed; only its check is missing.",)
            raise
        return replace(result, check=report)

    def check(self, result: CreateResult, hold_back: bool) -> CreateResult:
        """A lock that was already there is the team's, so only `hold_back` lets a failure change it."""
        job = self.installing
        report, is_cached = cached_check(job.prefix, job.host, job.progress, binary_rows)
        result = replace(result, check=report, check_is_cached=is_cached)
        may_search = self.pending and not job.offline and (hold_back or self.pending[0].solved)
        result = self._with_shims(result) if may_search else result
        report = result.check or report
        # A missing package is added first, and that command searches. But it may not move the file's pins.
        is_due = job.options.get("upgrade") or not any(map(asks_for_package, report.failures))
        if may_search and report.culprits and is_due:
            result = self._with_shims(self._hold_back(result, report))
        report = result.check or report
        if report.failed and self.pending and not self.locked:
            from provision.api.older_stack import with_older_stack

            report = with_older_stack(report, self.pending[0].workspace, result.lock.build)
        if report.unknown_modules and self.pending and not self.locked and not job.offline:
            from provision.api.unlisted_projects import with_unlisted_projects

            report = with_unlisted_projects(report, self.pending[0].workspace.recipe, job.project.folder)
        return replace(result, check=with_causes(report, job.prefix))

    def _with_shims(self, result: CreateResult) -> CreateResult:
        """Brings back the removed names that the check found lacking. One may have hidden the next."""
        job = self.installing
        recipe = self.pending[0].workspace.recipe
        while result.check and (names := sorted(result.check.shims.difference(recipe.shims))):
            recipe = replace(recipe, shims=(*recipe.shims, *names))
            workspace = Workspace(job.project, recipe)
            workspace.keep_lock(SILENT)
            platforms = zip(self.pending, workspace.every_platform(), strict=True)
            self.pending = [replace(one, workspace=own) for one, own in platforms]
            job.progress.note(
                f"Brought back {', '.join(names)}, which the code uses and its package has removed. "
                f"{job.project.recipe_file.name} records that under `shims`."
            )
            job.sync(workspace.here, result.lock, job.activation(workspace.here, result.lock))
            report, _ = cached_check(job.prefix, job.host, job.progress, binary_rows)
            result = replace(result, changed=True, check=report, check_is_cached=False)
        return result

    def _hold_back(self, result: CreateResult, failed: CheckReport) -> CreateResult:
        from provision.api.holding_back import VersionSearch

        job = self.installing

        def attempt(pending: PendingLock) -> CheckReport:
            job.sync(pending.workspace.here, pending.lock, activation)
            left = still_failing(job.prefix, failed)
            if left and not lacks_only_libraries(left, failed.curable):
                return left
            return cached_check(job.prefix, job.host, SILENT, binary_rows)[0]

        workspace = Workspace(job.project, self.pending[0].workspace.recipe)
        # The search never changes the stack.
        activation = job.activation(workspace.here, result.lock)
        search = VersionSearch(
            workspace, attempt, job.progress, self.from_file if job.options.get("upgrade") else ()
        )
        found = search.run(failed)
        if not found and (partly := search.partial_cure()):
            job.sync(partly[0].workspace.here, partly[0].lock, activation)
            left = cached_check(job.prefix, job.host, SILENT, binary_rows)[0]
            if {one.name for one in left.failures} < {one.name for one in failed.failures}:
                found = partly, search.explained(left)
        if not found:
            job.sync(workspace.here, result.lock, activation)
            return replace(result, check=search.explained(failed))
        pending, report = found
        self.pending = pending
        saved, news = locks.save(pending), search.announce(pending[0])
        changes = (*result.changes, *saved.updates)
        return replace(
            result,
            changed=True,
            lock=pending[0].lock,
            changes=changes,
            check=report,
            held_back=news,
            requested=saved.requested,
        )

    def install(self) -> CreateResult:
        job = self.installing
        kind = installable_kind(job.options)
        if not kind:
            self.pending = self._solve()
            recipe, lock = self.pending[0].workspace.here, self.pending[0].lock
            try:
                return job.install(recipe, lock, self.pending)
            except BuildFailed as failure:
                from provision.api.failed_builds import offer_a_way_out
                from provision.api.leaving_out import offer_to_leave_out

                if not job.offline and not self.locked:
                    offer_a_way_out(failure, self.pending[0].workspace, lock, job.options)
                    offer_to_leave_out(failure, [failure.package], self.pending[0].workspace, self.from_file)
                raise
        if any(value for key, value in job.options.items() if key not in _PLACING):
            summary = (
                f"A {kind} is installed unchanged, so flags that choose packages cannot be used with it."
            )
            raise conflicting_options(summary, "Leave them out.")
        file = Path(job.options["from_"])
        if kind == "pack":
            return job.install_pack(file)
        from provision.lockfile.foreign import read_any_lock

        return job.install(Recipe(target=typed_target(job.options)), read_any_lock(file, job.host.platform))

    def _solve(self) -> list[PendingLock]:
        job = self.installing
        opened = partial(
            open_workspace,
            job.options,
            job.host.target,
            job.progress,
            node=job.node,
            kernel=job.kernel,
            online=not job.offline,
            removed=self.removed,
        )
        return solve_or_copy(opened, self._solved, job.options, job.progress)

    def _solved(self, workspace: Workspace) -> list[PendingLock]:
        job = self.installing
        self.from_file = workspace.origins.from_file
        if "nvcc" in workspace.recipe.features:
            require_compilable(job.prefix)
        is_new = not job.options.get("dir") and not job.project.exists
        if is_new and (around := Project.around(None)).exists:
            job.progress.note(
                f"This starts a new project inside {around.folder}. To change that one, give it as --dir."
            )
        stale = [reason for one in workspace.every_platform() for reason in one.stale_reasons()]
        if stale and self.locked:
            summary = "The lock is not current, and --locked forbids solving."
            raise BadInput(summary, stale, code="lock-not-current", fix=Remedy("Run:", next_step("lock")))
        if stale and isinstance(workspace.recipe.cuda, Version):
            # A toolkit that is missing or wrong is found now, before any index is read.
            with suppress(PackageRefused):
                build, archives = next(workspace.plans()).build, vendors_are_enabled()
                activation_for(build, workspace.here, job.host, job.cuda_home, archives=archives)
        pending = solve(workspace, job.progress, offline=job.offline, imported=bool(job.options.get("from_")))
        if "nvcc" in pending[0].workspace.recipe.features:
            require_compilable(job.prefix)
        return pending
