"""The names in conda specs and pip requirements."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

Manager = Literal["conda", "pip"]

BARE_ADDRESS = re.compile(r"(git\+\w+|https?|file)://\S+")
_GIT_ADDRESS = re.compile(r"git\+(\w+://[^/]*/[^@#]*)(?:@([^#]+))?(#.*)?")


class GitAddress(NamedTuple):
    repository: str
    # A branch, a tag or a commit. Empty for the default branch.
    revision: str
    fragment: str

    @classmethod
    def of(cls, spec: str) -> "GitAddress | None":
        found = _GIT_ADDRESS.fullmatch(pip_address(spec) or "")
        return cls(*found.groups("")) if found else None

    def __str__(self) -> str:
        return f"git+{self.repository}{self.revision and '@'}{self.revision}{self.fragment}"

    @property
    def names_commit(self) -> bool:
        return bool(re.fullmatch(r"[0-9a-f]{7,64}", self.revision))

    @property
    def subdirectory(self) -> str:
        return "".join(re.findall(r"[#&]subdirectory=([^&]*)", self.fragment))


def conda_name(spec: str) -> str:
    return re.split(r"[ =<>!~\[]", spec.rpartition("::")[2], maxsplit=1)[0].lower()


def pip_address(spec: str) -> str | None:
    """For a requirement that names a repository or a file instead of a version."""
    found = BARE_ADDRESS.search(spec)
    return found[0] if found else None


def pip_name(spec: str) -> str:
    """A bare address goes by its egg, else by its last part: only its build knows the true name."""
    if BARE_ADDRESS.match(spec):
        egg = re.search(r"[#&]egg=([\w.-]+)", spec)
        last = re.sub(r"@[^/@]*$", "", spec.partition("#")[0]).rstrip("/").rpartition("/")[2]
        spec = egg[1] if egg else re.sub(r"(-\d.*|\.git|\.zip|\.tar\.gz)$", "", last)
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", spec, maxsplit=1)[0]).lower()


def merge_specs(old: Iterable[str], new: Iterable[str], name_of: Callable[[str], str]) -> tuple[str, ...]:
    """A new spec for a package takes the place of its old ones."""
    new = list(new)
    merged = ([one for one in new if name_of(one) == name_of(spec)] or [spec] for spec in old)
    return tuple(dict.fromkeys([*(spec for specs in merged for spec in specs), *new]))


def mended_range(spec: str) -> str:
    """Mends what older releases of pip accepted: numpy>=1.25<2, numpy>=1. and numpy>=1.25.*."""
    spec = re.sub(r"([<>]=? ?\d+(?:\.\d+)*)\.\*?(?=[\s,;)]|$)", r"\1", spec)
    return re.sub(r"^([\w.-]+ ?[<>]=? ?[\d.]+) ?(?=[<>!])", r"\1,", spec)
