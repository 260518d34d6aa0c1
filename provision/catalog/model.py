"""The catalog's rows, as typed values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from functools import cache, cached_property

from provision.catalog.data_files import from_row, read_data
from provision.core import Version, cuda_tag, pip_name, settings


@dataclass(frozen=True)
class WheelIndex:
    label: str
    url: str
    variable: str
    page: str
    file_hosts: tuple[str, ...] = ()

    @property
    def is_enabled(self) -> bool:
        return settings.index_setting(self.variable) != "none"

    @property
    def turned_off(self) -> str:
        return f"{self.variable}=none turns off {self.label}."

    def page_for(self, build: "Build", package: str) -> str:
        path = self.page.format(package=package, tag=cuda_tag(build.cuda), series=build.version.series)
        return f"{self.url}/{path}"


@cache
def wheel_indexes() -> dict[str, WheelIndex]:
    return {name: from_row(WheelIndex, row) for name, row in read_data("indexes").items()}


class Source(str, Enum):
    """Where a framework's build comes from, in order of preference."""

    PYPI = "pypi"
    PYTORCH = "pytorch"
    CONDA_FORGE = "conda-forge"

    @classmethod
    def enabled(cls) -> tuple["Source", ...]:
        """The sources that the settings do not turn off."""
        return tuple(source for source in cls if not source.wheel_index or source.wheel_index.is_enabled)

    @property
    def wheel_index(self) -> WheelIndex | None:
        return wheel_indexes().get(self.value)

    @property
    def label(self) -> str:
        return self.wheel_index.label if self.wheel_index else "PyPI" if self == Source.PYPI else self.value


@dataclass(frozen=True)
class Span:
    """Versions from `first` to `last`, both included. A missing end is open."""

    first: Version | None = None
    last: Version | None = None

    @classmethod
    def parse(cls, text: str) -> "Span":
        first, dash, last = text.partition("-")
        ends = (first, last if dash else first)
        return cls(*(Version.parse(end) if end else None for end in ends))

    def __contains__(self, version: Version) -> bool:
        from_first = self.first is None or self.first <= version
        return from_first and (self.last is None or version <= self.last or version.startswith(self.last))

    def __str__(self) -> str:
        if self.first and self.last:
            return str(self.first) if self.first.text == self.last.text else f"{self.first} to {self.last}"
        return f"{self.first} or later" if self.first else f"up to {self.last}"


@dataclass(frozen=True)
class Build:
    framework: str
    version: Version
    cuda: Version | None
    source: Source
    platform: str
    pythons: Span
    glibc: Version
    archs: tuple[str, ...]
    cxx11_abi: bool
    # "measured" from the binary, "documented" by its makers, or "assumed" for one newer than the catalog.
    basis: str = "documented"
    # A companion's version is None where the solver is left to find it.
    companions: Mapping[str, str | None] = field(default_factory=dict)
    untagged: frozenset[str] = frozenset()
    # The distribution with its extras, where that is not simply the framework's name.
    wheel: str = ""
    # CUDA libraries that the distribution does not install, by manager.
    needs: Mapping[str, list[str]] = field(default_factory=dict)
    executable_stack: bool = False
    # None for a release that is newer than the catalog.
    released: date | None = None
    # For another framework: the torch releases with which it can share NVIDIA's wheels.
    beside_torch: Span | None = None

    @property
    def key(self) -> str:
        return f"{self.framework} {self.version} {cuda_tag(self.cuda)} {self.source.value} {self.platform}"

    def wheel_spec(self, name: str, version: str) -> str:
        """The requirement for a package from this build's source. A wheel index adds a tag such as +cu128."""
        tagged = self.source.wheel_index and name not in self.untagged
        return f"{name}=={version}+{cuda_tag(self.cuda)}" if tagged else f"{name}=={version}"

    def __str__(self) -> str:
        if not self.framework:
            return f"CUDA {self.cuda} with no framework" if self.cuda else "no framework"
        variant = f"CUDA {self.cuda}" if self.cuda else "the CPU"
        return f"{self.framework} {self.version} for {variant} from {self.source.label}"


