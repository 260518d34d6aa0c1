"""The builds that a recipe allows, best first."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from provision.catalog import Build, Catalog, Source, Span, wheel_indexes
from provision.core import Version
from provision.plan.compatibility import Conflict, runs_from_ptx, target_conflicts
from provision.plan.pyg import PygChoice, pyg_choices
from provision.recipe.model import Recipe
from provision.smoke.standalone.archs import cubin_for


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    catalog: Catalog
    # The sources that the settings do not turn off.
    sources: Collection[Source] = tuple(Source)
    use_pyg_index: bool = True

    def with_choices(self, **choices: Any) -> "Request":
        return replace(self, recipe=self.recipe.with_choices(**choices))

    @property
    def companions(self) -> list[str]:
        return [
            name for name in self.catalog.companions(self.recipe.framework) if name not in self.recipe.without
        ]

    def builds(self) -> list[Build]:
        """Every build for the target's platform, before any choice is applied."""
        platform = self.recipe.target.platform or "linux-64"
        kind = (self.recipe.framework, platform)
        known = [build for build in self.catalog.builds if (build.framework, build.platform) == kind]
        return [*known, *self._beyond_catalog(known)] if known else []

    def has_asked_cuda(self, build: Build) -> bool:
        cuda = self.recipe.cuda
        if build.cuda is None:
            return cuda == "cpu"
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
            yield self._no_pyg(build)
        for name in self.companions:
            if name not in build.companions:
                yield Conflict(f"There is no {name} to go with {build}.", ())

    def pythons(self, build: Build) -> Iterator[Version]:
        wanted = [self.recipe.python] if self.recipe.python else self.catalog.pythons_on(self.recipe.cutoff)
        return (python for python in wanted if python in build.pythons and self.pyg(build, python))

    def pyg(self, build: Build, python: Version) -> list[PygChoice | None]:
        """The ways to install the requested PyG, or [None] if PyG was not requested."""
        if not self.recipe.wants_pyg:
            return [None]
        return list(pyg_choices(self.recipe, build, python, self.catalog, use_index=self.use_pyg_index))

    def _no_pyg(self, build: Build) -> Conflict:
        compiling = self.with_choices(features=self.recipe.features | {"nvcc"})
        if not any(compiling.pythons(build)):
            newest, where = self.catalog.pyg[0], " on this Python" if self.recipe.python else ""
            summary = f"No PyG release works with torch {build.version}{where}."
            return Conflict(summary, (f"PyG {newest.version} is for torch {newest.torch}.",))
        cause = "PyG's index has none for it." if self.use_pyg_index else wheel_indexes()["pyg"].turned_off
        facts = (cause, "Compiling them needs --with-nvcc.")
        return Conflict(f"There are no prebuilt PyG extensions for {build}.", facts)

    def _rank(self, build: Build) -> tuple[int, list[int], int, list[int]]:
        target = self.recipe.target
        without_cubin = [gpu for gpu in target.gpus if build.cuda and not cubin_for(build.archs, gpu.numbers)]
        risk = sum(1 if runs_from_ptx(build, gpu, target, self.catalog) else 2 for gpu in without_cubin)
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


def newest_first(version: Version | None) -> list[int]:
    """A sort key."""
    return [-part for part in version.parts] if version else []


def _with_patch(version: Version) -> Version:
    return Version.parse(".".join(map(str, (*version.parts, 0, 0)[:3])))


def _is_plausibly_newer(asked: Version, newest: Version) -> bool:
    """More than one major version ahead is a typing mistake."""
    return asked > newest and asked.major <= newest.major + 1
