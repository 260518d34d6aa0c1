"""create: plan, lock, install and check."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api import locks
from provision.api.checks import binary_rows, check, with_causes
from provision.api.copied_projects import solve_or_copy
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
from provision.api.workspaces import cuda_home, installable_kind, open_workspace, project_of
from provision.catalog import load_catalog
from provision.catalog.vendors import vendors_are_enabled
from provision.check.missing import asks_for_package, lacks_only_libraries
from provision.check.requested import Requested, write_requested
from provision.check.runner import cached_check, still_failing
from provision.core import SILENT, Progress, Remedy, Version, files, next_step, retry_with
from provision.core.check_report import CheckReport
from provision.core.errors import BadInput, ProvisionError, conflicting_options
from provision.environment.inventory import installed_by_hand
from provision.environment.made_for import record_no_deps, record_target
from provision.environment.ownership import require_compilable, require_usable
from provision.environment.state import state_file
from provision.host.machine import Host, probe
from provision.host.target import Target
from provision.host.toolkits import Toolkit, how_to_get_a_toolkit
from provision.install.activation import Activation
from provision.install.installer import Installer
from provision.install.origins import Origins
from provision.install.source_builds import BuildFailed
from provision.install.toolchain import activation_for
from provision.lockfile.model import Lock
from provision.plan.compatibility import require_runnable
from provision.plan.package_refusal import PackageRefused
from provision.project.folder import Project
from provision.project.workspace import Workspace
from provision.recipe.model import DEFAULT_ENVIRONMENT, HeldBack, Recipe
from provision.recipe.values import local_path
from provision.sources.local import local_packages

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via
    from provision.solve.choices import Choice

# The options that choose no package.
_PLACING = {"from_", "dir", "cuda_home", *TargetOptions.__annotations__}


@dataclass(frozen=True)
class Compiler:
    """What would compile CUDA extensions in an environment."""

    # A toolkit on the machine. None where the environment has its own nvcc, or where none fits.
    toolkit: Toolkit | None
    own_nvcc: bool
    archs: tuple[str, ...]
    # Where none fits: the machine's other toolkits, and how to get one.
    others: tuple[Toolkit, ...] = ()
    remedy: Remedy | None = None
    # Whether the recipe, one of its packages or --cuda-home asks for a compiler.
    is_needed: bool = False


@dataclass(frozen=True)
class CreateResult:
    prefix: Path
    changed: bool
    lock: Lock
    # Only where an earlier lock was replaced.
    changes: tuple[locks.VersionChange, ...]
    installed_by_hand: tuple[str, ...]
    compiler: Compiler
    kernel: Path | None = None
    check: CheckReport | None = None
    # The environment and the machine are unchanged, so `check` is the result of an earlier run.
    check_is_cached: bool = False
    # The user's own packages, if this run solved; and those that it held back after a failed check.
    requested: tuple[Choice, ...] = ()
    held_back: Mapping[str, HeldBack] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.check is not None and self.check.failed

    def as_json(self) -> dict[str, Any]:
        build = self.lock.build
        return {
            "prefix": str(self.prefix),
            "changed": self.changed,
            "python": str(self.lock.python),
            "cuda": str(build.cuda or "cpu"),
            **({build.framework: str(build.version)} if build.framework else {}),
            "source": build.source.value,
            "installed_by_hand": list(self.installed_by_hand),
            "kernel": self.kernel and str(self.kernel),
            "check": self.check and self.check.as_json(),
            "requested": [choice.as_json() for choice in self.requested],
            "held_back": {name: str(held) for name, held in self.held_back.items()},
        }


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
    creation = Creation(options, project, place, host, node, progress, locked, offline, kernel, force)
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
    options: StackOptions
    project: Project
    prefix: Path
    host: Host
    node: Target | None
    progress: Progress
    locked: bool
    offline: bool
    kernel: bool
    force: bool
    # The names of entries to take out of the recipe.
    removed: tuple[str, ...] = ()
    # The project's locks. Empty for a lock or a pack from elsewhere.
    pending: list[PendingLock] = field(default_factory=list)
    from_file: frozenset[str] = frozenset()

    def check_on_node(self, result: CreateResult, via: Via) -> CreateResult:
        try:
            report = check(prefix=self.prefix, dir=self.options.get("dir"), via=via, progress=self.progress)
        except ProvisionError as error:
            error.evidence += (f"The environment at {self.prefix} is installed; only its check is missing.",)
            raise
        return replace(result, check=report)

    def check(self, result: CreateResult, hold_back: bool) -> CreateResult:
        """A lock that was already there is the team's, so only `hold_back` lets a failure change it."""
        report, is_cached = cached_check(self.prefix, self.host, self.progress, binary_rows)
        result = replace(result, check=report, check_is_cached=is_cached)
        may_search = self.pending and not self.offline and (hold_back or self.pending[0].solved)
        # A missing package is added first, and that command searches. But it may not move the file's pins.
        is_due = self.options.get("upgrade") or not any(map(asks_for_package, report.failures))
        if may_search and report.culprits and is_due:
            result = self._hold_back(result, report)
        report = result.check or report
        if report.failed and self.pending and not self.locked:
            from provision.api.older_stack import with_older_stack

            report = with_older_stack(report, self.pending[0].workspace, result.lock.build)
        return replace(result, check=with_causes(report, self.prefix))

    def _hold_back(self, result: CreateResult, failed: CheckReport) -> CreateResult:
        from provision.api.holding_back import VersionSearch

        def attempt(pending: PendingLock) -> CheckReport:
            self._sync(pending.workspace.here, pending.lock, activation)
            left = still_failing(self.prefix, failed)
            if left and not lacks_only_libraries(left, failed.curable):
                return left
            return cached_check(self.prefix, self.host, SILENT, binary_rows)[0]

        workspace = Workspace(self.project, self.pending[0].workspace.recipe)
        # The search never changes the stack.
        activation = self._activation(workspace.here, result.lock)
        search = VersionSearch(
            workspace, attempt, self.progress, self.from_file if self.options.get("upgrade") else ()
        )
        found = search.run(failed)
        if not found and (partly := search.partial_cure()):
            self._sync(partly[0].workspace.here, partly[0].lock, activation)
            left = cached_check(self.prefix, self.host, SILENT, binary_rows)[0]
            if {one.name for one in left.failures} < {one.name for one in failed.failures}:
                found = partly, search.explained(left)
        if not found:
            self._sync(workspace.here, result.lock, activation)
            return replace(result, check=search.explained(failed))
        pending, report = found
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

    def _activation(self, recipe: Recipe, lock: Lock) -> Activation:
        return activation_for(lock.build, recipe, self.host, self._cuda_home, archives=bool(lock.toolkit))

    def _sync(
        self, recipe: Recipe, lock: Lock, activation: Activation, origins: Origins | None = None
    ) -> bool:
        folder, origins = self.project.folder, origins or Origins(lock, offline=self.offline)
        installer = Installer(
            self.prefix,
            folder,
            recipe,
            lock,
            activation,
            origins,
            self.progress,
            self.project.prefix(),
            self.force,
        )
        changed = installer.sync()
        write_requested(self.prefix, Requested.of(folder, recipe, lock))
        record_target(self.prefix, recipe.target)
        record_no_deps(self.prefix, [(folder / local_path(one)).resolve() for one in recipe.no_deps])
        return changed

    def install(self) -> CreateResult:
        kind = installable_kind(self.options)
        if not kind:
            self.pending = self._solve()
            recipe, lock = self.pending[0].workspace.here, self.pending[0].lock
            try:
                return self._install(recipe, lock)
            except BuildFailed as failure:
                from provision.api.failed_builds import offer_a_way_out
                from provision.api.leaving_out import offer_to_leave_out

                if not self.offline and not self.locked:
                    offer_a_way_out(failure, recipe, lock, self.project.folder, self.options)
                    offer_to_leave_out(failure, [failure.package], self.pending[0].workspace, self.from_file)
                raise
        if any(value for key, value in self.options.items() if key not in _PLACING):
            summary = (
                f"A {kind} is installed unchanged, so flags that choose packages cannot be used with it."
            )
            raise conflicting_options(summary, "Leave them out.")
        file = Path(self.options["from_"])
        if kind == "pack":
            return self._install_pack(file)
        from provision.lockfile.foreign import read_any_lock

        return self._install(
            Recipe(target=typed_target(self.options)), read_any_lock(file, self.host.platform)
        )

    def _solve(self) -> list[PendingLock]:
        opened = partial(
            open_workspace,
            self.options,
            self.host.target,
            self.progress,
            node=self.node,
            kernel=self.kernel,
            online=not self.offline,
            removed=self.removed,
        )
        return solve_or_copy(opened, self._solved, self.options, self.progress)

    def _solved(self, workspace: Workspace) -> list[PendingLock]:
        self.from_file = workspace.from_file
        if "nvcc" in workspace.recipe.features:
            require_compilable(self.prefix)
        is_new = not self.options.get("dir") and not self.project.exists
        if is_new and (around := Project.around(None)).exists:
            self.progress.note(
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
                activation_for(build, workspace.here, self.host, self._cuda_home, archives=archives)
        pending = solve(
            workspace, self.progress, offline=self.offline, imported=bool(self.options.get("from_"))
        )
        if "nvcc" in pending[0].workspace.recipe.features:
            require_compilable(self.prefix)
        return pending

    def _install_pack(self, file: Path) -> CreateResult:
        from provision.pack.reader import PackOrigins, opened_pack

        with opened_pack(file) as pack:
            if pack.platform != self.host.platform:
                raise BadInput(
                    f"The pack is for {pack.platform}, but this machine is {self.host.platform}.",
                    code="wrong-platform",
                    fix=Remedy(
                        "In the original project, make one for it:",
                        next_step("pack", platform=self.host.platform, dir="."),
                    ),
                )
            pack.unpack_project(self.project.folder)
            recipe, lock = self.project.recipe(), self.project.lock(pack.platform)
            if not lock and (other := next((one for one in self.project.named() if one.locks()), None)):
                fix = Remedy("To install that:", retry_with(env=str(other.env)))
                raise conflicting_options(f"{file} holds the environment '{other.env}'.", fix)
            if not recipe or not lock:
                fix = Remedy("In the original project, make it again:", next_step("pack", dir="."))
                raise BadInput(f"{file} has no recipe or no lock.", code="file-damaged", fix=fix)
            return self._install(recipe.for_platform(pack.platform), lock, origins=PackOrigins(lock, pack))

    @property
    def _cuda_home(self) -> Path | None:
        return cuda_home(self.options, self.project)

    def _install(self, recipe: Recipe, lock: Lock, origins: Origins | None = None) -> CreateResult:
        """Nothing is saved or downloaded until the lock is known to run here."""
        project, prefix, progress = self.project, self.prefix, self.progress
        if self.kernel and not lock.find("ipykernel"):
            summary = "--kernel needs ipykernel, which this lock does not have."
            fix = "Leave --kernel out, or add ipykernel to the lock's project and lock it again."
            raise BadInput(summary, code="kernel-not-locked", fix=fix)
        for_elsewhere = bool(self.node) or any(map(self.options.get, TargetOptions.__annotations__))
        for warning in require_runnable(lock, self.host.target, recipe, for_elsewhere=for_elsewhere):
            progress.note(warning)
        activation = self._activation(recipe, lock)
        # The files of a project that has an environment change only once that has, so that the two match.
        saves_first = not os.path.exists(state_file(prefix))
        saved = locks.save(self.pending) if self.pending and saves_first else None
        project.hide_local_files()
        changed = self._sync(recipe, lock, activation, origins)
        if self.pending and not saves_first:
            saved = locks.save(self.pending)
        project.remember(prefix, self._cuda_home)
        by_hand = installed_by_hand(
            prefix, lock, [one.path for one in local_packages(project.folder, recipe.local)]
        )
        if by_hand:
            progress.note(
                f"Installed manually, and kept: {', '.join(by_hand)}. Your team will not get them; "
                "to lock one, use --pip NAME or --add NAME."
            )
        is_needed = activation.own_gxx or bool(self._cuda_home)
        compiler = Compiler(
            activation.toolkit, activation.own_nvcc, tuple(activation.archs), is_needed=is_needed
        )
        framework, cuda = load_catalog().frameworks.get(lock.build.framework), lock.build.cuda
        has_none = not (compiler.toolkit or compiler.own_nvcc)
        is_news = saves_first or bool(
            saved and any(one.name == lock.build.framework for one in saved.updates)
        )
        if changed and is_news and cuda and framework and framework.compiles_extensions and has_none:
            compiler = replace(
                compiler,
                others=self.host.toolkits,
                remedy=how_to_get_a_toolkit(cuda, can_download=vendors_are_enabled()),
            )
        changes, requested = (saved.updates, saved.requested) if saved else ((), ())
        kernel = self._register_kernel()
        return CreateResult(
            prefix, changed, lock, changes, tuple(by_hand), compiler, kernel, requested=requested
        )

    def _register_kernel(self) -> Path | None:
        if not self.kernel:
            return None
        from provision.install.kernel import register_kernel

        project = self.project
        is_inside = self.prefix.parents[1 if project.env else 0].name == ".provision"
        own = "-".join(filter(None, [project.folder.name, project.env]))
        return register_kernel(self.prefix, own if is_inside else self.prefix.name)