@dataclass(frozen=True)
class CudaRelease:
    driver: Version
    driver_floor: Version
    gcc: int
    gxx: int


@dataclass(frozen=True)
class CompilerPackages:
    conda_forge: Version
    nvidia_channel: Version
    headers: tuple[str, ...]
    nvidia_packages: tuple[str, ...]
    archives: str
    archive_releases: Mapping[Version, str]
    archive_parts: tuple[str, ...]
    archive_libraries: tuple[str, ...]


@dataclass(frozen=True)
class Framework:
    """The keys at the top of a file in data/frameworks."""

    name: str
    display_name: str
    example_version: str
    # Its package on conda-forge.
    conda: str
    # The conda packages that would be a second copy beside its wheel.
    conda_names: tuple[str, ...]
    # The packages that the planner chooses, and a recipe therefore cannot list.
    planned_names: tuple[str, ...]
    never_built: tuple[str, ...]
    # Patterns for the build string of its conda package, under "cuda" and "cpu".
    conda_builds: Mapping[str, str] = field(default_factory=dict)
    # The source that is its makers' own wheel index.
    index: Source | None = None
    compiles_extensions: bool = False
    finds_cuda_by_name: bool = False
    # One build serves every minor version of its CUDA.
    any_minor_cuda: bool = False
    # It removes parts of its interface so often that older releases of its users do not import.
    breaks_older_users: bool = False


# The stack of `--without torch`.
NO_FRAMEWORK = Framework("", "no framework", "", "", (), (), (), finds_cuda_by_name=True)


class DeviceMatch(Enum):
    """What shows whether a conda package was built for CUDA or for the CPU."""

    BUILD_STRING = "build-string"
    DEPENDENCIES = "dependencies"


@dataclass(frozen=True)
class TiedPackage:
    """A package that is compiled against a framework. docs/catalog.md describes the fields."""

    name: str
    framework: str
    module: str
    # "pypi", "conda-forge", "source" or a wheel index, each with the framework versions that it serves.
    routes: Mapping[str, Span]
    default: bool = False
    versions: Mapping[Version, str] = field(default_factory=dict)
    never_built: bool = False
    conda: str | None = None
    conda_device: DeviceMatch | None = None
    mismatch_code: str = "extension-abi-mismatch"
    other_cuda_code: str = ""
    cpu_only_code: str = ""
    core_files: str = ".*"
    stray_libraries: tuple[str, ...] = ()
    compares_minor_cuda: bool = False
    # From which release its wheels need a newer driver than their CUDA does.
    driver_floors: Mapping[Version, Version] = field(default_factory=dict)

    @property
    def maker_index(self) -> WheelIndex | None:
        """An index that has its wheels and is not a source of the framework, such as PyG's."""
        names = (name for name in self.routes if name not in list(Source))
        return next(filter(None, map(wheel_indexes().get, names)), None)

    def has_route(self, route: str, build: Build) -> bool:
        return route in self.routes and build.version in self.routes[route]

    def version_for(self, build: Build) -> str | None:
        return build.companions.get(self.name) or self.versions.get(build.version)


@dataclass(frozen=True)
class GpuFamily:
    cuda: Span
    names: tuple[str, ...]


@dataclass(frozen=True)
class PygRelease:
    version: Version
    torch: Span
    pythons: Span
    uses: tuple[str, ...]
    needs: frozenset[str] = frozenset()
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class KnownPin:
    """A limit that the packages' own metadata does not state."""

    framework: str
    versions: Span
    reason: str
    name: str = ""
    spec: str = ""
    sources: frozenset[Source] = frozenset(Source)
    # "conda", "pip" or "either"
    manager: str = ""
    # Where it is set, the pin holds only for a target that has a GPU in it.
    gpus: Span | None = None
    cuda: Span | None = None

    def concerns(self, build: Build) -> bool:
        return (
            self.framework == build.framework
            and build.version in self.versions
            and build.source in self.sources
            and (self.cuda is None or (build.cuda is not None and build.cuda in self.cuda))
        )


