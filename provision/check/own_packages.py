"""Proves what the user asked for: their packages, their repository's imports and their commands."""

import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from provision.catalog import load_catalog, pypi_name
from provision.catalog.bad_pairs import bad_pairs
from provision.catalog.known_packages import known_package, known_packages
from provision.catalog.modules import option_for_module
from provision.catalog.shims import shim_for
from provision.check import import_order
from provision.check.asserted_versions import asserted_version_rows
from provision.check.large_files import large_files_row
from provision.check.missing import (
    adding,
    blaming_installed,
    library_hint,
    missing_library,
    missing_program,
    with_one_command,
)
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure, Prober, with_last_line
from provision.check.removed_names import removed_rows
from provision.check.requested import CHANGED_API, EXCUSED, HOLD_BACK, Requested, Row, modules_named_in
from provision.check.script_imports import own_copy, script_row
from provision.check.syntax import syntax_row
from provision.check.unset_variables import unset_variables_row
from provision.core import join_truncated, pip_name, redact
from provision.environment.packages import release
from provision.environment.state import State
from provision.environment.variables import script_shell
from provision.host.limits import read_limits
from provision.smoke.standalone.results import Hint, Result
from provision.solve.requested import FREEZE_PINS
from provision.sources.attributes import attributes_at_start
from provision.sources.repository import Statement, third_party_imports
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
    _found: dict[str, bool] = field(default_factory=dict, init=False)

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
        jobs: list[Callable[[], Row]] = [
            partial(self._package, name, is_local=name in local.values())
            for name in names
            if name not in taken and self.installed.version(name) and (not only or name in only)
        ]
        groups, notes = self._repository_imports()
        jobs += [
            partial(self._imports, top, statements)
            for top, statements in groups.items()
            if not only or f"imports-{top}" in only
        ]
        if (not only or import_order.ROW in only) and self._sequences:
            jobs.append(self._in_order)
        pool = ThreadPoolExecutor(min(_MOST_PROCESSES, read_limits().threads))
        try:
            rows = list(pool.map(lambda job: job(), jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        rows = [
            *missing,
            *(_without_bystander(row, rows) for row in rows),
            *notes,
            *(row for own in self._repositories for row in self._source_rows(own)),
            *map(self._command, () if only else self.requested.commands),
        ]
        return with_one_command(rows)

    def _source_rows(self, scripts: Scripts) -> Iterator[Row]:
        """Those that come from reading a repository's code."""
        version_of = self.installed.version
        if row := script_row(scripts, self._is_there):
            yield blaming_installed(row, version_of)
        yield from removed_rows(scripts, version_of, self.prober)
        yield from asserted_version_rows(scripts, version_of)
        unset = unset_variables_row(scripts, self.prober.variables)
        yield from filter(
            None, (unset, large_files_row(scripts, version_of), syntax_row(scripts, self.prober))
        )

    def _package(self, name: str, *, is_local: bool) -> Row:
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
        if failure := next(filter(None, outcomes), None):
            if failure.is_skip:
                return Row(Result("skip", f"{version}: {failure.error}", name=name))
            position = outcomes.index(failure)
            step = f"import {modules[position]}" if position < len(modules) else "it imports, but using it"
            what, culprits = f"{version}: {step} fails", self._blamed(failure) if is_local else [name]
            return (
                self._skipped(name, failure)
                or self._unused(name, what, failure)
                or (None if is_local else self._as_the_author_had_it(name, what, failure))
                or self._failed(name, what, failure, culprits)
            )
        detail = f"{version}: {known.task}" if exercise else f"{version}: import {', '.join(modules)}"
        if on_gpu or (kernel and self.state.cuda != "cpu"):
            detail += "; its kernels run on the GPU" if on_gpu else "; its kernels need a GPU"
        extra = self.prober.run([(module, []) for module in others]) if others and not exercise else []
        notes = [
            f"; note: import {one} fails: {bad.error}" for one, bad in zip(others, extra, strict=False) if bad
        ]
        return Row(Result("pass", redact(detail + "".join(notes[:1])), name=name, on_gpu=on_gpu))

    def _skipped(self, row: str, failure: ProbeFailure) -> Row | None:
        error = redact(failure.error)
        if not self.has_gpu and failure.needs_a_gpu:
            return Row(Result("skip", f"it needs a GPU: {error}", name=row))
        if failure.needs_the_network:
            detail = f"warning: {row} downloads something as it loads, so run it once with a network: {error}"
            return Row(Result("skip", detail, name=row))
        if failure.needs_a_display:
            is_opencv = any("/cv2/" in file for file in failure.files)
            instead = "; opencv-python-headless does not" if is_opencv else ""
            return Row(Result("skip", f"it needs a display and its libraries{instead}: {error}", name=row))
        return None

    def _unused(self, name: str, what: str, failure: ProbeFailure) -> Row | None:
        """For the sake of a dependency that the project never imports, one that it does is not moved back."""
        owners = (self.installed.local(folder) for folder in self.requested.local.values())
        if not any(self.installed.distributions[one].requirement_on(name) for one in owners if one):
            return None
        other = next((one for one in self._involved(failure) if one in self._used), None)
        if name in self._used or not other:
            return None
        detail = (
            f"warning: {what} with this {other}, but the project never imports it: {redact(failure.error)}"
        )
        return Row(Result("skip", detail, name=name))

    def _as_the_author_had_it(self, name: str, what: str, failure: ProbeFailure) -> Row | None:
        """An export lists all that its author had, such as Jupyter's parts, or the jax of TensorFlow 2.12."""
        is_export = self.requested.import_folders and len(self.requested.packages) >= FREEZE_PINS
        is_dependency = any(one.requirement_on(name) for one in self.installed.distributions.values())
        if not is_export or not is_dependency or name in self._used:
            return None
        if (absent := self._absent_module(failure)) and not option_for_module(absent):
            detail = f"{what}, as the file does not list {absent}. The repository never imports {name}."
        elif self._used and name not in self._needed:
            detail = f"{what}, but nothing that the repository imports needs it: {redact(failure.error)}"
        else:
            return None
        return Row(Result("skip", f"warning: {detail}", name=name))

    @cached_property
    def _needed(self) -> set[str]:
        """What the repository imports, and all that those require."""
        found = [*self._used]
        for name in found:
            own = (
                self.installed.distributions[name].requirements
                if name in self.installed.distributions
                else ()
            )
            found += set(map(pip_name, own)).difference(found)
        return set(found)

    def _absent_module(self, failure: ProbeFailure) -> str | None:
        found = re.search(r"No module named '(\w+)'", failure.error)
        return found[1] if found and not self.installed.owners(found[1]) else None

    @cached_property
    def _used(self) -> set[str]:
        return {owner for statement in self._statements for owner in self._owners(statement)}

    def _failed(self, row: str, what: str, failure: ProbeFailure, culprits: list[str], fix: str = "") -> Row:
        """`fix` is for where no command helps."""
        error = redact(failure.error)
        if library := missing_library(error) or missing_program(error):
            fix = f"No wheel brings {library}. Add the conda package that has it, with --add NAME."
            hint = library_hint(library) or adding(("pip", one) for one in known_package(row).library_wheels)
            return Row(Result("fail", f"{what}: {error}", name=row, fix=fix, hint=hint))
        absent = self._absent_module(failure)
        if absent and (empty := self.installed.version(pip_name(absent))) and not option_for_module(absent):
            what += f", as it needs {absent}. {pip_name(absent)} {empty} is installed, but has no such module"
        elif absent:
            what += f", as it needs {absent}, which is not installed"
            copies = (own_copy(absent, own) for own in self._repositories)
            if option := next(filter(None, copies), None) or option_for_module(absent):
                return Row(Result("fail", f"{what}: {error}", name=row, hint=adding([option])))
            what += " (--pip adds a package)"
        hint = HOLD_BACK if culprits else None
        result = Result("fail", f"{what}: {error}", name=row, fix=fix, hint=hint)
        shims = frozenset(filter(None, [shim_for(error)]))
        return Row(result, dict.fromkeys(culprits, error), self._in_traceback(failure), shims)

    @cached_property
    def _listed(self) -> set[str]:
        names = (*self.requested.packages, self.state.framework, *load_catalog().tied, "torch-geometric")
        return {load_catalog().project(name) for name in names} | set(map(pypi_name, names))

    @cached_property
    def _repositories(self) -> list[Scripts]:
        python = self.installed.installation.python_version
        return [
            Scripts(Path(folder), python, self.installed.module_version)
            for folder in self.requested.import_folders
        ]

    @cached_property
    def _statements(self) -> list[Statement]:
        return [
            one
            for own in self._repositories
            for one in third_party_imports(own.folder, own.side_scripts(), own.versions)
        ]

    @cached_property
    def _attributes(self) -> dict[str, Statement]:
        return {str(one): one for own in self._repositories for one in attributes_at_start(own)}

    @cached_property
    def _is_all_static(self) -> bool:
        """Then only import statements load its files. Anyone may import any file of an installed package."""
        return not self.requested.local and not any(own.graph.loads_by_name() for own in self._repositories)

    @cached_property
    def _reached(self) -> set[str]:
        return self._reached_from(only_main=False)

    @cached_property
    def _reached_from_main(self) -> set[str]:
        return self._reached_from(only_main=True)

    def _reached_from(self, *, only_main: bool) -> set[str]:
        """The statements outside dead code, which often imports what has since been removed."""
        found = (
            one
            for own in self._repositories
            for one in third_party_imports(own.folder, own.unreached(only_main=only_main), own.versions)
        )
        return {*self._attributes, *(str(one) for one in found if not one.is_optional)}

    def _repository_imports(self) -> tuple[dict[str, list[Statement]], list[Row]]:
        """The statements whose package is installed, by that package's module; and a note on the others."""
        groups: dict[str, list[Statement]] = {}
        absent: dict[str, str] = {}
        for statement in self._statements:
            top = statement.module.partition(".")[0]
            if self._owners(statement):
                groups.setdefault(top, []).append(statement)
            elif top not in absent or not statement.is_optional:
                absent[top] = f"{top} (optional)" if statement.is_optional else f"{top} ({statement.place})"
        for statement in self._attributes.values():
            groups.get(statement.module.partition(".")[0], []).append(statement)
        names = join_truncated(sorted(absent.values(), key=lambda text: text.endswith("(optional)")), 12)
        detail = f"note: the repository imports {names}, which the file does not list. Add one with --pip."
        return groups, [Row(Result("skip", detail, name="unlisted-imports"))] if absent else []

    def _owners(self, statement: Statement) -> list[str]:
        return self.installed.owners(".".join([statement.module, *statement.names[:1]]))

    def _is_listed(self, statement: Statement) -> bool:
        return any(one in self._listed or known_package(one).same_files for one in self._owners(statement))

    def _is_there(self, statement: Statement) -> bool:
        """Only Python can tell for a namespace, an alias, or a module that later Pythons no longer have."""
        top = statement.package
        if not statement.is_own and self._owners(statement):
            return True
        if top not in self._found:
            failure = self.prober.run([(top, [])])[0]
            absent = failure and re.search(r"No module named '([\w.]+)'", failure.error)
            self._found[top] = not (absent and f"{top}.".startswith(f"{absent[1]}."))
        return self._found[top]

    def _imports(self, top: str, statements: list[Statement]) -> Row:
        statements, row = sorted(statements, key=lambda one: one.is_optional), f"imports-{top}"
        outcomes = self.prober.run([(one.module, list(one.names)) for one in statements])
        failures = [(one, failure) for one, failure in zip(statements, outcomes, strict=False) if failure]
        # A real failure wins over one that only needs something that is not here.
        for statement, failure in sorted(failures, key=lambda pair: bool(self._skipped(row, pair[1]))):
            if self._is_listed(statement) and not statement.is_optional:
                culprits = [name for name in self._owners(statement) if name not in self._stack]
                # The author lacked that module too, unless the file lists it.
                is_dead = not culprits or self._is_all_static or self._absent_module(failure)
                if self._failed_for_its_author(statement, failure):
                    if str(statement) not in self._reached_from_main:
                        continue
                elif is_dead and str(statement) not in self._reached:
                    continue
                what = f"{statement.place} (under `check_imports` in the recipe): `{statement}` fails"
                fix = f"Change that line, or choose another release with --{self.state.framework}."
                return self._skipped(row, failure) or self._failed(row, what, failure, culprits, fix)
        for statement, failure in failures:
            kind, why = "note", "the main scripts do not need that"
            if not statement.is_optional and self._is_listed(statement):
                kind, why = "warning", "no import statement of the main scripts leads to that file"
            elif not statement.is_optional:
                why = "the file does not list that package"
            detail = f"{kind}: {statement.place}: `{statement}{EXCUSED}{why}: {redact(failure.error)}"
            return Row(Result("skip", detail, name=row))
        number = sum(not one.is_attribute for one in statements)
        count = "1 import statement" if number == 1 else f"{number} import statements"
        return Row(Result("pass", f"the repository's {count}", name=row))

    @cached_property
    def _sequences(self) -> list[import_order.ImportSequence]:
        return import_order.sequences(self._repositories, lambda one: bool(self._owners(one)))

    def _in_order(self) -> Row:
        row = import_order.ROW
        for sequence in self._sequences:
            if found := sequence.failure(self.prober):
                culprits = [name for name in self._owners(found.statement) if name not in self._stack]
                if (failure := found.failure).is_timeout:
                    return Row(Result("skip", f"warning: {sequence.script}: {failure.error}", name=row))
                return self._skipped(row, failure) or self._failed(row, str(found), failure, culprits)
        detail = (
            f"no package of {join_truncated(str(one.script) for one in self._sequences)} breaks a later one"
        )
        return Row(Result("pass", detail, name=row))

    def _failed_for_its_author(self, statement: Statement, failure: ProbeFailure) -> bool:
        """The very release that the repository pins lacks the name."""
        lacked = (f"cannot import name '{name}'" for name in statement.names)
        lacks = any(one in failure.error for one in (*lacked, f"No module named '{statement.module}'"))
        return lacks and any(
            own.pins(name, self.installed.version(name) or "")
            for own in self._repositories
            for name in self._owners(statement)
        )

    @property
    def _stack(self) -> set[str]:
        return {self.state.framework, *load_catalog().companions()}

    def _command(self, command: str) -> Row:
        row, shown = f"checks-{self.requested.commands.index(command) + 1}", redact(" ".join(command.split()))
        if not (project := Path(self.state.project)).is_dir():
            return Row(Result("skip", f"`{shown}` runs in {project}, which is not here", name=row))
        ending, output = self.prober.command([script_shell(), "-c", command], project)
        if not ending:
            return Row(Result("pass", f"`{shown}`", name=row))
        failure = ProbeFailure(with_last_line(ending, output), re.findall(r'File "([^"]*)"', output))
        return self._failed(row, f"`{shown}`", failure, self._blamed(failure))

    def _in_traceback(self, failure: ProbeFailure) -> tuple[str, ...]:
        modules = re.findall(r"/site-packages/([\w/]+)", "\n".join(failure.files))
        return tuple(name for module in modules for name in self.installed.owners(module.replace("/", ".")))

    def _blamed(self, failure: ProbeFailure) -> list[str]:
        """For an error in the user's own code: the requested package that seems to have changed."""
        if not CHANGED_API.search(failure.error):
            return []
        return [name for name in self._involved(failure) if name in self._listed - self._stack][:1]

    def _involved(self, failure: ProbeFailure) -> list[str]:
        modules = modules_named_in(failure.error)
        return [
            *self._in_traceback(failure),
            *(name for one in modules for name in self.installed.owners(one)),
        ]


def _without_bystander(row: Row, rows: list[Row]) -> Row:
    """A package that fails only because another one does is not held back."""
    for name, error in row.culprits.items():
        causes = (one for one in rows if one.result.name in row.through and name not in one.through)
        if cause := next((one for one in causes if error in one.culprits.values()), None):
            return replace(row, culprits=cause.culprits)
    return row
