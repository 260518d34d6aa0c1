"""Narrows the planner's choice by the project's own files, and orders it by the versions to follow."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from provision.catalog import Build
from provision.core import BadInput, Remedy, Version, pip_name, retry_with
from provision.core.documents import Node
from provision.host.target import marker_environment
from provision.plan.candidates import Option, Request
from provision.plan.compatibility import Conflict, machine_code

# No release of Python has this many patches.
_LAST_PATCH = 40


@dataclass(frozen=True)
class StackPreference:
    """What to take where the recipe leaves a choice."""

    version: str | None = None
    python: Version | None = None
    build_key: str | None = None


@dataclass(frozen=True)
class OwnRequest(Request):
    # The project's requirements on the framework and its companions, and each file's on Python.
    stack_lines: tuple[Node, ...] = ()
    python_ranges: Mapping[Path, str] = field(default_factory=dict)
    preference: StackPreference = StackPreference()

    @classmethod
    def of(cls, request: Request, **more: Any) -> "OwnRequest":
        return cls(**_fields_of(request), **more)

    @property
    def companions(self) -> list[str]:
        needed = {*super().companions, *(pip_name(line.text()) for line in self.stack_lines)}
        return [name for name in self.catalog.companions(self.recipe.framework) if name in needed]

    def pythons(self, build: Build) -> Iterator[Version]:
        narrowed = (_within(python, tuple(self.python_ranges.values())) for python in super().pythons(build))
        fitting = (python for python in narrowed if python and not any(self._unmet(build, python)))
        # One that must stay below a patch release comes last.
        return iter(sorted(fitting, key=lambda python: len(python.parts)))

    def conflicts(self, build: Build) -> Iterator[Conflict]:
        if any(super().pythons(build)) and not any(self.pythons(build)):
            yield Conflict(f"{build} is not what the project's own files ask for.", self._demands())
        else:
            yield from super().conflicts(build)

    def options(self) -> list[Option]:
        wish, options = self.preference, super().options()
        if wish == StackPreference():
            return options

        def distance(option: Option) -> tuple[bool | int, ...]:
            build, gpus = option.build, self.recipe.target.gpus
            return (
                bool(build.cuda) and not all(machine_code(build, gpu) for gpu in gpus),
                option.compiles,
                build.key != wish.build_key,
                str(build.version) != wish.version,
                str(build.version.series) != (wish.version or "").rpartition(".")[0],
            )

        # The planner's order of builds stays; within one build, the preferred Python comes first.
        order = {key: place for place, key in enumerate(dict.fromkeys(one.build.key for one in options))}
        return sorted(
            options, key=lambda one: (distance(one), order[one.build.key], one.python.series != wish.python)
        )

    def require_possible(self) -> None:
        """Raises where only the project's own files rule out every stack."""
        if not (self.stack_lines or self.python_ranges) or self.fitting_builds():
            return
        if not (builds := Request(**_fields_of(self)).fitting_builds()):
            return
        recipe, framework = self.recipe, self.recipe.framework
        keys = [
            key
            for key in ("python", framework, "cuda", "source")
            if key and recipe.choice(key) not in (None, "auto")
        ]
        newest, oldest = max(one.version for one in builds), min(one.version for one in builds)
        evidence = [
            *self._demands(),
            *(f"The recipe or a flag says {key}: {_word(recipe.choice(key))}." for key in keys),
        ]
        if framework:
            evidence.append(
                f"Otherwise {framework} {oldest}{f' to {newest}' if newest != oldest else ''} would fit."
            )
        fix = Remedy(
            "Loosen that requirement in the project's file, then run the command again. "
            "If the project is someone else's, try `--from . --upgrade` first."
        )
        for key in keys:
            is_known = key != "cuda" or (recipe.target.gpus and recipe.cuda != "cpu")
            if is_known and self.with_choices(**{key: "auto" if key == "cuda" else None}).fitting_builds():
                fix = Remedy("Change the project's file, or let it decide:", retry_with(**{key: "auto"}))
                break
        summary = "No stack fits both the project's own requirements and the rest of the request."
        raise BadInput(summary, evidence, code="no-stack-fits", fix=fix)

    def _demands(self) -> tuple[str, ...]:
        return (
            *(f"{line.origin}, line {line.line}: {line.text()}" for line in self.stack_lines),
            *(f"{file} asks for Python {versions}." for file, versions in self.python_ranges.items()),
        )

    def _unmet(self, build: Build, python: Version) -> Iterator[Node]:
        versions = {**build.companions, build.framework: str(build.version)}
        for line in self.stack_lines:
            wanted = _requirement(line.text())
            version = versions.get(self.catalog.project(pip_name(wanted.name)))
            applies = not wanted.marker or wanted.marker.evaluate(marker_environment(build.platform, python))
            if version and applies and not wanted.specifier.contains(version):
                yield line


def _fields_of(request: Request) -> dict[str, Any]:
    return {one.name: getattr(request, one.name) for one in fields(Request)}


def _word(choice: object) -> object:
    return getattr(choice, "value", choice)


@cache
def _requirement(spec: str) -> Requirement:
    """torch==2.1.0+cu118 is met by the planner's choice of variant."""
    parsed = Requirement(spec)
    parsed.specifier = SpecifierSet(",".join(str(one).partition("+")[0] for one in parsed.specifier))
    return parsed


@cache
def _within(python: Version, ranges: tuple[str, ...]) -> Version | None:
    """That Python if the ranges allow its newest release, else the last patch that they allow."""
    patches = python.parts[2:] or range(_LAST_PATCH, -1, -1)
    allowed = (one for one in patches if all(_allows(text, f"{python.series}.{one}") for text in ranges))
    if (patch := next(allowed, None)) is None:
        return None
    return python if patch == patches[0] else Version.parse(f"{python.series}.{patch}")


def _allows(versions: str, python: str) -> bool:
    return any(SpecifierSet(choice).contains(python) for choice in versions.split("||"))
