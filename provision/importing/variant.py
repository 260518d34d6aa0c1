"""Which CUDA a file means. Many lines hint at it, and some more reliably than others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from urllib.parse import unquote

from provision.catalog import FRAMEWORKS, load_catalog
from provision.catalog.import_rules import import_rules
from provision.core import BadInput, Remedy, Version, retry_with
from provision.core.documents import Node
from provision.importing import addresses
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustments, Entry, Listing, quoted

_TAG = re.compile(r"cu(?:da)?[-_]?(?:(\d{1,2})\.(\d)|(1\d|[89])(\d)|(1\d))(?!\d)")


class Weight(IntEnum):
    """Lines of the first weight that a file has must agree. Those of later ones are overruled."""

    BUILD = 0
    INDEX = 1
    TOOLKIT = 2
    HINT = 3


@dataclass(frozen=True)
class Claim:
    # None for the CPU.
    cuda: Bound | None
    weight: Weight
    line: Node

    def allows(self, cuda: Version | None) -> bool:
        return self.cuda is None if cuda is None else self.cuda is not None and self.cuda.touches(cuda)

    @property
    def flag(self) -> str | None:
        """The value of --cuda that says the same."""
        pinned = self.cuda and self.cuda.pinned
        return "cpu" if self.cuda is None else ".".join(pinned.text.split(".")[:2]) if pinned else None


def cuda_in(text: str) -> Version | None:
    """Of cu113, cuda11.3, pt22cu121 or cuda12x."""
    found = _TAG.search(unquote(text).lower())
    return Version.parse(".".join(filter(None, found.groups()))) if found else None


def cuda_claims(listing: Listing, framework: str, changes: Adjustments) -> list[Claim]:
    """The claims that decide. They agree with one another, or this raises."""
    claims = list(_claims(listing, framework))
    deciding = [claim for claim in claims if claim.weight == min(other.weight for other in claims)]
    named = (claim.cuda.pinned.series for claim in claims if claim.cuda and claim.cuda.pinned)
    possible = (None, *load_catalog().cuda, *named)
    agreed = [cuda for cuda in possible if all(claim.allows(cuda) for claim in deciding)]
    overruled = [claim for claim in claims if not any(map(claim.allows, agreed))]
    # Between two toolkits, neither of which is the framework's own, nothing shows which is the mistake.
    own_lines = [entry.written for entry in listing.named(framework)]
    is_the_frameworks = any(claim.line in own_lines for claim in deciding)
    majors = {Version.parse(claim.flag).major for claim in claims if _names_a_toolkit(claim) and claim.flag}
    if not agreed or (len(majors) > 1 and not is_the_frameworks):
        raise _contradiction(sorted(claims, key=lambda claim: claim.weight))
    for claim in overruled:
        changes.add("Overruled", claim.line.text(), f"{deciding[0].line.text()} decides the CUDA version.")
    return deciding


def _names_a_toolkit(claim: Claim) -> bool:
    return claim.cuda is not None and claim.weight in (Weight.BUILD, Weight.TOOLKIT)


def _contradiction(claims: list[Claim]) -> BadInput:
    distinct: dict[object, Claim] = {}
    for claim in claims:
        distinct.setdefault(claim.flag or claim.cuda, claim)
    flags = [claim.flag for claim in distinct.values() if claim.flag]
    # `cpuonly` beside a toolkit is a leftover, and so may be any of the other lines.
    meant = "auto" if "cpu" in flags else next(iter(flags), "auto")
    return BadInput(
        f"{claims[0].line.origin} contradicts itself about CUDA: {', '.join(flags) or 'no version fits it'}.",
        [quoted(claim.line) for claim in distinct.values()],
        code="file-contradictory",
        fix=Remedy("Say which one is meant with --cuda, such as:", retry_with(cuda=meant)),
    )


def _claims(listing: Listing, framework: str) -> Iterator[Claim]:
    """The framework's own lines come first."""
    from_a_mac = any(entry.name in import_rules().mac_signs for entry in listing.entries)
    own = listing.named(framework)
    # conda-forge's build for CUDA 11.2 or 12.0 is meant to run on the later libraries of that major version.
    loose = any(re.match(r"\*?cuda\d{3}", entry.build) for entry in own)
    # A build that takes its libraries from pytorch-cuda does not use a cudatoolkit beside it.
    if listing.named("pytorch-cuda") and any(re.match(r"py.*cuda", entry.build) for entry in own):
        loose = True
    # Beside a wheel that brings its own CUDA, a cudatoolkit is there for the other framework.
    others = (name for name in FRAMEWORKS if name != framework)
    if listing.named(*others) and any(entry.manager == "pip" and cuda_in(entry.build) for entry in own):
        loose = True
    # Beside pytorch-cuda, an export has a cuda-version only because some part of the toolkit brought it.
    has_selector = any(entry.build for entry in listing.named("pytorch-cuda"))
    passed = (framework, "cuda-version") if has_selector else (framework,)
    for entry in (*own, *(entry for entry in listing.entries if entry.project not in passed)):
        for claim in _entry_claims(entry, framework, loose):
            if claim.cuda is not None or not from_a_mac:
                yield claim
    for _, line in listing.indexes:
        url = line.text()
        is_stack_index = addresses.is_torch_index(url) or addresses.pyg_page_torch(url)
        if cuda := cuda_in(url):
            yield Claim(Bound.starting(cuda), Weight.INDEX if is_stack_index else Weight.HINT, line)
        elif is_stack_index and re.search(r"\bcpu\b", unquote(url)):
            yield Claim(None, Weight.INDEX, line)
    for line in listing.channels:
        if "/label/" in line.text() and (cuda := cuda_in(line.text().partition("/label/")[2])):
            yield Claim(Bound.starting(cuda), Weight.TOOLKIT, line)


def _entry_claims(entry: Entry, framework: str, loose: bool) -> Iterator[Claim]:
    groups, line = import_rules().cuda, entry.written
    in_conda = entry.manager == "conda"
    of_stack = entry.project in (framework, "torch-geometric", *load_catalog().tied)
    tag = cuda_in(entry.build)
    if entry.project == framework and not in_conda:
        # As in jax[cuda12].
        tag = tag or cuda_in(entry.spec.partition("]")[0])
    if of_stack and tag:
        yield Claim(Bound.starting(tag), Weight.BUILD, line)
    elif entry.name in ("cpuonly", "pytorch-cpu") or (
        entry.project == framework and "cpu" in f"{entry.name} {entry.build}"
    ):
        yield Claim(None, Weight.BUILD, line)
    elif in_conda and entry.name in groups["runtime"] and entry.bound:
        overruled = loose and entry.name != "pytorch-cuda"
        yield Claim(entry.bound, Weight.TOOLKIT if overruled else Weight.BUILD, line)
    elif entry.name.startswith("nvidia-cuda-runtime") and entry.bound:
        yield Claim(entry.bound, Weight.INDEX, line)
    elif in_conda and entry.name in groups["toolkit"] and entry.bound:
        yield Claim(entry.bound, Weight.TOOLKIT, line)
    elif in_conda and entry.name in groups["part"] and entry.bound:
        yield Claim(entry.bound, Weight.HINT, line)
    elif cuda := cuda_in(entry.channel.partition("/label/")[2]):
        yield Claim(Bound.starting(cuda), Weight.TOOLKIT, line)
    elif cuda := tag or cuda_in(entry.name):
        yield Claim(Bound.starting(cuda), Weight.HINT, line)
