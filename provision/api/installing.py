"""Installs a lock or a pack in a prefix, and saves the project's files with it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provision.api import locks
from provision.api.create_result import Compiler, CreateResult
from provision.api.options import StackOptions, TargetOptions
from provision.api.pending_lock import PendingLock
from provision.api.workspaces import cuda_home
from provision.catalog import load_catalog
from provision.catalog.vendors import vendors_are_enabled
from provision.check.requested import Requested, write_requested
from provision.core import Progress, Remedy, next_step, retry_with
from provision.core.errors import BadInput, conflicting_options
from provision.environment.inventory import installed_by_hand
from provision.environment.made_for import record_no_deps, record_target
from provision.environment.state import state_file
from provision.host.machine import Host
from provision.host.target import Target
from provision.host.toolkits import how_to_get_a_toolkit
from provision.install.activation import Activation
from provision.install.installer import Installer
from provision.install.origins import Origins
from provision.install.toolchain import activation_for
from provision.lockfile.model import Lock
from provision.plan.compatibility import require_runnable
from provision.project.folder import Project
from provision.recipe.model import Recipe
from provision.recipe.values import local_path
from provision.sources.local import local_packages


@dataclass(frozen=True)
class Installing:
    options: StackOptions
    project: Project
    prefix: Path
    host: Host
    progress: Progress
    offline: bool
    force: bool
    node: Target | None = None
    kernel: bool = False

    def activation(self, recipe: Recipe, lock: Lock) -> Activation:
        return activation_for(lock.build, recipe, self.host, self.cuda_home, archives=bool(lock.toolkit))

    def sync(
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

    def install_pack(self, file: Path) -> CreateResult:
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
            return self.install(recipe.for_platform(pack.platform), lock, origins=PackOrigins(lock, pack))

    @property
    def cuda_home(self) -> Path | None:
        return cuda_home(self.options, self.project)

    def install(
        self, recipe: Recipe, lock: Lock, pending: Sequence[PendingLock] = (), origins: Origins | None = None
    ) -> CreateResult:
        """Nothing is saved or downloaded until the lock is known to run here."""
        project, prefix, progress = self.project, self.prefix, self.progress
        if self.kernel and not lock.find("ipykernel"):
            summary = "--kernel needs ipykernel, which this lock does not have."
            fix = "Leave --kernel out, or add ipykernel to the lock's project and lock it again."
            raise BadInput(summary, code="kernel-not-locked", fix=fix)
        for_elsewhere = bool(self.node) or any(map(self.options.get, TargetOptions.__annotations__))
        for warning in require_runnable(lock, self.host.target, recipe, for_elsewhere=for_elsewhere):
            progress.note(warning)
        activation = self.activation(recipe, lock)
        # The files of a project that has an environment change only once that has, so that the two match.
        saves_first = not os.path.exists(state_file(prefix))
        saved = locks.save(pending) if pending and saves_first else None
        project.hide_local_files()
        changed = self.sync(recipe, lock, activation, origins)
        if pending and not saves_first:
            saved = locks.save(pending)
        project.remember(prefix, self.cuda_home)
        by_hand = installed_by_hand(
            prefix, lock, [one.path for one in local_packages(project.folder, recipe.local)]
        )
        if by_hand:
            progress.note(
                f"Installed manually, and kept: {', '.join(by_hand)}. Your team will not get them; "
                "to lock one, use --pip NAME or --add NAME."
            )
        is_needed = activation.own_gxx or bool(self.cuda_home)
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
