"""How a package with GPU code reaches a stack: PyPI, a maker's wheel, conda-forge or source."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal

from provision.catalog import Build, Source, library_facts, load_catalog, wheel_indexes
from provision.catalog.known_packages import KnownPackage, known_package
from provision.catalog.package_builds import PackageBuild, Releases
from provision.catalog.vendors import host_of
from provision.core import Version, cuda_tag, pip_name
from provision.core.specs import pip_address
from provision.host.target import Target

RouteKind = Literal["pypi", "file", "page", "conda-forge", "source"]


@dataclass(frozen=True)
class Demand:
    """What one release's own metadata asks of the stack."""

    version: str
    # A specifier. Empty for any version.
    framework: str = ""
    cuda: int | None = None
    companions: Mapping[str, str] = field(default_factory=dict)

    def allows(self, build: Build) -> bool:
        from packaging.specifiers import SpecifierSet

        has_cuda = self.cuda is None or build.cuda is None or build.cuda.major == self.cuda
        return has_cuda and str(build.version) in SpecifierSet(self.framework)


@dataclass(frozen=True)
class Learned:
    """What solving, or an earlier lock, adds to the catalog."""

    # By package, the newest release first.
    demands: Mapping[str, tuple[Demand, ...]] = field(default_factory=dict)
    # The catalog's packages that came as dependencies.
    dependencies: tuple[str, ...] = ()
    # The routes that turned out to have nothing, each by one of its `keys`.
    closed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Wanted:
    spec: str
    is_requested: bool = True
    # The recipe's line, where another package has narrowed it.
    asked: str = ""

    @cached_property
    def name(self) -> str:
        return pip_name(self.spec)

    @cached_property
    def row(self) -> KnownPackage:
        return known_package(self.name)

    @cached_property
    def extras(self) -> str:
        return found[1] if (found := re.match(r"[\w.-]+ *\[([^]]*)\]", self.spec)) else ""

    @cached_property
    def specifier(self) -> str:
        """Without a local version, which names a build and not a release."""
        bounds = re.sub(r"^[\w.-]+ *(\[[^]]*\])?|[ ()]|\+[\w.]+", "", self.spec.partition(";")[0])
        return "" if pip_address(self.spec) else bounds

    @cached_property
    def cuda(self) -> int | None:
        """By its name or its extras."""
        return library_facts().cuda_major(self.spec)

    def requirement(self, ending: str, build: PackageBuild | None = None) -> str:
        extras = self.extras or (build.extras if build else "")
        return f"{(build and build.distribution) or self.name}{f'[{extras}]' if extras else ''}{ending}"


@dataclass(frozen=True)
class Route:
    wanted: Wanted
    kind: RouteKind = "pypi"
    # What the solver gets in place of the recipe's line. For a page, that is known only once it is read.
    spec: str = ""
    build: PackageBuild | None = None
    address: str = ""
    # A pattern for the local version of the wheel on that page.
    local: str = ""
    # Bounds on it and on its dependencies.
    limits: tuple[str, ...] = ()
    companions: Mapping[str, str] = field(default_factory=dict)
    # How many newer releases, or groups of them, this stack rules out.
    lag: int = 0

    @property
    def host(self) -> str:
        return host_of(self.address) or (self.kind if self.kind == "conda-forge" else "PyPI")

    @property
    def is_guess(self) -> bool:
        """Nothing says that a page or a channel has the earlier release that was asked for."""
        has_any = self.kind in ("page", "conda-forge") and self.build and self.build.versions == Releases()
        return bool(has_any and re.search("[<=~]=|<", self.wanted.specifier))

    def keys(self, build: Build, python: Version) -> tuple[str, str, str]:
        """For this route on this stack, for this package on this host, and for the whole host."""
        stack = f"{build.version} {build.cuda} {python}" if self.address else build.version.series
        kind = f"{self.host} {self.wanted.name}{' source' if self.kind == 'source' else ''}"
        return f"{kind} {self.address} {stack}", kind, self.host

    def as_json(self) -> dict[str, str]:
        kind = {"file": "release-asset", "page": "wheel-page"}.get(self.kind, self.kind)
        return {"name": self.wanted.name, "route": kind, "host": self.host, "address": self.address}

    def __str__(self) -> str:
        name = self.wanted.name
        if self.kind == "source":
            takes = self.wanted.row.source.takes if self.wanted.row.source else "minutes"
            return f"{name} is compiled here, from its source on {self.host}. That takes {takes}."
        if self.kind == "pypi":
            renamed = f"{pip_name(self.spec)}, " if pip_name(self.spec) != name else ""
            bounds = [limit for limit in self.limits if pip_name(limit) == name]
            return f"{name} comes as {renamed}a wheel from PyPI{f' ({bounds[0]})' if bounds else ''}."
        what = {
            "file": "its maker's release asset on",
            "page": "a wheel from",
            "conda-forge": "a package from",
        }
        return f"{name} comes as {what[self.kind]} {self.host}, built for this stack."


