"""Turns a failed probe into a row: whether it counts, who is to blame, and what to type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from provision.catalog import load_catalog, pypi_name
from provision.catalog.known_packages import known_package
from provision.catalog.modules import option_for_module
from provision.catalog.shims import shim_for
from provision.check.missing import (
    adding,
    library_hint,
    missing_library,
    missing_nltk_data,
    missing_program,
    nltk_hint,
)
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure
from provision.check.requested import CHANGED_API, HOLD_BACK, Requested, Row, modules_named_in
from provision.check.script_imports import own_copy
from provision.core import pip_name, redact
from provision.environment.state import State
from provision.smoke.standalone.results import Result
from provision.sources.scripts import Scripts


@dataclass(frozen=True)
class Failures:
    requested: Requested
    state: State
    installed: InstalledModules
    repositories: Sequence[Scripts]
    has_gpu: bool

    def skipped(self, row: str, failure: ProbeFailure) -> Row | None:
        error = redact(failure.error)
        if not self.has_gpu and failure.needs_a_gpu:
            return Row(Result("skip", f"it needs a GPU: {error}", name=row))
        if failure.needs_the_network:
            detail = f"warning: {row} downloads something as it loads, so run it once with a network: {error}"
            return Row(Result("skip", detail, name=row))
        if (resource := missing_nltk_data(error)) and (hint := nltk_hint([resource])).command == "run":
            detail = f"warning: {row} needs NLTK's {resource}. {replace(hint, advice='To download that:')}"
            return Row(Result("skip", detail, name=row))
        if failure.needs_a_display:
            is_opencv = any("/cv2/" in file for file in failure.files)
            instead = "; opencv-python-headless does not" if is_opencv else ""
            return Row(Result("skip", f"it needs a display and its libraries{instead}: {error}", name=row))
        return None

    def failed(self, row: str, what: str, failure: ProbeFailure, culprits: list[str], fix: str = "") -> Row:
        """`fix` is for where no command helps."""
        error = redact(failure.error)
        if library := missing_library(error) or missing_program(error):
            fix = f"No wheel brings {library}. Add the conda package that has it, with --add NAME."
            hint = library_hint(library) or adding(("pip", one) for one in known_package(row).library_wheels)
            return Row(Result("fail", f"{what}: {error}", name=row, fix=fix, hint=hint))
        if resource := missing_nltk_data(error):
            detail = f"{what}, as it needs NLTK's {resource}, which is not installed."
            return Row(Result("fail", detail, name=row, hint=nltk_hint([resource])))
        absent = self.absent_module(failure)
        if absent and (empty := self.installed.version(pip_name(absent))) and not option_for_module(absent):
            what += f", as it needs {absent}. {pip_name(absent)} {empty} is installed, but has no such module"
        elif absent:
            what += f", as it needs {absent}, which is not installed"
            copies = (own_copy(absent, own) for own in self.repositories)
            if option := next(filter(None, copies), None) or option_for_module(absent):
                return Row(Result("fail", f"{what}: {error}", name=row, hint=adding([option])))
            what += " (--pip adds a package)"
        hint = HOLD_BACK if culprits else None
        result = Result("fail", f"{what}: {error}", name=row, fix=fix, hint=hint)
        shims = frozenset(filter(None, [shim_for(error)]))
        return Row(result, dict.fromkeys(culprits, error), self._in_traceback(failure), shims)

    def absent_module(self, failure: ProbeFailure) -> str | None:
        found = re.search(r"No module named '(\w+)'", failure.error)
        return found[1] if found and not self.installed.owners(found[1]) else None

    def blamed(self, failure: ProbeFailure) -> list[str]:
        """For an error in the user's own code: the requested package that seems to have changed."""
        if not CHANGED_API.search(failure.error):
            return []
        return [name for name in self.involved(failure) if name in self.listed - self.stack][:1]

    def involved(self, failure: ProbeFailure) -> list[str]:
        modules = modules_named_in(failure.error)
        return [
            *self._in_traceback(failure),
            *(name for one in modules for name in self.installed.owners(one)),
        ]

    def _in_traceback(self, failure: ProbeFailure) -> tuple[str, ...]:
        modules = re.findall(r"/site-packages/([\w/]+)", "\n".join(failure.files))
        return tuple(name for module in modules for name in self.installed.owners(module.replace("/", ".")))

    @cached_property
    def listed(self) -> set[str]:
        names = (*self.requested.packages, self.state.framework, *load_catalog().tied, "torch-geometric")
        return {load_catalog().project(name) for name in names} | set(map(pypi_name, names))

    @property
    def stack(self) -> set[str]:
        return {self.state.framework, *load_catalog().companions()}
