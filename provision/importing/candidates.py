"""How close each build is to the one that a file's author had."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from provision.catalog import Build, Source
from provision.catalog.import_rules import import_rules
from provision.core import Version
from provision.environment.packages import release
from provision.importing.intent import Intent
from provision.importing.listing import Entry, newest_python
from provision.plan.candidates import Request, newest_first
from provision.plan.compatibility import machine_code, target_conflicts


class _Distance(NamedTuple):
    """How far a build is from the author's. Earlier fields matter more, and smaller is closer."""

    missing_kernels: bool
    other_series: bool
    is_downgrade: bool
    other_builder: bool
    series_apart: int
    other_python: bool
    other_patch: bool
    not_what_pip_took: bool
    must_compile: bool
    cuda_apart: int
    source_rank: int
    age: list[int]


@dataclass(frozen=True)
class Candidates:
    # Its recipe holds the target, the companions and the flags.
    request: Request
    intent: Intent
    # The recipe's keys that flags set, and that nothing may move.
    flagged: Collection[str]
    entries: list[Entry]
    # Where the author's framework came from, if the file says.
    origin: Source | None
    build_pins: Collection[Entry] = ()

    @cached_property
    def builds(self) -> list[Build]:
        """With the file's versions named, so that one newer than the catalog is among them."""
        intent = self.intent
        cuda = "cpu" if intent.on_cpu else intent.pinned_cuda or "auto"
        return self.request.with_choices(cuda=cuda, **{intent.framework: intent.version.pinned}).builds()

    @cached_property
    def matching(self) -> list[Build]:
        """The builds that the file describes, wherever they run."""
        intent = self.intent
        return [one for one in self.builds if intent.version.allows(one.version) and intent.allows_cuda(one)]

    def runs(self, build: Build) -> bool:
        return not any(target_conflicts(build, self.request.recipe.target, self.request.catalog))

    def among_wheels(self) -> "Candidates":
        sources = [source for source in self.request.sources if source != Source.CONDA_FORGE]
        return replace(self, request=replace(self.request, sources=sources))

    def as_written(self) -> Build | None:
        return min(filter(self._fits, self.matching), key=self.preference, default=None)

    def closest_in_series(self) -> Build | None:
        """The same series for the same major CUDA. It only replaces a stack that would have run."""
        if self.matching and not any(map(self.runs, self.matching)):
            return None
        related = filter(self._is_in_series, self.builds)
        return min(filter(self._fits, related), key=self._distance, default=None)

    def nearest(self) -> Build | None:
        known = (build for build in self.builds if build.basis != "assumed" or build in self.matching)
        return min(filter(self._is_usable, known), key=self._distance, default=None)

    def python(self, build: Build) -> Version:
        if allowed := self._pythons(build):
            settled = [python for python in allowed if not self._is_too_new(python, build)] or allowed
            return next(filter(self.suits_pins, settled), min(settled))
        wanted, others = self.intent.python.pinned, sorted(self.request.pythons(build))
        return others[-1] if wanted and wanted > others[-1] else others[0]

    @cached_property
    def oldest_pin(self) -> tuple[Version, Entry] | None:
        """The pin that limits Python most, with the newest Python that it has a wheel for."""
        entries = (*self.entries, *self.build_pins)
        limits = ((python, entry) for entry in entries if (python := newest_python(entry)))
        return min(limits, key=lambda limit: limit[0], default=None)

    def suits_pins(self, python: Version) -> bool:
        return not self.oldest_pin or python.series <= self.oldest_pin[0]

    def breaks_own_range(self, versions: Mapping[str, str | None]) -> bool:
        """Whether the project's own file, which cannot be loosened, rules out one of these releases."""
        own = ((one, release(versions.get(one.project) or "")) for one in self.entries if one.is_followed)
        return any(version and not entry.bound.allows(version) for entry, version in own)

    def preference(self, build: Build) -> tuple[Any, ...]:
        return (
            self.breaks_own_range(build.companions),
            self._is_missing_kernels(build),
            self._must_compile(build),
            self._package_cost(build),
            not any(map(self.suits_pins, self._pythons(build))),
            self._has_other_builder(build),
            self._age(build),
            list(Source).index(build.source),
            newest_first(build.cuda),
        )

    @property
    def day(self) -> date | None:
        """The day by which to choose the framework, where neither the file nor a flag names its version."""
        is_open = not self.intent.version.pinned and self.intent.framework not in self.flagged
        return self.request.recipe.cutoff if is_open else None

    def _age(self, build: Build) -> tuple[bool, list[int]]:
        """The newest release of the file's time, then the oldest after it."""
        is_later = bool(self.day and (build.released or date.max) > self.day)
        return is_later, list(build.version.parts) if is_later else newest_first(build.version)

    def _distance(self, build: Build) -> _Distance:
        intent, cuda = self.intent, self.intent.pinned_cuda
        version = intent.version.pinned or self._newest_allowed or build.version
        series = sorted({version.series, *self._series})
        steps = series.index(build.version.series) - series.index(version.series)
        return _Distance(
            missing_kernels=self._is_missing_kernels(build),
            other_series=not intent.version.touches(build.version),
            is_downgrade=bool(intent.version.pinned) and steps < 0,
            other_builder=self._has_other_builder(build),
            series_apart=abs(steps),
            other_python=not self._pythons(build),
            other_patch=not intent.version.allows(build.version),
            not_what_pip_took=not self._is_what_pip_took(build),
            must_compile=self._must_compile(build),
            cuda_apart=abs(_number(build.cuda) - _number(cuda)) if cuda and build.cuda else 0,
            source_rank=list(Source).index(build.source),
            age=newest_first(build.version),
        )

    @cached_property
    def _series(self) -> set[Version]:
        return {build.version.series for build in self.builds}

    @cached_property
    def _newest_allowed(self) -> Version | None:
        """What the author had, where the file has no pin: the newest of its time."""
        own = [build for build in self.matching if not self._has_other_builder(build)] or self.matching
        return min(own, key=self._age).version if own else None

    def _is_usable(self, build: Build) -> bool:
        intent = self.intent
        return (
            (build.cuda is None) == intent.on_cpu
            and ("cuda" not in self.flagged or intent.allows_cuda(build))
            and (intent.framework not in self.flagged or intent.version.allows(build.version))
            and self.request.has_allowed_source(build)
            and not any(self.request.conflicts(build))
        )

    def _fits(self, build: Build) -> bool:
        return self._is_usable(build) and bool(self._pythons(build))

    def _pythons(self, build: Build) -> list[Version]:
        return [python for python in self.request.pythons(build) if self.intent.python.touches(python)]

    def _is_too_new(self, python: Version, build: Build) -> bool:
        """Packages as old as the framework mostly had no wheels yet for its newest Python."""
        stack = (build.framework, *self.request.catalog.companions())
        others = (entry for entry in self.entries if entry.project not in stack)
        python_is_open = bool(self.intent.version.pinned) and not self.intent.python
        return python_is_open and python == build.pythons.last and any(entry.bound.pinned for entry in others)

    def _is_in_series(self, build: Build) -> bool:
        intent, cuda = self.intent, self.intent.pinned_cuda
        same_major = bool(build.cuda and cuda and build.cuda.major == cuda.major)
        return intent.version.touches(build.version) and (
            same_major or intent.allows_cuda(build) or self._is_what_pip_took(build)
        )

    def _is_what_pip_took(self, build: Build) -> bool:
        """A release that has no variant for the toolkit beside it came from PyPI, with its own CUDA."""
        from_pypi = self.origin == Source.PYPI == build.source
        return from_pypi and not self.matching and self.intent.version.pinned == build.version

    @cached_property
    def _with_extensions(self) -> Request | None:
        wanted = any(entry.project in self.request.catalog.pyg_extensions for entry in self.entries)
        return self.request.with_choices(features=frozenset({"pyg-ext"})) if wanted else None

    def _must_compile(self, build: Build) -> bool:
        return bool(self._with_extensions and not any(self._with_extensions.pythons(build)))

    @cached_property
    def _with_packages(self) -> Request:
        specs = (entry.spec for entry in self.entries if entry.manager == "pip" and not entry.address)
        # These are taken from conda's list as wheels.
        in_conda = (entry.project for entry in self.entries if entry.manager == "conda")
        moved = (name for name in in_conda if name in import_rules().need_framework)
        return self.request.with_choices(pip=(*specs, *moved))

    def _package_cost(self, build: Build) -> tuple[int, int]:
        """How many of the file's packages have no route on this build, and how many may be compiled."""
        request = self._with_packages
        routers = (request.router(build, python) for python in self._pythons(build))
        routes = ([router.route(one) for one in request.wanted] for router in routers)
        costs = (
            (own.count(None), sum(one.kind == "source" or one.is_guess for one in own if one))
            for own in routes
        )
        return min(costs, default=(0, 0))

    def _is_missing_kernels(self, build: Build) -> bool:
        gpus = self.request.recipe.target.gpus
        return bool(build.cuda) and not all(machine_code(build, gpu) for gpu in gpus)

    def _has_other_builder(self, build: Build) -> bool:
        """conda-forge compiles its own, while PyTorch's channel and its wheels are the same builds."""
        return (build.source == Source.CONDA_FORGE) != (self.origin == Source.CONDA_FORGE)


def _number(cuda: Version) -> int:
    return cuda.major * 100 + cuda.minor
