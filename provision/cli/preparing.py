"""create's first half: from the flags to a lock that is known to run here, with nothing downloaded."""

from contextlib import ExitStack
from dataclasses import fields, replace

from provision.cli import choices
from provision.cli.lock import Locked, lock_every_platform
from provision.cli.options import Stack, Where
from provision.core import files
from provision.core.errors import BadInput
from provision.core.progress import Progress
from provision.core.versions import Version
from provision.environment.prefixes import require_compilable, require_usable
from provision.host.machine import Host
from provision.install.installer import Installer
from provision.install.origins import Origins
from provision.install.toolchain import activation_for
from provision.lockfile.model import Lock
from provision.plan.host_fit import require_runnable
from provision.project.folder import Local, Project
from provision.project.input_kind import kind_of
from provision.recipe.model import Recipe

# The options that choose no package.
_PLACING = {"origin", "folder", "cuda_home", "target", "gpu", "driver", "glibc"}


class Preparation:
    def __init__(
        self,
        stack: Stack,
        where: Where,
        host: Host,
        progress: Progress,
        *,
        locked: bool,
        offline: bool,
        kernel: bool,
    ) -> None:
        self._stack, self._host, self._progress = stack, host, progress
        self._locked, self._offline, self._kernel = locked, offline, kernel
        self.project = Project.at(stack.folder)
        self._prefix = choices.named(where) or self.project.prefix()
        self.local = Local(self._prefix, choices.cuda_home(stack, self.project))
        self.results: list[Locked] = []

    def creation(self, open_files: ExitStack) -> Installer:
        stack = self._stack
        files.require_writable(self.project.folder, "--dir")
        require_usable(self._prefix, self.project.folder)
        files.require_writable(self._prefix, "-p")
        kind = kind_of(stack.origin) if stack.origin else None
        if not stack.origin or not kind:
            return self._creation(*self._solved())
        if any(getattr(stack, field.name) for field in fields(stack) if field.name not in _PLACING):
            raise BadInput(
                f"A {kind} is installed as it is, so flags that choose packages have no use.",
                fix="Leave them out.",
            )
        if kind == "lock":
            from provision.lockfile.foreign import read_any_lock

            return self._creation(
                Recipe(target=choices.typed_target(stack)), read_any_lock(stack.origin, self._host.platform)
            )
        from provision.pack.reader import PackOrigins, opened_pack

        pack = open_files.enter_context(opened_pack(stack.origin))
        if pack.platform != self._host.platform:
            raise BadInput(
                f"The pack is for {pack.platform}, and this machine is {self._host.platform}.",
                fix=f"Make one for it:\nprovision pack --platform {self._host.platform}",
            )
        pack.unpack_project(self.project.folder)
        recipe, lock = self.project.recipe(), self.project.lock(pack.platform)
        if not recipe or not lock:
            raise BadInput(
                f"{stack.origin} has no recipe or no lock.", fix="Make it again with `provision pack`."
            )
        return replace(
            self._creation(recipe.for_platform(pack.platform), lock), origins=PackOrigins(lock, pack)
        )

    def _solved(self) -> tuple[Recipe, Lock]:
        workspace = choices.open_workspace(self._stack, self._host.target, kernel=self._kernel)
        if "nvcc" in workspace.recipe.features:
            require_compilable(self._prefix)
        if not self._stack.folder and not self.project.exists and (around := Project.around(None)).exists:
            self._progress.note(
                f"This starts a new project inside {around.folder}. To change that one, give it as --dir."
            )
        stale = [reason for one in workspace.every_platform() for reason in one.why_stale()]
        if stale and self._locked:
            raise BadInput(
                "The lock is not current, and --locked forbids solving.", stale, fix="Run: provision lock"
            )
        if stale and isinstance(workspace.recipe.cuda, Version):
            # A toolkit that is missing or wrong is known now, before even an index is read.
            activation_for(next(workspace.plans()).build, workspace.here, self._host, self.local.cuda_home)
        imported = bool(self._stack.origin)
        self.results = lock_every_platform(
            workspace, self._progress, [], offline=self._offline, imported=imported
        )
        return self.results[0].workspace.here, self.results[0].lock

    def _creation(self, recipe: Recipe, lock: Lock) -> Installer:
        stack = self._stack
        for_elsewhere = bool(stack.target or stack.gpu or stack.driver or stack.glibc)
        for warning in require_runnable(lock.build, self._host.target, recipe, for_elsewhere=for_elsewhere):
            self._progress.note(warning)
        activation = activation_for(lock.build, recipe, self._host, self.local.cuda_home)
        for result in self.results:
            result.save()
        self.project.hide_local_files()
        origins = Origins(lock, offline=self._offline)
        return Installer(self._prefix, self.project.folder, recipe, lock, activation, origins, self._progress)
