"""The builds that a recipe allows, best first."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from provision.catalog import Build, Catalog, Source, Span, load_catalog, wheel_indexes
from provision.core import Version, pip_name
from provision.core.specs import pip_address
from provision.host.target import COMMON_GLIBC, Target, marker_environment
from provision.plan.compatibility import (
    Conflict,
    driver_support,
    machine_code,
    runs_from_ptx,
    target_conflicts,
)
from provision.plan.pyg import PygChoice, pyg_choices, wheels_glibc
from provision.plan.routes import Learned, Route, Router, Wanted
from provision.recipe.model import Recipe
from provision.smoke.standalone.archs import DriverSupport


@dataclass(frozen=True)
class Option:
    """A build and a Python on which every package has a route."""

    build: Build
    python: Version
    routes: tuple[Route, ...] = ()

    @property
    def compiles(self) -> int:
        """How many packages it compiles that another stack might have prebuilt."""
        return sum(route.kind == "source" and bool(route.wanted.row.builds) for route in self.routes)

    @property
    def cost(self) -> tuple[int, bool, int]:
        lag = sum(route.lag for route in self.routes if route.wanted.is_requested)
        return self.compiles, any(route.kind == "conda-forge" for route in self.routes), lag


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    catalog: Catalog
    # The sources that the settings do not turn off.
    sources: Collection[Source] = tuple(Source)
    use_pyg_index: bool = True
    use_vendors: bool = True
    # This machine's, which counts where the target names none.
    own_glibc: Version | None = None
    # What the project's own folders require.
    local_requirements: tuple[str, ...] = ()
    learned: Learned = field(default_factory=Learned)

    def with_choices(self, **choices: Any) -> "Request":
        return replace(self, recipe=self.recipe.with_choices(**choices))

    @property
    def companions(self) -> list[str]:
        return [
            name for name in self.catalog.companions(self.recipe.framework) if name not in self.recipe.without
        ]

    @cached_property
    def target(self) -> Target:
        return self.recipe.target.over(Target(glibc=self.own_glibc))

    @cached_property
    def wanted(self) -> list[Wanted]:
        """The packages that have a say in the choice of stack."""
        specs = (*self.recipe.pip, *self.local_requirements)
        own = [Wanted(spec) for spec in specs if _applies(spec, self.recipe)]
        names = {one.name for one in own}
        implied = [
            Wanted(name, is_requested=False) for name in self.learned.dependencies if name not in names
        ]
        limits = {pip_name(limit): limit for one in own for limit in one.row.limits}
        return [
            replace(one, spec=limits[one.name], asked=one.spec) if one.spec in limits else one
            for one in (*own, *implied)
            if one.row.needs_planning or one.cuda or one.name in self.learned.demands
        ]

    def router(self, build: Build, python: Version) -> Router:
        return Router(build, python, self.target, self.learned, self.use_vendors, self.sources)

    def options(self) -> list[Option]:
        """The best first. Prebuilt packages, at their newest, count for more than a newer framework."""
        options = []
        for build in self.fitting_builds():
            for python in self.pythons(build):
                routes = [self.router(build, python).route(wanted) for wanted in self.wanted]
                if None not in routes:
                    options.append(Option(build, python, tuple(filter(None, routes))))
        if not self.wanted:
            return options
        return sorted(options, key=lambda option: (self._rank(option.build)[0], option.cost))

    def beside(self, build: Build, python: Version) -> Build | None:
        """The newest build of the recipe's second framework that can share this build's CUDA libraries."""
        major = build.cuda and build.cuda.major
        for other in self._second_builds if build.source != Source.CONDA_FORGE or not major else ():
            is_alike = (other.cuda and other.cuda.major) == major and python in other.pythons
            if is_alike and other.beside_torch and build.version in other.beside_torch:
                return other
        return None

    @cached_property
    def _second_builds(self) -> list[Build]:
        second = self.recipe.frameworks[1]
        cuda = "cpu" if self.recipe.cuda == "cpu" else "auto"
        alone = Recipe(features=frozenset({second}), target=self.recipe.target)
        alone = alone.with_choices(cuda=cuda, **{second: self.recipe.choice(second)})
        return Request(alone, self.catalog).fitting_builds()

    def builds(self) -> list[Build]:
        """Every build for the target's platform, before any choice is applied."""
        platform = self.recipe.target.platform or "linux-64"
        if not self.recipe.framework:
            return list(bare_builds(self.catalog, platform))
        kind = (self.recipe.framework, platform)
        known = [build for build in self.catalog.builds if (build.framework, build.platform) == kind]
        return [*known, *self._beyond_catalog(known)] if known else []

    def has_asked_cuda(self, build: Build) -> bool:
        cuda = self.recipe.cuda
        if build.cuda is None:
            return cuda == "cpu"
        if isinstance(cuda, Version) and self.catalog.framework(build.framework).any_minor_cuda:
            return build.cuda.major == cuda.major
        return cuda == "auto" or (isinstance(cuda, Version) and build.cuda.startswith(cuda))

    def has_asked_version(self, build: Build) -> bool:
        asked = self.recipe.framework_version
        return asked is None or build.version.startswith(asked)

    def has_allowed_source(self, build: Build) -> bool:
        return build.source in self.sources and self.recipe.source in (None, build.source)

    def asked_builds(self) -> list[Build]:
        tests = (self.has_asked_cuda, self.has_asked_version, self.has_allowed_source)
        asked = (build for build in self.builds() if all(test(build) for test in tests))
        return sorted(asked, key=self._rank)

    def fitting_builds(self) -> list[Build]:
        return [build for build in self.asked_builds() if next(self.conflicts(build), None) is None]

    def conflicts(self, build: Build) -> Iterator[Conflict]:
        yield from target_conflicts(build, self.recipe.target, self.catalog)
        python = self.recipe.python
        if python and python not in build.pythons:
            summary = f"{build.framework} {build.version} has no build for Python {python}."
            yield Conflict(summary, (f"{build} exists for Python {build.pythons}.",))
        elif not any(self.pythons(build)):
            is_pygs = len(self.recipe.frameworks) < 2 or any(
                self.beside(build, one) for one in self._pythons(build)
            )
            yield self._no_pyg(build) if is_pygs else self._cannot_share(build)
        for name in self.companions:
            if name not in build.companions:
                yield Conflict(f"There is no {name} to go with {build}.", ())

    def pythons(self, build: Build) -> Iterator[Version]:
        is_alone = len(self.recipe.frameworks) < 2
        usable = (python for python in self._pythons(build) if is_alone or self.beside(build, python))
        return (python for python in usable if self.pyg(build, python))

    def _pythons(self, build: Build) -> list[Version]:
        wanted = [self.recipe.python] if self.recipe.python else self.catalog.pythons_on(self.recipe.cutoff)
        return [python for python in wanted if python in build.pythons]

    def _cannot_share(self, build: Build) -> Conflict:
        second = self.recipe.frameworks[1]
        label = f"{self.catalog.frameworks[second].display_name} {self.recipe.choice(second) or ''}".strip()
        sharing = (other for other in self._second_builds if other.beside_torch)
        facts = {
            (other.cuda, other.beside_torch): f"{other}, on Python {other.pythons}, takes the cuDNN of torch "
            f"{other.beside_torch} as a wheel."
            for other in reversed(list(sharing))
        }
        summary = f"{label} cannot share one set of CUDA libraries with {build}."
        return Conflict(
            summary, tuple(reversed(facts.values())) or (f"No build of {label} can do that here.",)
        )

    def pyg(self, build: Build, python: Version) -> list[PygChoice | None]:
        """The ways to install the requested PyG, or [None] if PyG was not requested."""
        if not self.recipe.wants_pyg:
            return [None]
        return list(
            pyg_choices(self.recipe, build, python, self.catalog, self.target, use_index=self.use_pyg_index)
        )

    def _no_pyg(self, build: Build) -> Conflict:
        compiling = self.with_choices(features=self.recipe.features | {"nvcc"})
        if not any(compiling.pythons(build)):
            newest, where = self.catalog.pyg[0], " on this Python" if self.recipe.python else ""
            summary = f"No PyG release works with torch {build.version}{where}."
            return Conflict(summary, (f"PyG {newest.version} is for torch {newest.torch}.",))
        cause = "PyG's index has none for it." if self.use_pyg_index else wheel_indexes()["pyg"].turned_off
        glibc, needed = self.target.glibc, wheels_glibc(build, self.catalog)
        if self.use_pyg_index and glibc and glibc < needed:
            cause = f"PyG's wheels for it need glibc {needed}, and the target has {glibc}."
        facts = (cause, "Compiling them needs --with-nvcc.")
        return Conflict(f"There are no prebuilt PyG extensions for {build}.", facts)

    def _rank(self, build: Build) -> tuple[int, list[int], int, list[int]]:
        target = self.recipe.target
        without_cubin = [gpu for gpu in target.gpus if build.cuda and not machine_code(build, gpu)]
        risk = sum(1 if runs_from_ptx(build, gpu, target, self.catalog) else 2 for gpu in without_cubin)
        if not build.framework and build.cuda:
            # Such packages compile their kernels to PTX at run time, which an older driver cannot read.
            risk += driver_support(build.cuda, target.driver, self.catalog) is not DriverSupport.FULL
        return risk, newest_first(build.version), list(Source).index(build.source), newest_first(build.cuda)

    def _beyond_catalog(self, known: list[Build]) -> Iterator[Build]:
        """A release newer than the catalog is unknown, not forbidden: it is assumed to be like the newest."""
        newest = max((build for build in known if build.cuda), key=lambda build: (build.version, build.cuda))
        assert newest.cuda
        version, cuda = self.recipe.framework_version, self.recipe.cuda
        new_version = version if version and _is_plausibly_newer(version, newest.version) else None
        # A CUDA release that we know, and that this framework skipped, is not unknown.
        newest_cuda = max(build.cuda for build in self.catalog.builds if build.cuda)
        new_cuda = isinstance(cuda, Version) and _is_plausibly_newer(cuda, newest_cuda)
        if not new_version and not new_cuda:
            return
        major = cuda.major if isinstance(cuda, Version) else None if cuda == "cpu" else newest.cuda.major
        same_major = [build for build in known if (build.cuda and build.cuda.major) == major]
        similar = max(
            same_major,
            key=lambda build: (build.cuda == cuda, build.version, build.source == Source.PYPI),
            default=newest,
        )
        assumed = replace(
            newest,
            version=_with_patch(new_version) if new_version else newest.version,
            cuda=None if cuda == "cpu" else cuda.series if isinstance(cuda, Version) else newest.cuda,
            archs=similar.archs,
            wheel=similar.wheel,
            pythons=Span(newest.pythons.first),
            companions=dict.fromkeys(newest.companions),
            basis="assumed",
            released=None,
        )
        sources = {build.source for build in known}
        # PyPI has one variant of each release, unless the CPU's has a name of its own.
        if not new_version or not (assumed.cuda >= newest.cuda if assumed.cuda else assumed.wheel):
            sources.discard(Source.PYPI)
        yield from (replace(assumed, source=source) for source in Source if source in sources)


