"""create: plan, lock, install and check."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api import locks
from provision.api.checks import check, with_causes
from provision.api.options import (
    PathLike,
    StackOptions,
    TargetOptions,
    entry_point,
    named_prefix,
    typed_target,
)
from provision.api.workspaces import cuda_home, installable_kind, open_workspace, project_of
from provision.catalog import load_catalog
from provision.check.runner import cached_check
from provision.core import SILENT, Progress, Remedy, Version, files, next_step
from provision.core.check_report import CheckReport
from provision.core.errors import BadInput, ProvisionError, conflicting_options
from provision.environment.inventory import installed_by_hand
from provision.environment.ownership import require_compilable, require_usable
from provision.host.machine import Host, probe
from provision.host.target import Target
from provision.host.toolkits import Toolkit, how_to_get_a_toolkit
from provision.install.installer import Installer
from provision.install.origins import Origins
from provision.install.toolchain import activation_for
from provision.lockfile.model import Lock
from provision.plan.compatibility import require_runnable
from provision.project.folder import Project
from provision.recipe.model import Recipe
from provision.sources.local import local_packages

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via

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
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[StackOptions],
) -> CreateResult:
    """Makes the environment match the request. With `via`, a node is the target and runs the check."""
    project, host = project_of(options), probe()
    place = _usable_prefix(project, prefix, name)
    if host.driver.problem:
        progress.note(f"NVIDIA driver problem: {host.driver.problem}.")
    # A lock that cannot change already has its target.
    is_fixed = locked or installable_kind(options)
    if via and via.dry_run and is_fixed:
        via.send(via.command_job(next_step("check", prefix=place, json=True), options.get("dir")), progress)
    node = via.target_for(options, progress) if via and not is_fixed else None
    creation = _Creation(options, project, place, host, node, progress, locked, offline, kernel)
    result = creation.install()
    if compile:
        from provision.host.limits import read_limits
        from provision.install.wheels import compile_bytecode

        progress.step("Compiling bytecode")
        compile_bytecode(place, read_limits().threads)
    if no_check or not result.lock.build.framework:
        return result
    if via:
        try:
            return replace(
                result, check=check(prefix=place, dir=options.get("dir"), via=via, progress=progress)
            )
        except ProvisionError as error:
            error.evidence += (f"The environment at {place} is installed; only its check is missing.",)
            raise
    report, is_cached = cached_check(place, host, progress)
    return replace(result, check=with_causes(report, place), check_is_cached=is_cached)


def validate(
    *, prefix: PathLike | None = None, name: str | None = None, **options: Unpack[StackOptions]
) -> None:
    """Raises what `create` would raise at its start, so that a mistake costs no wait in the queue."""
    from provision.api.nodes import validated_cuda

    _usable_prefix(project_of(options), prefix, name)
    if not installable_kind(options):
        validated_cuda(options)


def _usable_prefix(project: Project, prefix: PathLike | None, name: str | None) -> Path:
    place = named_prefix(prefix, name) or project.prefix()
    files.require_writable(project.folder, "--dir")
    require_usable(place, project.folder, project.prefix())
    files.require_writable(place, "-p")
    return place


@dataclass(frozen=True)
class _Creation:
    options: StackOptions
    project: Project
    prefix: Path
    host: Host
    node: Target | None
    progress: Progress
    locked: bool
    offline: bool
    kernel: bool

    def install(self) -> CreateResult:
        kind = installable_kind(self.options)
        if not kind:
            pending = self._solve()
            return self._install(pending[0].workspace.here, pending[0].lock, pending=pending)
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

    def _solve(self) -> list[locks.PendingLock]:
        workspace = open_workspace(
            self.options, self.host.target, self.progress, node=self.node, kernel=self.kernel
        )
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
            activation_for(next(workspace.plans()).build, workspace.here, self.host, self._cuda_home)
        return locks.solve(
            workspace, self.progress, offline=self.offline, imported=bool(self.options.get("from_"))
        )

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
            if not recipe or not lock:
                fix = Remedy("In the original project, make it again:", next_step("pack", dir="."))
                raise BadInput(f"{file} has no recipe or no lock.", code="file-damaged", fix=fix)
            return self._install(recipe.for_platform(pack.platform), lock, origins=PackOrigins(lock, pack))

    @property
    def _cuda_home(self) -> Path | None:
        return cuda_home(self.options, self.project)

    def _install(
        self,
        recipe: Recipe,
        lock: Lock,
        *,
        pending: list[locks.PendingLock] | None = None,
        origins: Origins | None = None,
    ) -> CreateResult:
        """Nothing is saved or downloaded until the lock is known to run here."""
        project, prefix, progress = self.project, self.prefix, self.progress
        if self.kernel and not lock.find("ipykernel"):
            summary = "--kernel needs ipykernel, which this lock does not have."
            fix = "Leave --kernel out, or add ipykernel to the lock's project and lock it again."
            raise BadInput(summary, code="kernel-not-locked", fix=fix)
        for_elsewhere = bool(self.node) or any(map(self.options.get, TargetOptions.__annotations__))
        for warning in require_runnable(lock.build, self.host.target, recipe, for_elsewhere=for_elsewhere):
            progress.note(warning)
        activation = activation_for(lock.build, recipe, self.host, self._cuda_home)
        changes = locks.save(pending).updates if pending else ()
        project.hide_local_files()
        origins = origins or Origins(lock, offline=self.offline)
        installer = Installer(
            prefix, project.folder, recipe, lock, activation, origins, progress, project.prefix()
        )
        changed = installer.sync()
        project.remember(prefix, self._cuda_home)
        by_hand = installed_by_hand(
            prefix, lock, [one.path for one in local_packages(project.folder, recipe.local)]
        )
        if by_hand:
            progress.note(
                f"Installed manually, and kept: {', '.join(by_hand)}. Your team will not get them; "
                "to lock one, use --pip NAME or --add NAME."
            )
        compiler = Compiler(activation.toolkit, activation.own_nvcc, tuple(activation.archs))
        framework, cuda = load_catalog().frameworks.get(lock.build.framework), lock.build.cuda
        has_none = not (compiler.toolkit or compiler.own_nvcc)
        if changed and cuda and framework and framework.compiles_extensions and has_none:
            compiler = replace(compiler, others=self.host.toolkits, remedy=how_to_get_a_toolkit(cuda))
        return CreateResult(prefix, changed, lock, changes, tuple(by_hand), compiler, self._register_kernel())

    def _register_kernel(self) -> Path | None:
        if not self.kernel:
            return None
        from provision.install.kernel import register_kernel

        is_default = self.prefix.parent.name == ".provision"
        return register_kernel(self.prefix, (self.project.folder if is_default else self.prefix).name)
