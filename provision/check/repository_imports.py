"""Tries the import statements of a repository, without running its own code."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from provision.catalog.known_packages import known_package
from provision.check import import_order
from provision.check.asserted_versions import asserted_version_rows
from provision.check.downloads import hub_models_row, nltk_data_row
from provision.check.failures import Failures
from provision.check.large_files import large_files_row
from provision.check.missing import blaming_installed
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure, Prober
from provision.check.removed_names import removed_rows
from provision.check.requested import EXCUSED, Row
from provision.check.script_imports import script_row
from provision.check.syntax import syntax_row
from provision.check.unset_variables import unset_variables_row
from provision.core import join_truncated, redact
from provision.smoke.standalone.results import Result
from provision.sources.attributes import attributes_at_start
from provision.sources.repository import Statement, third_party_imports
from provision.sources.scripts import Scripts


@dataclass(frozen=True)
class RepositoryImports:
    repositories: Sequence[Scripts]
    installed: InstalledModules
    prober: Prober
    failures: Failures
    _found: dict[str, bool] = field(default_factory=dict, init=False)

    def jobs(self, only: Collection[str]) -> list[Callable[[], Row]]:
        """Each starts a process, so they can run side by side."""
        jobs: list[Callable[[], Row]] = [
            partial(self._imports, top, statements)
            for top, statements in self._grouped[0].items()
            if not only or f"imports-{top}" in only
        ]
        if (not only or import_order.ROW in only) and self._sequences:
            jobs.append(self._in_order)
        return jobs

    def source_rows(self) -> list[Row]:
        """Those that come from reading the code."""
        return [*self._grouped[1], *(row for own in self.repositories for row in self._source_rows(own))]

    def _source_rows(self, scripts: Scripts) -> Iterator[Row]:
        version_of = self.installed.version
        if row := script_row(scripts, self._is_there):
            yield blaming_installed(row, version_of)
        yield from removed_rows(scripts, version_of, self.prober)
        yield from asserted_version_rows(scripts, version_of)
        rows = (
            unset_variables_row(scripts, self.prober.variables),
            large_files_row(scripts, version_of),
            hub_models_row(scripts),
            nltk_data_row(scripts, self.prober),
            syntax_row(scripts, self.prober),
        )
        yield from filter(None, rows)

    @cached_property
    def used(self) -> set[str]:
        return {owner for statement in self._statements for owner in self._owners(statement)}

    @cached_property
    def _statements(self) -> list[Statement]:
        return [
            one
            for own in self.repositories
            for one in third_party_imports(own.folder, own.side_scripts(), own.versions)
        ]

    @cached_property
    def _attributes(self) -> dict[str, Statement]:
        return {str(one): one for own in self.repositories for one in attributes_at_start(own)}

    @cached_property
    def _is_all_static(self) -> bool:
        """Then only import statements load its files. Anyone may import any file of an installed package."""
        return not self.failures.requested.local and not any(
            own.graph.loads_by_name() for own in self.repositories
        )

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
            for own in self.repositories
            for one in third_party_imports(own.folder, own.unreached(only_main=only_main), own.versions)
        )
        return {*self._attributes, *(str(one) for one in found if not one.is_optional)}

    @cached_property
    def _grouped(self) -> tuple[dict[str, list[Statement]], list[Row]]:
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
        return any(
            one in self.failures.listed or known_package(one).same_files for one in self._owners(statement)
        )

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
        for statement, failure in sorted(
            failures, key=lambda pair: bool(self.failures.skipped(row, pair[1]))
        ):
            if self._is_listed(statement) and not statement.is_optional:
                culprits = [name for name in self._owners(statement) if name not in self.failures.stack]
                # The author lacked that module too, unless the file lists it.
                is_dead = not culprits or self._is_all_static or self.failures.absent_module(failure)
                if self._failed_for_its_author(statement, failure):
                    if str(statement) not in self._reached_from_main:
                        continue
                elif is_dead and str(statement) not in self._reached:
                    continue
                what = f"{statement.place} (under `check_imports` in the recipe): `{statement}` fails"
                fix = f"Change that line, or choose another release with --{self.failures.state.framework}."
                return self.failures.skipped(row, failure) or self.failures.failed(
                    row, what, failure, culprits, fix
                )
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
        return import_order.sequences(self.repositories, lambda one: bool(self._owners(one)))

    def _in_order(self) -> Row:
        row = import_order.ROW
        for sequence in self._sequences:
            if found := sequence.failure(self.prober):
                culprits = [name for name in self._owners(found.statement) if name not in self.failures.stack]
                if (failure := found.failure).is_timeout:
                    return Row(Result("skip", f"warning: {sequence.script}: {failure.error}", name=row))
                return self.failures.skipped(row, failure) or self.failures.failed(
                    row, str(found), failure, culprits
                )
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
            for own in self.repositories
            for name in self._owners(statement)
        )
