"""The packages that a repository's README takes from other git repositories."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from provision.catalog.modules import git_requirement
from provision.core.specs import GitAddress
from provision.sources.readme import FENCE, Readme

_GIT_ADDRESS = re.compile(
    r"git\+(https?|file)://[\w.:/-]*/(?P<repository>[\w.-]+?)(\.git)?/?(@[\w./-]+)?"
    r"(#[\w=&./-]+)?"
)
_CLONE = re.compile(
    r"(?P<options>[^\n`]*?)(?:(?P<scheme>https?|file)://|git@)(?P<path>[\w.:/-]*/(?P<name>[\w.-]+?))(?:\.git)?/?"
    r"(?![\w./@:-])(?: +(?P<folder>\w[\w./-]*))?(?P<rest>[^\n]*(?:\n[^\n]*){0,6})"
)
_INSTALL = re.compile(
    r"\bsetup\.py +(?:build\S* +)?(?:install|develop)\b"
    r"""|\bpip3? +install +(?:-[\w-]+ +)*(?<!-r )["']?(?P<path>\.[\w./-]*|[\w.-]+/[\w./-]*|(?<=-e )[\w.-]+)"""
)
_REVISION = re.compile(r"(?:(?:-b|--branch)[ =]|git +(?:checkout|reset +--hard) +)(?:tags/)?(\w[\w./-]*)")
_CD = re.compile(r"\b(?:cd|pushd) +([\w./-]+)")
_LINK = re.compile(r"https://[\w.-]+/[\w.-]+/(?P<name>[\w.-]*[\w-])(?=/?(?:[)>\s]|[.,]\s|\.?$))")
_GIT_HOST = re.compile(r"https://(git|bitbucket\.|codeberg\.)")


class _Source(NamedTuple):
    repository: str
    address: str


@dataclass(frozen=True)
class ReadmeGit:
    readme: Readme

    def address(self, name: str, *, is_module: bool = False) -> str | None:
        """What to give pip for a package that the README installs from git. Never an address with a login.

        A module's name may be a part of its repository's, as thinplate is of py-thin-plate-spline.
        """
        letters = _letters(name)
        found = [
            *(
                _Source(one["repository"], one[0])
                for one in filter(None, map(_GIT_ADDRESS.fullmatch, self.readme.pip_words()))
            ),
            *(one for one in (*self._cloned(), *self._linked()) if not self._is_own(one.repository)),
        ]
        addresses = [one.address for one in found if _letters(one.repository) == letters]
        if is_module and len(letters) > 4:
            addresses += (one.address for one in found if letters in _letters(one.repository))
        return next(iter(addresses), None)

    def requirement(self, name: str, *, is_module: bool = False) -> str | None:
        """The README's address, or else that of a well-known package that only git has."""
        if address := self.address(name, is_module=is_module):
            return address if is_module else f"{name} @ {address}"
        return git_requirement(name)

    def _cloned(self) -> Iterator[_Source]:
        """Those that it clones, and then installs."""
        for block in self.readme.text.split(FENCE):
            for clone in filter(None, map(_CLONE.match, re.split(r"\bgit +clone\b", block)[1:])):
                if not (install := _INSTALL.search(clone["rest"])):
                    continue
                steps, top = clone["rest"][: install.start()], (clone["folder"] or clone["name"]).strip("/")
                parts = "/".join([*_CD.findall(steps), install["path"] or ""]).split("/")
                path = "/".join(part for part in parts if part not in ("", "."))
                _, is_inside, inside = f"/{path}/".partition(f"/{top}/")
                if not is_inside or ".." in inside:
                    continue
                host = clone["path"] if clone["scheme"] else clone["path"].replace(":", "/")
                revisions = _REVISION.findall(f"{clone['options']} {steps}")
                repository = f"{clone['scheme'] or 'https'}://{host}"
                address = GitAddress(repository, "".join(revisions[-1:]), "")
                yield _Source(clone["name"], f"{address}{inside and f'#subdirectory={inside[:-1]}'}")

    def _linked(self) -> Iterator[_Source]:
        """Those that it links to on a line about installing."""
        lines = (line for line in self.readme.text.splitlines() if re.search(r"\b[Ii]nstall", line))
        for link in (one for line in lines if "git clone" not in line for one in _LINK.finditer(line)):
            if _GIT_HOST.match(link[0]):
                yield _Source(link["name"].removesuffix(".git"), f"git+{link[0]}")

    def _is_own(self, repository: str) -> bool:
        return _letters(repository) == _letters(self.readme.folder.resolve().name)

    def clone_command(self, module: str) -> str | None:
        """The README's line that takes it from a git repository."""
        name = re.sub("[-_]", "[-_]?", re.escape(module))
        pattern = rf"(git +clone|pip3? +install[^\n`]*git\+)[^\n`]*\b{name}\b[^\n`]*"
        found = re.search(pattern, self.readme.text, re.I)
        return found[0].strip() if found else None

    def link_to(self, module: str) -> str | None:
        """Its link to another repository of that name."""
        links = (one for one in _LINK.finditer(self.readme.text) if _letters(one["name"]) == _letters(module))
        return None if self._is_own(module) else next((one[0] for one in links), None)


def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
