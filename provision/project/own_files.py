"""What pyproject.toml and its like add to a recipe's request."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from provision.catalog import load_catalog
from provision.catalog.known_packages import known_package
from provision.core import BadInput, Version, join_truncated, pip_name
from provision.environment.packages import allows
from provision.host.target import own_platform
from provision.lockfile.model import Lock, Package
from provision.plan.candidates import Request
from provision.project.own_request import OwnRequest, StackPreference
from provision.recipe.model import Recipe
from provision.sources.local import OwnRequirements
from provision.sources.lock_files import lock_beside, locked_versions, preferred_python


@dataclass(frozen=True)
class OwnFiles:
    folder: Path
    # For one platform.
    recipe: Recipe

    @cached_property
    def requirements(self) -> OwnRequirements:
        return OwnRequirements.of(self.folder, self.recipe)

    @cached_property
    def _stack_names(self) -> set[str]:
        catalog = load_catalog()
        own = (
            (*catalog.frameworks[one].planned_names, *catalog.companions(one))
            for one in self.recipe.frameworks
        )
        return {name for names in own for name in names}

    @cached_property
    def specs(self) -> list[str]:
        """Without the stack."""
        self.requirements.require_folders(self.folder)
        return [spec for spec in self.requirements.specs if pip_name(spec) not in self._stack_names]

    def inputs(self) -> dict[str, Any]:
        """Empty where a folder is missing, as a submodule may be in CI."""
        try:
            found = self.requirements
        except BadInput as error:
            if error.code != "local-package-missing":
                raise
            return {}
        declared = (one for one in (*found.listed, *found.unlisted_folders) if not one.is_from_build)
        return {
            "requires": sorted({_without_layout(one.spec) for one in declared}),
            "requires_python": sorted(set(map(_without_layout, found.pythons.values()))),
            "constraints": sorted(set(map(_without_layout, found.constraints))),
        }

    def missing_from(self, lock: Lock) -> list[str]:
        """For a lock that does not record the requirements. Only those that its release could read count."""
        if "requires" in json.loads(lock.inputs) or not self.inputs():
            return []
        versions = lock.versions
        plain = (one.spec for one in self.requirements.listed if one.owner.declared.is_plain and not one.part)
        unmet = [
            spec
            for spec in plain
            if not {";", "@"} & {*spec} and not known_package(name := pip_name(spec)).same_files
            if name not in versions or not allows(spec, versions[name])
        ]
        return [f"The project's own files now ask for {join_truncated(unmet)}."] if unmet else []

    def locked(self, python: Version) -> list[Package]:
        """By the lock of another tool."""
        files = filter(None, (lock_beside(one.path) for one in self.requirements.owners))
        platform = self.recipe.target.platform or own_platform()
        return [package for file in files for package in locked_versions(file, platform, python)]

    def narrowing(self, request: Request, *, follow_lock: bool) -> OwnRequest:
        found = self.requirements
        python = next(filter(None, (preferred_python(one.path) for one in found.owners)), None)
        locked = self.locked(self.recipe.python or python or load_catalog().pythons[0]) if follow_lock else []
        version = next((one.version for one in locked if one.name == self.recipe.framework), None)
        return OwnRequest.of(
            request,
            stack_lines=tuple(one.line for one in found.listed if pip_name(one.spec) in self._stack_names),
            python_ranges=found.pythons,
            preference=StackPreference(version, python),
        )

    def require_stack(self, request: Request) -> None:
        assert isinstance(request, OwnRequest)
        request.require_possible()


def _without_layout(spec: str) -> str:
    """Spaces and the kind of quotes are a formatter's choice."""
    start, semicolon, marker = spec.replace("'", '"').partition(";")
    return "".join(start.split()) + semicolon + " ".join(marker.split())
