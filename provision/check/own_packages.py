"""Proves what the user asked for: their packages, their repository's imports and their commands."""

import re
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from provision.catalog import load_catalog
from provision.catalog.bad_pairs import bad_pairs
from provision.catalog.known_packages import known_package, known_packages
from provision.catalog.modules import option_for_module
from provision.check.failures import Failures
from provision.check.missing import with_one_command
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure, Prober, with_last_line
from provision.check.repository_imports import RepositoryImports
from provision.check.requested import Requested, Row
from provision.check.unknown_modules import export_python_path
from provision.core import pip_name, redact
from provision.environment.packages import release
from provision.environment.state import State
from provision.environment.variables import script_shell
from provision.host.limits import read_limits
from provision.smoke.standalone.results import Hint, Result
from provision.solve.requested import FREEZE_PINS
from provision.sources.scripts import Scripts

# Each process may load the framework.
_MOST_PROCESSES = 4
_INSTALL = Hint("To install it again:")


@dataclass(frozen=True)
class OwnPackages:
    requested: Requested
    state: State
    installed: InstalledModules
    prober: Prober
    has_gpu: bool

    def rows(self, taken: Collection[str], only: Collection[str] = ()) -> list[Row]:
        """`taken` are the names of the framework's own rows, which need no second one.

        With `only`, no other package or import is tried, and no command runs.
        """
        local = {entry: self.installed.local(folder) for entry, folder in self.requested.local.items()}
        locked = (
            name for name in self.requested.packages if name in self.state.pip or name in self.state.conda
        )
        absent = [name for name in locked if name not in taken and not self.installed.version(name)]
        absent += [entry for entry in local if not local[entry]]
        missing = [Row(Result("fail", "it is not installed", name=name, hint=_INSTALL)) for name in absent]
        # These go on importing when the framework is too old for them, so whatever needs them seems to work.
        silent = (
            name
            for name, known in known_packages().items()
            if known.newest and known.uses == self.state.framework
        )
        names = dict.fromkeys([*self.requested.packages, *filter(None, local.values()), *silent])
        folders = {name: Path(self.requested.local[entry]) for entry, name in local.items() if name}
        jobs: list[Callable[[], Row]] = [
            partial(self._package, name, folders.get(name))
            for name in names
            if name not in taken and self.installed.version(name) and (not only or name in only)
        ]
        jobs += self._imports.jobs(only)
        pool = ThreadPoolExecutor(min(_MOST_PROCESSES, read_limits().threads))
        try:
            rows = list(pool.map(lambda job: job(), jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        rows = [
            *missing,
            *(_without_bystander(row, rows) for row in rows),
            *self._imports.source_rows(),
            *map(self._command, () if only else self.requested.commands),
        ]
        return with_one_command(rows)

    @cached_property
    def _failures(self) -> Failures:
        return Failures(self.requested, self.state, self.installed, self._repositories, self.has_gpu)

    @cached_property
    def _imports(self) -> RepositoryImports:
        return RepositoryImports(self._repositories, self.installed, self.prober, self._failures)

    def _package(self, name: str, folder: Path | None) -> Row:
        """`folder` is where a package of the user's own was installed from."""
        version, known = self.installed.version(name), known_package(load_catalog().project(name))
        modules, others = self.installed.modules(name)
        if not modules and not known.module:
            return Row(Result("skip", f"{version}: it has no Python module to import", name=name))
        modules = [known.module] if known.module else modules
        own, first = release(version or ""), known.exercise_from
        applies = known.uses in ("", self.state.framework) and not (own and first and own < first)
        exercise, kernel = (known.exercise, known.kernel) if applies else ("", "")
        on_gpu = self.has_gpu and bool(kernel or re.search(r"\bdevice\b", exercise))
        prober = replace(self.prober, seconds=max(self.prober.seconds, known.seconds))
        pairs = (one for one in bad_pairs() if one.fails and next(iter(one.pair)) == name)
        steps = [
            one.fails
            for one in pairs
            if one.is_in({key: self.installed.version(key) or "" for key in one.pair})
        ]
        steps += [exercise, kernel] if self.has_gpu else [exercise]
        outcomes = prober.run([(module, []) for module in modules], steps, "cuda" if self.has_gpu else "cpu")
        if folder and (left_out := self._only_in_checkout(outcomes, folder)):
            from_checkout = replace(prober, variables={**prober.variables, "PYTHONPATH": str(folder)})
            again = from_checkout.run([(module, []) for module in modules])
            if not any(again):
                return self._not_installed_with(name, left_out, folder)
            # After any other error, the folder may only share its name with the package that is meant.
            outcomes = again if all(map(self._failures.absent_module, filter(None, again))) else outcomes
        if failure := next(filter(None, outcomes), None):
            if failure.is_skip:
                return Row(Result("skip", f"{version}: {failure.error}", name=name))
            position = outcomes.index(failure)
            step = f"import {modules[position]}" if position < len(modules) else "it imports, but using it"
            what, culprits = f"{version}: {step} fails", self._failures.blamed(failure) if folder else [name]
            return (
                self._failures.skipped(name, failure)
                or self._unused(name, what, failure)
                or (None if folder else self._as_the_author_had_it(name, what, failure))
                or self._failures.failed(name, what, failure, culprits)
            )
        detail = f"{version}: {known.task}" if exercise else f"{version}: import {', '.join(modules)}"
        if on_gpu or (kernel and self.state.cuda != "cpu"):
            detail += "; its kernels run on the GPU" if on_gpu else "; its kernels need a GPU"
        extra = self.prober.run([(module, []) for module in others]) if others and not exercise else []
        notes = [
            f"; note: import {one} fails: {bad.error}" for one, bad in zip(others, extra, strict=False) if bad
        ]
        return Row(Result("pass", redact(detail + "".join(notes[:1])), name=name, on_gpu=on_gpu))

    def _only_in_checkout(self, outcomes: list[ProbeFailure | None], folder: Path) -> str | None:
        """A missing module at the top of the folder. PyPI's package of that name would be another copy."""
        absent = filter(None, map(self._failures.absent_module, filter(None, outcomes)))
        return next(
            (one for one in absent if any(folder.glob(f"{one}.py")) or any(folder.glob(f"{one}/*.py"))), None
        )

    def _not_installed_with(self, name: str, module: str, folder: Path) -> Row:
        cause = f"{name} imports {module}, which is in its folder but not installed with it."
        cure = export_python_path(folder)
        for scripts in self._repositories:
            if script := scripts.cannot_find(folder / module):
                return Row(Result("fail", f"{cause} {script} does not find it: {cure}", name=name))
        detail = f"warning: {cause} Scripts in {folder} find it. For others: {cure}"
        return Row(Result("skip", detail, name=name))

    def _unused(self, name: str, what: str, failure: ProbeFailure) -> Row | None:
        """For the sake of a dependency that the project never imports, one that it does is not moved back."""
        owners = (self.installed.local(folder) for folder in self.requested.local.values())
        if not any(self.installed.distributions[one].requirement_on(name) for one in owners if one):
            return None
        other = next((one for one in self._failures.involved(failure) if one in self._imports.used), None)
        if name in self._imports.used or not other:
            return None
        detail = (
            f"warning: {what} with this {other}, but the project never imports it: {redact(failure.error)}"
        )
        return Row(Result("skip", detail, name=name))

    def _as_the_author_had_it(self, name: str, what: str, failure: ProbeFailure) -> Row | None:
        """An export lists all that its author had, such as Jupyter's parts, or the jax of TensorFlow 2.12."""
        is_export = self.requested.import_folders and len(self.requested.packages) >= FREEZE_PINS
        is_dependency = any(one.requirement_on(name) for one in self.installed.distributions.values())
        if not is_export or not is_dependency or name in self._imports.used:
            return None
        if (absent := self._failures.absent_module(failure)) and not option_for_module(absent):
            detail = f"{what}, as the file does not list {absent}. The repository never imports {name}."
        elif self._imports.used and name not in self._needed:
            detail = f"{what}, but nothing that the repository imports needs it: {redact(failure.error)}"
        else:
            return None
        return Row(Result("skip", f"warning: {detail}", name=name))

    @cached_property
    def _needed(self) -> set[str]:
        """What the repository imports, and all that those require."""
        found = [*self._imports.used]
        for name in found:
            own = (
                self.installed.distributions[name].requirements
                if name in self.installed.distributions
                else ()
            )
            found += set(map(pip_name, own)).difference(found)
        return set(found)

    @cached_property
    def _repositories(self) -> list[Scripts]:
        python = self.installed.installation.python_version
        return [
            Scripts(Path(folder), python, self.installed.module_version)
            for folder in self.requested.import_folders
        ]

    def _command(self, command: str) -> Row:
        row, shown = f"checks-{self.requested.commands.index(command) + 1}", redact(" ".join(command.split()))
        if not (project := Path(self.state.project)).is_dir():
            return Row(Result("skip", f"`{shown}` runs in {project}, which is not here", name=row))
        ending, output = self.prober.command([script_shell(), "-c", command], project)
        if not ending:
            return Row(Result("pass", f"`{shown}`", name=row))
        failure = ProbeFailure(with_last_line(ending, output), re.findall(r'File "([^"]*)"', output))
        return self._failures.failed(row, f"`{shown}`", failure, self._failures.blamed(failure))


def _without_bystander(row: Row, rows: list[Row]) -> Row:
    """A package that fails only because another one does is not held back."""
    for name, error in row.culprits.items():
        causes = (one for one in rows if one.result.name in row.through and name not in one.through)
        if cause := next((one for one in causes if error in one.culprits.values()), None):
            return replace(row, culprits=cause.culprits)
    return row