@dataclass(frozen=True)
class Router:
    """For one stack."""

    build: Build
    python: Version
    # Its glibc is this machine's where no other is named.
    target: Target
    learned: Learned = field(default_factory=Learned)
    use_vendors: bool = True
    sources: Collection[Source] = tuple(Source)

    def route(self, wanted: Wanted) -> Route | None:
        """The first that is open. None if the package cannot be had for this stack."""
        if self.obstacle(wanted):
            return None
        for route in self._routes(wanted):
            is_off = not self.use_vendors and route.address and not (route.build and route.build.index)
            if not is_off and self.learned.closed.isdisjoint(route.keys(self.build, self.python)):
                return route
        return None

    def obstacle(self, wanted: Wanted) -> str:
        """What rules out every route."""
        cuda, least = self.build.cuda, wanted.row.capability
        if wanted.cuda and cuda and wanted.cuda != cuda.major:
            return (
                f"{wanted.spec} is for CUDA {wanted.cuda}, and an environment holds one major CUDA version."
            )
        if wanted.is_requested and (gpu := self._gpu_below(least)):
            return (
                f"{wanted.name} needs a GPU of compute capability {least} or newer, and the target has {gpu}."
            )
        return ""

    def _gpu_below(self, least: Version | None) -> str:
        gpus = self.target.gpus if least and self.build.cuda else ()
        return next((str(gpu) for gpu in gpus if least and gpu.capability < least), "")

    def misfit(self, one: PackageBuild, *, any_torch: bool = False) -> str:
        """Why a prebuilt form does not suit this stack, as the end of a sentence. Empty if it does."""
        build, is_torch = self.build, self.build.framework == "torch"
        # On a laptop or in CI, a wheel for any CUDA is good enough to be imported.
        is_pypi_on_cpu = build.cuda is None and one.is_on_pypi and not one.distribution
        if build.cuda not in one.cuda and not is_pypi_on_cpu:
            return f"is built for {one.cuda}"
        if one.torch and not (is_torch and (any_torch or any(build.version in span for span in one.torch))):
            return f"is built for torch {', '.join(map(str, one.torch))}"
        if is_torch and build.cuda and build.version not in one.beside_torch:
            return f"needs the cuDNN of torch {one.beside_torch}"
        if bool(one.conda) != (build.source == Source.CONDA_FORGE) and not one.is_on_pypi:
            return "is built for conda-forge's torch" if one.conda else "is built for torch's wheels"
        if one.is_on_pypi and one.torch and build.cxx11_abi != _abi_on_pypi(build):
            return "is built for the C++ ABI of PyPI's torch"
        if (one.file or one.page) and build.platform != "linux-64":
            return "is built for x86_64"
        if one.index and Source(one.index) not in self.sources:
            return f"is on {wheel_indexes()[one.index].label}, which is turned off"
        if self.python not in one.pythons:
            return f"is built for Python {one.pythons}"
        if one.glibc and self.target.glibc and self.target.glibc < one.glibc:
            return f"needs glibc {one.glibc}, not {self.target.glibc}"
        return f"needs compute capability {one.capability}" if self._gpu_below(one.capability) else ""

    def _routes(self, wanted: Wanted) -> Iterator[Route]:
        row, specifier = wanted.row, wanted.specifier
        builds = [one for one in row.builds if one.versions.overlaps(specifier)]
        source = row.source if row.source and row.source.versions.overlaps(specifier) else None
        is_plain = row.has_plain_releases and not source
        if pip_address(wanted.spec):
            is_source = row.source and ".whl" not in wanted.spec
            yield Route(wanted, "source" if is_source else "pypi", wanted.spec)
            return
        if is_plain or not (builds or source):
            # A release that the catalog does not know is left to the solver, and to the check.
            yield self._by_metadata(wanted, []) or Route(
                wanted, spec=wanted.spec, lag=len(self.learned.demands.get(wanted.name, ()))
            )
            return
        fitting = [one for one in builds if not self.misfit(one)]
        if self.build.cuda is None:
            fitting = [one for one in fitting if one.cuda.cpu] or fitting
        on_pypi = [one for one in builds if one.is_on_pypi]
        yield from (self._from_conda(wanted, one) for one in fitting if one.conda)
        if route := self._by_metadata(wanted, on_pypi) if on_pypi else None:
            yield route
        elif usable := [one for one in fitting if one.is_on_pypi]:
            lag = 0 if usable[0].distribution else on_pypi.index(usable[0])
            yield self._from_pypi(wanted, usable, lag + len(self.learned.demands.get(wanted.name, ())))
        yield from (self._from_vendor(wanted, one) for one in fitting if one.file or one.page or one.index)
        if not source or self.build.cuda not in source.cuda or self.build.framework != row.uses:
            return
        if (releases := source.releases_for(self.build.version)).overlaps(specifier):
            pinned = re.fullmatch(r"==([\w.]+)", specifier)
            tag = f"v{pinned[1]}" if pinned else source.tag
            address = source.address(tag)
            spec = wanted.requirement(f" @ {address}") if address else wanted.spec
            limits = (wanted.name + releases.specifier,) if releases.specifier else ()
            yield Route(wanted, "source", spec, address=address, limits=limits)

    def _by_metadata(self, wanted: Wanted, on_pypi: list[PackageBuild]) -> Route | None:
        """A release's own pin of the framework is more exact than the catalog's, and may be newer."""
        usable = [one for one in on_pypi if not self.misfit(one, any_torch=True)]
        for lag, demand in enumerate(self.learned.demands.get(wanted.name, ())):
            own = [one for one in usable if demand.version in one.versions]
            if not demand.allows(self.build) or (on_pypi and not own):
                continue
            if own and "==" not in demand.framework and self.misfit(own[0]):
                continue
            route = self._from_pypi(wanted, usable[usable.index(own[0]) :], lag) if own else None
            return replace(route or Route(wanted, spec=wanted.spec, lag=lag), companions=demand.companions)
        return None

    def _from_pypi(self, wanted: Wanted, usable: list[PackageBuild], lag: int) -> Route:
        best = usable[0]
        marker = "".join(wanted.spec.partition(";")[1:])
        is_changed = best.distribution or (best.extras and not wanted.extras)
        spec = wanted.requirement(wanted.specifier + marker, best) if is_changed else wanted.spec
        bounds = Releases(usable[-1].versions.first, best.versions.last).specifier
        limits = (*([wanted.name + bounds] if bounds else []), *best.limits)
        return Route(wanted, "pypi", spec, best, limits=limits, companions=best.companions, lag=lag)

    def _from_conda(self, wanted: Wanted, one: PackageBuild) -> Route:
        versions = wanted.specifier.replace("===", "==") or ("*" if one.conda_build else "")
        return Route(
            wanted, "conda-forge", " ".join(filter(None, [one.conda, versions, one.conda_build])), one
        )

    def _from_vendor(self, wanted: Wanted, one: PackageBuild) -> Route:
        build = self.build
        cuda, pinned = build.cuda or Version.parse("0"), re.fullmatch(r"===?([\w.]+)", wanted.specifier)
        fields = {
            "name": wanted.name,
            "version": pinned[1] if pinned else one.versions.last,
            "variant": one.variant or cuda.major,
            "major": cuda.major,
            "minor": cuda.minor,
            "tag": cuda_tag(build.cuda),
            "series": build.version.series,
            "torch_digits": str(build.version).replace(".", ""),
            "abi": str(build.cxx11_abi).upper(),
            "python": f"{self.python.major}{self.python.minor}",
        }
        if one.file:
            address = one.file.format(**fields)
            return Route(wanted, "file", wanted.requirement(f" @ {address}"), one, address)
        page = wheel_indexes()[one.index].page_for(build, wanted.name) if one.index else one.page
        address = page if one.index else page.format(**fields)
        route = Route(wanted, "page", "", one, address, one.local.format(**fields))
        return replace(route, lag=int(route.is_guess))


@cache
def _abis_on_pypi() -> dict[tuple[Version, str], bool]:
    on_pypi = (one for one in load_catalog().builds if (one.framework, one.source) == ("torch", Source.PYPI))
    return {(one.version, one.platform): one.cxx11_abi for one in on_pypi}


def _abi_on_pypi(build: Build) -> bool:
    return _abis_on_pypi().get((build.version, build.platform), True)