@dataclass(frozen=True)
class Workaround:
    """A variable that lets a build with a measured `trait` run on a glibc that would refuse it."""

    trait: str
    glibc: Span
    variable: str
    value: str
    reason: str


@dataclass(frozen=True)
class Catalog:
    frameworks: Mapping[str, Framework]
    tied: Mapping[str, TiedPackage]
    builds: tuple[Build, ...]
    cuda: Mapping[Version, CudaRelease]
    compiler: CompilerPackages
    oldest_bare_cuda: Version
    gpus: Mapping[Version, GpuFamily]
    pythons: tuple[Version, ...]
    python_wheels_from: Mapping[Version, date]
    pyg: tuple[PygRelease, ...]
    pyg_pages: Mapping[Span, frozenset[Version]]
    pyg_glibc: Mapping[Span, Version]
    pins: tuple[KnownPin, ...]
    limits: tuple[KnownPin, ...]
    dropped_gpus: tuple[KnownPin, ...]
    workarounds: tuple[Workaround, ...]
    run_time_variables: tuple[str, ...]
    pypi_names: Mapping[str, str]
    aliases: Mapping[str, str]

    def framework(self, name: str) -> Framework:
        return self.frameworks.get(name, NO_FRAMEWORK)

    @cached_property
    def tied_by_module(self) -> dict[str, TiedPackage]:
        return {package.module: package for package in self.tied.values()}

    @cached_property
    def pyg_extensions(self) -> dict[str, TiedPackage]:
        return {name: package for name, package in self.tied.items() if "pyg" in package.routes}

    @property
    def omittable(self) -> tuple[str, ...]:
        """The packages that `without` may name."""
        return (*self.companions(), *self.pyg_extensions)

    @property
    def never_built(self) -> set[str]:
        """The packages that are never compiled from source, even where they have no wheel."""
        names = {name for name, package in self.tied.items() if package.never_built}
        return names.union(*(framework.never_built for framework in self.frameworks.values()))

    def pythons_on(self, day: date | None) -> list[Version]:
        """In order of preference for packages of that day. Those that had no wheels yet come last."""
        if day is None:
            return list(self.pythons)
        return sorted(self.pythons, key=lambda python: max(self.python_wheels_from[python], day))

    def companions(self, framework: str | None = None) -> list[str]:
        """The tied packages that are installed by default, with one framework or with any."""
        return [name for name, row in self.tied.items() if row.default and framework in (None, row.framework)]

    def project(self, conda_name: str) -> str:
        """The project on PyPI that someone means by this name."""
        name = pip_name(conda_name)
        return self.aliases.get(name) or self.pypi_names.get(name, name)

    @cached_property
    def arch_lists(self) -> dict[str, set[tuple[str, ...]]]:
        """Every distinct list of architectures, by framework."""
        lists: dict[str, set[tuple[str, ...]]] = {}
        for build in self.builds:
            lists.setdefault(build.framework, set()).add(build.archs)
        return lists

    def workarounds_for(self, build: Build, glibc: Version | None) -> list[Workaround]:
        """Uses the catalog's row, which may be more complete than the one stored in a lock."""
        known = next((row for row in self.builds if row.key == build.key), build) if glibc else build
        return [one for one in self.workarounds if glibc and glibc in one.glibc and getattr(known, one.trait)]

    def cuda_release(self, cuda: Version) -> CudaRelease:
        """A release newer than the catalog needs at least what the last one before it needs."""
        return self.cuda[max((known for known in self.cuda if known <= cuda), default=min(self.cuda))]
