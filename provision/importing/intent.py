"""The stack that a file's author had: the framework, CUDA and Python. Flags win over the file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from provision.catalog import DEFAULT_FRAMEWORK, FRAMEWORKS, Build, load_catalog
from provision.catalog.import_rules import import_rules
from provision.core import BadInput, Remedy, Version, retry_with
from provision.core.documents import Node
from provision.importing import addresses
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustments, Entry, Listing, quoted
from provision.importing.variant import Claim, Weight, cuda_claims


@dataclass(frozen=True)
class WantedVersion:
    """What some lines ask of one version."""

    bounds: tuple[Bound, ...] = ()
    lines: tuple[Node, ...] = ()

    @classmethod
    def of(cls, entries: list[Entry]) -> "WantedVersion":
        bounded = [entry for entry in entries if entry.bound]
        return cls(tuple(entry.bound for entry in bounded), tuple(entry.written for entry in bounded))

    def __bool__(self) -> bool:
        return bool(self.bounds)

    @property
    def pinned(self) -> Version | None:
        pins = (bound.pinned for bound in self.bounds if bound.pinned and len(bound.pinned.parts) > 1)
        return max(pins, key=lambda pin: len(pin.parts), default=None)

    def allows(self, version: Version) -> bool:
        return all(bound.allows(version) for bound in self.bounds)

    def touches(self, series: Version) -> bool:
        return all(bound.touches(series) for bound in self.bounds)


@dataclass(frozen=True)
class Intent:
    framework: str
    version: WantedVersion
    python: WantedVersion
    cuda: tuple[Claim, ...]
    companions: Mapping[str, WantedVersion]

    def allows_cuda(self, build: Build) -> bool:
        """A file that says nothing of CUDA does not mean the CPU."""
        if build.cuda and load_catalog().framework(build.framework).any_minor_cuda:
            majors = {pinned.major for claim in self.cuda if claim.cuda and (pinned := claim.cuda.pinned)}
            return not self.on_cpu and majors <= {build.cuda.major}
        return all(claim.allows(build.cuda) for claim in self.cuda) if self.cuda else build.cuda is not None

    @property
    def on_cpu(self) -> bool:
        return any(claim.cuda is None for claim in self.cuda)

    @property
    def pinned_cuda(self) -> Version | None:
        return WantedVersion(tuple(claim.cuda for claim in self.cuda if claim.cuda)).pinned

    def lines(self) -> list[str]:
        nodes = (*self.version.lines, *(claim.line for claim in self.cuda[:1]), *self.python.lines)
        return list(dict.fromkeys(quoted(node) for node in nodes if node.origin))


def applicable(listing: Listing, overrides: Mapping[str, Any], changes: Adjustments) -> Listing:
    """Without the lines that a selector or a marker rules out. Any other marker is left to the solver."""
    known = load_catalog().pythons
    stated = [entry for entry in listing.named("python") if not entry.selector or entry.selector(known[0])]
    wanted = WantedVersion.of(stated)
    if "python" in overrides:
        wanted = WantedVersion((Bound.starting(overrides["python"]),))
    pythons = [python for python in known if wanted.touches(python)] or [wanted.pinned or known[0]]
    stack = {*FRAMEWORKS, *load_catalog().companions()}

    def counts(entry: Entry) -> bool:
        asked = pythons[:1] if entry.project in stack else pythons
        chosen = not entry.selector or entry.selector(pythons[0])
        if chosen and (not entry.marker or any(map(entry.marker, asked))):
            return True
        if not entry.is_followed:
            changes.drop(str(entry), "the selector or marker is for another platform or Python.")
        return False

    entries = list(filter(counts, listing.entries))
    limits = {entry.project: entry for entry in listing.constraints if counts(entry)}
    listed = {entry.project for entry in entries}
    for project in limits.keys() - listed:
        changes.drop(f"the constraint {limits[project]}", "the file does not list that package.")
    return replace(listing, entries=[*entries, *(limits[name] for name in limits if name in listed)])


def read_intent(listing: Listing, overrides: Mapping[str, Any], changes: Adjustments) -> Intent:
    framework = _framework(listing, overrides)

    def wanted(key: str, entries: list[Entry]) -> WantedVersion:
        if key not in overrides:
            return _agreed(key, WantedVersion.of(entries))
        flag = f"--{key} {overrides[key] or 'auto'}"
        for entry in entries:
            if entry.bound:
                changes.replace(str(entry), flag, "a flag wins over the file.")
        return WantedVersion((Bound.starting(overrides[key]),) if overrides[key] else ())

    version = wanted(framework, listing.named(framework))
    listed = filter(listing.named, load_catalog().companions(framework))
    companions = {name: WantedVersion.of(listing.named(name)) for name in listed}
    if not version.pinned and framework == "torch" and "torch" not in overrides:
        version = _narrowed(version, listing, companions)
    python = wanted("python", listing.named("python"))
    return Intent(
        framework, version, python, tuple(_cuda(listing, framework, overrides, changes)), companions
    )


def _framework(listing: Listing, overrides: Mapping[str, Any]) -> str:
    """Beside torch, TensorFlow is mostly there for TensorBoard or for its data sets."""
    if flagged := sorted(overrides.keys() & set(FRAMEWORKS)):
        return flagged[0]
    if any(DEFAULT_FRAMEWORK in entry.project for entry in listing.entries):
        return DEFAULT_FRAMEWORK
    # JAX is also a dependency of some TensorFlow releases, and JAX's users take TensorFlow for its data sets.
    has_jax_users = any(entry.project in import_rules().jax_signs for entry in listing.entries)
    has_jax_on_gpu = any("cuda" in entry.spec for entry in listing.named("jax", "jaxlib"))
    order = ("jax", *FRAMEWORKS) if has_jax_users or has_jax_on_gpu else sorted(FRAMEWORKS, key="jax".__eq__)
    return next(filter(listing.named, order), "jax" if has_jax_users else DEFAULT_FRAMEWORK)


def _agreed(key: str, wanted: WantedVersion) -> WantedVersion:
    pins = [bound.pinned for bound in wanted.bounds if bound.pinned]
    fits = wanted.touches if key == "python" else wanted.allows
    if len(wanted.bounds) > 1 and pins and not any(map(fits, pins)):
        example = ".".join(pins[-1].text.split(".")[:3])
        summary = f"{wanted.lines[0].origin} contradicts itself about the version of {key}."
        fix = Remedy(f"Say which one is meant with --{key}, such as:", retry_with(**{key: example}))
        raise BadInput(summary, map(quoted, wanted.lines), code="file-contradictory", fix=fix)
    return wanted


def _cuda(
    listing: Listing, framework: str, overrides: Mapping[str, Any], changes: Adjustments
) -> list[Claim]:
    if "cuda" not in overrides:
        return cuda_claims(listing, framework, changes)
    cuda = overrides["cuda"]
    changes.add("Took", f"--cuda {cuda}", "a flag wins over the file.")
    flag = Node(f"--cuda {cuda}", "", 0)
    if cuda == "auto":
        return []
    return [Claim(None if cuda == "cpu" else Bound.starting(cuda), Weight.BUILD, flag)]


def _narrowed(
    version: WantedVersion, listing: Listing, companions: Mapping[str, WantedVersion]
) -> WantedVersion:
    """Where torch is not pinned, a package that was built for one torch shows which."""
    for series, line in _torch_hints(listing, companions):
        if version.touches(series):
            return WantedVersion((*version.bounds, Bound.starting(series)), (*version.lines, line))
    return version


def _torch_hints(listing: Listing, companions: Mapping[str, WantedVersion]) -> Iterator[tuple[Version, Node]]:
    builds = sorted(load_catalog().builds, key=lambda build: build.version, reverse=True)
    for name, wanted in companions.items():
        offered = [(Version.parse(own), build) for build in builds if (own := build.companions.get(name))]
        if wanted.pinned:
            yield from ((build.version, wanted.lines[0]) for own, build in offered if wanted.allows(own))
            yield from (
                (build.version.series, wanted.lines[0]) for own, build in offered if wanted.touches(own)
            )
            if wanted.pinned < offered[-1][0]:
                # Below the catalog, torchvision 0.N went with torch 1.(N-1), and torchaudio 0.N with 1.N.
                minor = max(wanted.pinned.minor - 1, 0) if name == "torchvision" else wanted.pinned.minor
                yield Version.parse(f"1.{minor}"), wanted.lines[0]
    for entry in listing.entries:
        if found := re.search(r"(?:^pt|torch_?)([12])\.?(\d{1,2})", entry.build):
            yield Version.parse(f"{found[1]}.{found[2]}"), entry.written
    for _, line in listing.indexes:
        if found := re.match(r"\d{1,2}\.\d{1,2}", addresses.pyg_page_torch(line.text()) or ""):
            yield Version.parse(found[0]), line


def is_export(listing: Listing) -> bool:
    return (
        sum("=" in entry.spec and entry.name in import_rules().export_signs for entry in listing.entries) > 1
    )
