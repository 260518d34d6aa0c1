"""Makes an environment match a lock, touching only what differs."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from provision.core import Progress, files, get_logger, join_truncated
from provision.core.cache_lock import using_cache
from provision.environment import prefixes
from provision.environment.installation import Installation
from provision.environment.integrity import edits_of
from provision.environment.inventory import (
    Work,
    conda_packages_to_link,
    manual_installs_to_replace,
    work_needed,
)
from provision.environment.jobs import require_unused
from provision.environment.ownership import require_usable
from provision.environment.prefix_lock import lock_prefix, reading_prefix
from provision.environment.state import (
    OWN_FOLDER,
    REMOVED_MARK,
    USERS_FOLDER_MARK,
    State,
    read_state,
    write_state,
)
from provision.install.activation import Activation, install_activation, script_record
from provision.install.build_keys import build_keys, changed_build_variables
from provision.install.cache import borrow_from_read_only_cache, is_cached
from provision.install.local_folders import folders_to_build, record_folders, removed_folders
from provision.install.origins import Origins
from provision.install.own_files import Incoming, delete_files
from provision.install.removal import EDITS_FOLDER, erase, keep_edits
from provision.install.rollback import has_backup, recover, restored_on_failure
from provision.install.shims import install_shims
from provision.install.source_builds import Builder
from provision.install.toolkit_archives import has_toolkit, install_toolkit
from provision.lockfile.model import Lock, Package
from provision.recipe.model import Recipe
from provision.recipe.values import local_path
from provision.render.activation import prepare_templates
from provision.render.templates import Templates
from provision.sources.local import local_packages

_log = get_logger(__name__)


@dataclass(frozen=True)
class Installer:
    prefix: Path
    project: Path
    # For one platform.
    recipe: Recipe
    lock: Lock
    activation: Activation
    origins: Origins
    progress: Progress
    # The prefix that the project used last. It shows that a moved project owns its environment.
    remembered: Path
    # Whether to replace files while processes are using the environment.
    force: bool = False

    @cached_property
    def _templates(self) -> Templates:
        return Templates(self.project)

    def sync(self) -> bool:
        """Returns whether anything changed. A failure is rolled back."""
        require_usable(self.prefix, self.project, self.remembered)
        with reading_prefix(self.prefix, self.progress):
            state = read_state(self.prefix)
            is_settled = state and self._is_intact(state) and not has_backup(self.prefix)
            is_settled = is_settled and has_toolkit(self.prefix, self._archives)
            if state and is_settled and not any(pending := self._pending(state)):
                return self._refresh(state, pending[0])
        files.require_writable(self.prefix, "-p")
        is_users_folder = self.prefix.is_dir() and not (self.prefix / OWN_FOLDER).exists()
        with lock_prefix(self.prefix, waiting=self.progress):
            # Another project may have made it while we waited.
            require_usable(self.prefix, self.project, self.remembered)
            recover(self.prefix)
            before = read_state(self.prefix)
            try:
                if is_users_folder:
                    (self.prefix / USERS_FOLDER_MARK).touch()
                changed = self._update(before or State(str(self.project), str(self.prefix)))
            except BaseException:
                if before is None:
                    erase(self.prefix)
                raise
            (self.prefix / REMOVED_MARK).unlink(missing_ok=True)
            prefixes.register(self.prefix)
        return changed

    @cached_property
    def _keys(self) -> list[str]:
        return build_keys(self.lock, self.activation)

    @property
    def _archives(self) -> Sequence[Package]:
        return self.lock.toolkit if self.activation.from_archives else ()

    def _is_intact(self, state: State) -> bool:
        return state.ready and state.prefix == str(self.prefix)

    def _pending(self, state: State) -> tuple[Work, list[str]]:
        """The packages to change, and the entries of `local` to build."""
        is_intact = self._is_intact(state)
        _log.debug(
            "finished and not moved: %s; build key %s, was %s", is_intact, self._keys[0], state.built_for
        )
        built = state.local if is_intact and state.built_for in self._keys else []
        work = work_needed(self.prefix, self.lock, state, self._keys)
        if gone := removed_folders(self.prefix, state, self.project, self.recipe.local):
            work = replace(work, wheel_removals=(*work.wheel_removals, *gone))
        return work, folders_to_build(self.prefix, built, self.project, self.recipe.local)

    def _refresh(self, state: State, work: Work) -> bool:
        """No package changes. Many runs may do this at once, since each file is written atomically."""
        if work.own_edits:
            names = join_truncated(str(path.relative_to(self.prefix)) for path in work.own_edits)
            self.progress.note(f"Edited, and kept: {names}. To restore a file, delete it and run this again.")
        prefixes.register(self.prefix)
        if not os.access(self.prefix / OWN_FOLDER, os.W_OK):
            return False
        wanted = self._finished(state, self._keys[0])
        rewritten = self._write_own_files()
        write_state(replace(wanted, checked={}) if rewritten else wanted)
        return rewritten

    def _write_own_files(self) -> bool:
        """Returns whether any changed."""
        has_new_shims = install_shims(self.prefix, self.lock.site, self.recipe.shims, self._templates)
        return install_activation(self.prefix, self.activation, self._templates) or has_new_shims

    def _update(self, state: State) -> bool:
        work, local = self._pending(state)
        if not work and not local and has_toolkit(self.prefix, self._archives):
            return self._refresh(state, work)
        if not self.force and (
            replaced := work.names & {*state.conda, *state.pip} | {*local} & {*state.local}
        ):
            require_unused(self.prefix, f"this would replace or remove {join_truncated(sorted(replaced))}")
        with using_cache(self.progress):
            self._change(state, work, local)
        return True

    def _change(self, state: State, work: Work, local: list[str]) -> None:
        from provision.install.space import require_space

        conda = self.origins.located(work.conda)
        wheels = self.origins.located([package for package in work.wheels if not package.is_source])
        sources = [package for package in work.wheels if package.is_source]
        borrow_from_read_only_cache([*conda, *wheels])
        require_space([*conda, *wheels], self.prefix, self.progress, offline=self.origins.offline)
        if state.ready:
            self._note_replacements(state, work, builds=bool(sources or local))
            self._keep_edits(work)
        wanted, incoming = (
            replace(self._finished(state, self._keys[0]), checked={}),
            self._incoming(work, local),
        )
        with restored_on_failure(self.prefix, incoming) if self._is_intact(state) else nullcontext():
            incoming.write(self.prefix)
            write_state(
                replace(wanted, ready=False, conda=state.conda | wanted.conda, pip=state.pip | wanted.pip)
            )
            self._install(work, wheels, state)
            install_toolkit(self.prefix, self._archives, self.origins, self.progress)
            self._write_own_files()
            # Last, because they compile with the framework and the variables that are now in place.
            self._install_sources(sources, local)
            if state.prefix != wanted.prefix:
                _move_scripts(state.prefix, self.prefix)
            write_state(wanted)
        record_folders(self.prefix, self.project, self.recipe.local)
        Incoming.forget(self.prefix)

    def _incoming(self, work: Work, local: list[str]) -> Incoming:
        packages = [*conda_packages_to_link(self.lock, work), *work.wheels]
        names = {*work.names, *(one.name for one in packages), *(one.name for one in work.pip_copies)}
        if not (self.prefix / self.lock.site).exists():
            # Another Python takes every wheel with it.
            names |= {package.name for package in self.lock.packages}
        return Incoming.of(packages, names, self.lock.site, builds_local=bool(local))

    def _keep_edits(self, work: Work) -> None:
        """An edit that a package's new files would overwrite is copied first."""
        installation = Installation(self.prefix)
        groups = (installation.conda, installation.wheels)
        leaving = work.names - work.replaced_by_pip
        packages = (group[name] for group in groups for name in leaving & group.keys())
        if edits := sorted({path for package in packages for path in edits_of(installation, package)}):
            keep_edits(self.prefix, edits)
            names = join_truncated(str(path.relative_to(self.prefix)) for path in edits)
            self.progress.note(
                f"Replacing edited files: {names}. Copies are in {self.prefix / EDITS_FOLDER}."
            )
        if work.shared_edits:
            self.progress.note(
                "An edit through a hard link reaches every environment that shares the file. "
                "To edit packages safely, create with PROVISION_LINK_MODE=copy."
            )

    def _note_replacements(self, state: State, work: Work, *, builds: bool) -> None:
        own = {(self.project / local_path(one)).resolve() for one in state.local}
        found = manual_installs_to_replace(self.prefix, self.lock, state, work)
        if names := ", ".join(str(one) for one in found if Path(one.source_folder) not in own):
            text = f"Replacing manually installed packages with the locked versions: {names}."
            self.progress.note(f"{text} To keep one, use --pip.")
        before = script_record(self.prefix).variables if builds else None
        if before is not None and (changed := changed_build_variables(before, self.activation.variables)):
            self.progress.note(
                f"Rebuilding source packages, because variables changed: {', '.join(changed)}."
            )

    def _finished(self, state: State, build_key: str) -> State:
        lock = self.lock
        return replace(
            state,
            project=str(self.project),
            prefix=str(self.prefix),
            ready=True,
            stack=f"{lock.build}, on Python {lock.python}",
            framework=lock.build.framework,
            cuda=str(lock.build.cuda or "cpu"),
            archs=list(lock.build.archs),
            gpus=[str(gpu.capability) for gpu in self.recipe.target.gpus],
            compiles=self.activation.own_gxx,
            built_for=build_key,
            conda={package.name: package.checksum for package in lock.managed_by("conda")},
            pip={package.name: package.checksum for package in lock.managed_by("pip")},
            local=list(self.recipe.local),
        )

    def _install(self, work: Work, wheels: list[Package], state: State) -> None:
        from provision.install.wheels import fetching_meanwhile, install_wheels, remove_wheels

        installation = Installation(self.prefix)
        pip_files = (path for one in work.pip_copies for path in installation.files_of(one))
        delete_files(self.prefix, (os.path.relpath(path, self.prefix) for path in list(pip_files)))
        # Wheels are removed first, because conda may replace them, or the Python that lists them.
        python_stays = (self.prefix / "bin" / f"python{self.lock.python}").exists()
        remove_wheels(self.prefix, work.wheel_removals if python_stays else list(state.pip))
        if removals := [*work.conda_removals, *work.wheel_removals]:
            self.progress.step(f"Removing {', '.join(removals)}")
        groups = {"conda package": work.conda, "wheel": wheels}
        if summaries := [_summary(kind, packages) for kind, packages in groups.items() if packages]:
            self.progress.step(f"Installing {' and '.join(summaries)}")
        if work.conda or work.conda_removals:
            both_download = not self.origins.offline and not all(map(is_cached, work.conda))
            early = [wheel for wheel in wheels if both_download and not is_cached(wheel)]
            with fetching_meanwhile(early, self.lock, self.progress) if early else nullcontext():
                from provision.install.conda_packages import install_conda_packages

                meanwhile = partial(prepare_templates, self._templates)
                install_conda_packages(self.prefix, self.lock, work, self.origins, self.progress, meanwhile)
            # conda and mamba recognise an environment by this file.
            (self.prefix / "conda-meta" / "history").touch()
        if wheels:
            install_wheels(self.prefix, wheels, self.progress, offline=self.origins.offline)

    def _install_sources(self, sources: list[Package], local: list[str]) -> None:
        builder = Builder(self.prefix, self.lock, self.activation, self.origins, self.progress)
        if sources:
            from provision.install.wheels import install_wheels

            self.progress.step(f"Installing {_summary('source package', sources)}")
            install_wheels(self.prefix, list(map(builder.wheel_of, sources)), self.progress, offline=True)
        for package in local_packages(self.project, local):
            builder.install_local(package)


def _summary(kind: str, packages: Sequence[Package]) -> str:
    names = f" ({', '.join(package.name for package in packages)})" if len(packages) <= 4 else ""
    return f"{len(packages)} {kind}{'' if len(packages) == 1 else 's'}{names}"


def _move_scripts(old: str, prefix: Path) -> None:
    """The commands of manually installed packages still name the Python of the earlier place."""
    before, after = (os.fsencode(f"{place}/bin/python") for place in (old, prefix))
    for script in (prefix / "bin").iterdir():
        if script.is_file() and not script.is_symlink() and script.stat().st_size < 2**16:
            text = script.read_bytes()
            if text.startswith(b"#!") and before in text:
                files.write(script, text.replace(before, after))
