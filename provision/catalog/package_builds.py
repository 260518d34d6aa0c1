"""Where a package with GPU code can come from: its prebuilt forms, and its source."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from provision.catalog.model import Span
from provision.core import Version

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_ANY = Span()


@dataclass(frozen=True)
class Releases:
    """Like a Span, for a package's own versions. A `last` of one or two numbers is its whole series."""

    first: str = ""
    last: str = ""

    @classmethod
    def parse(cls, text: str) -> "Releases":
        first, dash, last = text.partition("-")
        return cls(first, last if dash else first)

    @cached_property
    def specifier(self) -> str:
        *head, end = self.last.split(".")
        upper = f"<={self.last}" if len(head) > 1 else end and f"<{'.'.join([*head, str(int(end) + 1)])}"
        return ",".join(filter(None, [self.first and f">={self.first}", upper]))

    def __contains__(self, version: str) -> bool:
        return _specifiers(self.specifier).contains(version.partition("+")[0], prereleases=True)

    def overlaps(self, specifier: str) -> bool:
        """Two ranges meet at an end of one of them, or just inside it."""
        wanted = _specifiers(specifier)
        named = [one.version.removesuffix(".*").partition("+")[0] for one in wanted]
        if any(one.operator in ("==", "===") and "*" not in one.version for one in wanted):
            return all(version in self for version in named)
        ends = [self.first or "0", self.last or "9999", *named]
        points = [*ends, *(f"{end}.999" for end in ends if end.replace(".", "").isdigit())]
        return any(point in self and wanted.contains(point, prereleases=True) for point in points)


@cache
def _specifiers(text: str) -> "SpecifierSet":
    from packaging.specifiers import SpecifierSet

    return SpecifierSet(text)


@dataclass(frozen=True)
class Devices:
    """CUDA versions, and whether the CPU counts too. Written like `11.8 12.1-12.4 cpu` or `any`."""

    cuda: tuple[Span, ...] = (Span(),)
    cpu: bool = False

    @classmethod
    def parse(cls, text: str) -> "Devices":
        words = text.split()
        spans = (Span() if word == "any" else Span.parse(word) for word in words if word != "cpu")
        return cls(tuple(spans), "cpu" in words)

    def __contains__(self, cuda: Version | None) -> bool:
        return any(cuda in span for span in self.cuda) if cuda else self.cpu

    def __str__(self) -> str:
        spans = [str(span) for span in self.cuda if span != Span()]
        return f"CUDA {', '.join(spans)}".strip() if self.cuda else "the CPU"


@dataclass(frozen=True)
class PtxOnly:
    """A part that has only PTX for some GPUs, and so needs a driver as new as the CUDA that compiled it."""

    cuda: Version
    gpus: Span
    part: str


@dataclass(frozen=True)
class PackageBuild:
    """docs/catalog.md describes the fields. One that names no other place is on PyPI."""

    versions: Releases = Releases()
    torch: tuple[Span, ...] = ()
    beside_torch: Span = _ANY
    cuda: Devices = Devices()
    pythons: Span = _ANY
    glibc: Version | None = None
    capability: Version | None = None
    file: str = ""
    variant: str = ""
    page: str = ""
    local: str = ""
    index: str = ""
    conda: str = ""
    conda_build: str = ""
    distribution: str = ""
    extras: str = ""
    needs: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    companions: Mapping[str, str] = field(default_factory=dict)
    archs: tuple[str, ...] = ()
    instead: str = ""
    ptx: PtxOnly | None = None

    @property
    def is_on_pypi(self) -> bool:
        return not (self.file or self.page or self.index or self.conda)


@dataclass(frozen=True)
class SourceBuild:
    versions: Releases = Releases()
    # From each release of the framework on: the first of its own that compiles.
    oldest: Mapping[Version, Version] = field(default_factory=dict)
    cuda: Devices = Devices()
    git: str = ""
    tag: str = ""
    subdirectory: str = ""
    takes: str = "minutes"
    gigabytes_per_job: int = 3
    # For a build that compiles several architectures at once, where provision can stop that.
    gigabytes_per_thread: int = 0
    tools: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    requires_follow_cuda: bool = False
    has_kernels: bool = True

    def releases_for(self, framework: Version) -> Releases:
        first = max((one for since, one in self.oldest.items() if since <= framework), default=None)
        return replace(self.versions, first=str(first)) if first else self.versions

    def address(self, tag: str = "") -> str:
        """As pip takes it. Empty where the source is on PyPI."""
        fragment = self.subdirectory and f"#subdirectory={self.subdirectory}"
        return self.git and f"git+{self.git}{tag and f'@{tag}'}{fragment}"


@dataclass(frozen=True)
class Namesake:
    """PyPI's project of this name is `what`. `line` is the requirement that people mean."""

    what: str
    line: str
