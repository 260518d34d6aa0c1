"""Makes an environment match a lock, touching only what differs."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from provision.core import Progress, files, get_logger, settings
from provision.environment import prefixes
from provision.environment.inventory import Work, manual_installs_to_replace, work_needed
from provision.environment.ownership import require_usable
from provision.environment.prefix_lock import lock_prefix
from provision.environment.rollback import erase, recover, restored_on_failure
from provision.environment.state import State, read_state, write_state
from provision.install.activation import Activation, install_activation, script_record
from provision.install.origins import Origins
from provision.install.source_builds import Builder, build_keys, changed_build_variables
from provision.lockfile.model import Lock, Package
from provision.recipe.model import Recipe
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

    @cached_property
    def _templates(self) -> Templates:
        return Templates(self.project)

    def sync(self) -> bool:
        """Returns whether anything changed. A failure is rolled back."""
        require_usable(self.prefix, self.project, self.remembered)
        with lock_prefix(self.prefix):
            recover(self.prefix)
            before = read_state(self.prefix)
            try:
                changed = self._update(before or State(str(self.project), str(self.prefix)))
            except BaseException:
                if before is None:
                    erase(self.prefix)
                raise
            prefixes.register(self.prefix)
        return changed

    def _update(self, state: State) -> bool:
        keys = build_keys(self.lock, self.activation)
        wanted = self._finished(state, keys[0])
        work = work_needed(self.prefix, self.lock, state, keys)
        is_intact = state.ready and state.prefix == wanted.prefix
        built_local = state.local if is_intact and state.built_for in keys else []
        local = [entry for entry in self.recipe.local if entry not in built_local]
        _log.debug("finished and not moved: %s; build key %s, was %s", is_intact, keys[0], state.built_for)
        if not work and not local:
            rewritten = install_activation(self.prefix, self.activation, self._templates)
            write_state(replace(wanted, checked={}) if rewritten else wanted)
            return rewritten

        from provision.install.space import require_space

        files.require_writable(settings.cache_dir(), "PROVISION_CACHE_DIR")
        conda = self.origins.located(work.conda)
        wheels = self.origins.located([package for package in work.wheels if not package.is_source])
        sources = [package for package in work.wheels if package.is_source]
        require_space([*conda, *wheels], self.prefix, self.progress, offline=self.origins.offline)
        if state.ready:
            self._note_replacements(state, work, builds=bool(sources or local))
        wanted = replace(wanted, checked={})
        with restored_on_failure(self.prefix) if is_intact else nullcontext():
            write_state(
                replace(wanted, ready=False, conda=state.conda | wanted.conda, pip=state.pip | wanted.pip)
            )
            self._install(work, wheels, state)
            install_activation(self.prefix, self.activation, self._templates)
            # Last, because they compile with the framework and the variables that are now in place.
            self._install_sources(sources, local)
            write_state(wanted)
        return True

    def _note_replacements(self, state: State, work: Work, *, builds: bool) -> None:
        if names := ", ".join(map(str, manual_installs_to_replace(self.prefix, self.lock, state, work))):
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
        from provision.install.cache import is_cached
        from provision.install.wheels import fetching_meanwhile, install_wheels, remove_wheels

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