def bare_builds(catalog: Catalog, platform: str) -> Iterator[Build]:
    """The stacks of `--without torch`: each CUDA whose libraries are on PyPI, and the CPU."""
    pythons, glibc = Span(Version.parse("3.8")), Version.parse("2.17")
    cpu = Build("", Version.parse("0"), None, Source.PYPI, platform, pythons, glibc, (), True)
    yield cpu
    for cuda in (cuda for cuda in catalog.cuda if cuda >= catalog.oldest_bare_cuda):
        supported = (gpu for gpu, family in catalog.gpus.items() if cuda in family.cuda)
        archs = tuple(f"sm_{gpu.major}{gpu.minor}" for gpu in supported)
        yield replace(cpu, cuda=cuda, archs=archs, glibc=COMMON_GLIBC if cuda.major > 12 else glibc)


def _applies(spec: str, recipe: Recipe) -> bool:
    """False for a requirement whose marker rules out the target."""
    if ";" not in spec or pip_address(spec):
        return True
    from packaging.markers import Marker

    python = recipe.python or load_catalog().pythons[0]
    environment = {**marker_environment(recipe.target.platform or "linux-64", python), "extra": ""}
    return Marker(spec.partition(";")[2].strip()).evaluate(environment)


def newest_first(version: Version | None) -> list[int]:
    """A sort key."""
    return [-part for part in version.parts] if version else []


def _with_patch(version: Version) -> Version:
    return Version.parse(".".join(map(str, (*version.parts, 0, 0)[:3])))


def _is_plausibly_newer(asked: Version, newest: Version) -> bool:
    """More than one major version ahead is a typing mistake."""
    return asked > newest and asked.major <= newest.major + 1
