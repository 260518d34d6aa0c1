"""The catalog's rows, as typed values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from provision.core import settings
from provision.core.versions import Version, cuda_tag


class Source(str, Enum):
    """Where a framework's build comes from, in order of preference."""

    PYPI = "pypi"
    PYTORCH = "pytorch"
    CONDA_FORGE = "conda-forge"

    @classmethod
    def enabled(cls) -> tuple["Source", ...]:
        """Those that the settings leave in."""
        return tuple(source for source in cls if source != cls.PYTORCH or settings.uses_torch_index())

    @property
    def label(self) -> str:
        return {"pypi": "PyPI", "pytorch": "PyTorch's index"}.get(self.value, self.value)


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
            return f"{self.first} to {self.last}"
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
    # The distribution with its extras, where that is not just the framework's name.
    wheel: str = ""
    # CUDA libraries that the distribution does not bring along, by manager.
    needs: Mapping[str, list[str]] = field(default_factory=dict)
    executable_stack: bool = False

    @property
    def key(self) -> str:
        return f"{self.framework} {self.version} {cuda_tag(self.cuda)} {self.source.value} {self.platform}"

    def __str__(self) -> str:
        if not self.framework:
            return "no framework that provision knows"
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


@dataclass(frozen=True)
class Framework:
    # The conda packages that would be a second copy beside its wheel.
    conda_names: tuple[str, ...]
    # The packages that the planner chooses, and a recipe therefore cannot list.
    planned_names: tuple[str, ...]
    finds_cuda_by_name: bool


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
    needs: frozenset[str]
    imports: tuple[str, ...]


@dataclass(frozen=True)
class PygExtension:
    wheels: Span
    source: Span | None
    conda: str | None


@dataclass(frozen=True)
class KnownPin:
    """A limit that the packages' own metadata does not state."""

    name: str
    spec: str
    reason: str
    framework: str
    versions: Span
    sources: frozenset[Source]
    # "conda", "pip" or "either"
    manager: str
    # Where it is set, the pin holds only for a target that has a GPU in it.
    gpus: Span | None = None

    def concerns(self, build: Build) -> bool:
        return (
            self.framework == build.framework
            and build.version in self.versions
            and build.source in self.sources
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
    builds: tuple[Build, ...]
    cuda: Mapping[Version, CudaRelease]
    compiler: CompilerPackages
    gpus: Mapping[Version, GpuFamily]
    pythons: tuple[Version, ...]
    pyg: tuple[PygRelease, ...]
    pyg_extensions: Mapping[str, PygExtension]
    pyg_pages: Mapping[Span, frozenset[Version]]
    pins: tuple[KnownPin, ...]
    dropped_gpus: tuple[KnownPin, ...]
    workarounds: tuple[Workaround, ...]
    pypi_names: Mapping[str, str]

    @cached_property
    def arch_lists(self) -> dict[str, set[tuple[str, ...]]]:
        """Every distinct list of architectures, by framework."""
        lists: dict[str, set[tuple[str, ...]]] = {}
        for build in self.builds:
            lists.setdefault(build.framework, set()).add(build.archs)
        return lists

    def workarounds_for(self, build: Build, glibc: Version | None) -> list[Workaround]:
        """Goes by the catalog's row, which may know more than the one that a lock kept."""
        known = next((row for row in self.builds if row.key == build.key), build) if glibc else build
        return [one for one in self.workarounds if glibc and glibc in one.glibc and getattr(known, one.trait)]

    def cuda_release(self, cuda: Version) -> CudaRelease:
        """A release newer than the catalog needs at least what the last one before it needs."""
        return self.cuda[max((known for known in self.cuda if known <= cuda), default=min(self.cuda))]
