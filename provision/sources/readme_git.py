"""The packages that a repository's README takes from other git repositories, or by address."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from provision.catalog.modules import git_requirement
from provision.core.specs import GitAddress
from provision.core.text import read_text
from provision.sources.readme import FENCE, Readme

_GIT_ADDRESS = re.compile(
    r"git\+(https?|file)://[\w.:/-]*/(?P<repository>[\w.-]+?)(\.git)?/?(@[\w./-]+)?"
    r"(#[\w=&./-]+)?"
)
_WHEEL_ADDRESS = re.compile(r"(https?|file)://[\w.:/-]*/(?P<name>\w+)-[\w.+%]+-py3-none-any\.whl")
_NAME_IN_FRAGMENT = re.compile(r"(?:egg=|subdirectory=[\w./-]*?)([\w.-]+)/?(?=&|$)")
_CLONE = re.compile(
    r"(?P<options>[^\n`]*?)(?:(?P<scheme>https?|file)://|(?<!/)git@)"
    r"(?P<path>[\w.:/-]*/(?P<name>[\w.-]+?))(?:\.git)?/?"
    r"(?![\w./@:-])(?: +(?:\./)?(?P<folder>\w[\w./-]*))?(?P<rest>[^\n]*(?:\n[^\n]*){0,6})"
)
_INSTALL = re.compile(
    r"\bsetup\.py +(?:build\S* +)?(?:install|develop)\b"
    r"|\bpip3? +install +(?:-[\w-]+ +)*(?<!-r )(?<!--requirement )[\"']?"
    r"(?P<path>\.[\w./-]*|[\w.-]+/[\w./-]*|(?<=-e )[\w.-]+)"
)
_BRANCH = re.compile(r"(?:-b|--branch)[ =](\w[\w./-]*)")
_CHECKOUT = re.compile(r"\bgit +(?:checkout|reset +--hard) +(?:tags/)?(\w[\w./-]*)")
# After these, the checkout is not what an address would give.
_OTHER_CHANGE = re.compile(r"\bgit +(?!submodule)|\b(patch|sed|cp) ")
_FILE = re.compile(r"\.(txt|whl|gz|zip)/$")
_CD = re.compile(r"\b(?:cd|pushd) +([\w./-]+)")
_LINK = re.compile(r"https://[\w.-]+/[\w.-]+/(?P<name>[\w.-]*[\w-])(?=/?(?:[)>\s]|[.,]\s|\.?$))")
_GIT_HOST = re.compile(r"https://(git(hub|lab|ee)?|bitbucket|codeberg)\.")

_HEADING = re.compile(r"^(#+ .*|.+(?=\n[=-]{3,} *$))", re.MULTILINE)
_ABOUT_NEEDS = re.compile(r"\b(requirement|dependenc|prerequisite|install|set ?up)", re.IGNORECASE)
_ITEM = re.compile(r"^ *(?:[-*+]|\d+\.) .*", re.MULTILINE)


class _Source(NamedTuple):
    repository: str
    address: str


class Clone(NamedTuple):
    address: GitAddress
    # From the top of the checkout.
    folder: Path
    is_recursive: bool


@dataclass(frozen=True)
class ReadmeGit:
    readme: Readme

    def address(self, name: str, *, is_module: bool = False) -> str | None:
        """What to give pip for a package that the README installs from git. Never an address with a login.

        A module's name may be a part of its repository's, as thinplate is of py-thin-plate-spline. Only for
        a module that is missing does a mere link count.
        """
        letters, given = _letters(name), [*self._given_to_pip(), *self._cloned()]
        given += (
            _Source(part, one.address) for one in given[:] for part in _NAME_IN_FRAGMENT.findall(one.address)
        )
        linked = [one for one in self._linked() if is_module and not self._is_own(one.repository)]
        addresses = [one.address for one in (*given, *linked) if _letters(one.repository) == letters]
        if is_module and len(letters) > 4:
            addresses += (one.address for one in given if letters in _letters(one.repository))
        return next(iter(addresses), None)

    def requirement(self, name: str, *, is_module: bool = False) -> str | None:
        """The README's address, or else that of a well-known package that only git has."""
        address, known = self.address(name, is_module=is_module), git_requirement(name)
        # The catalog's line may have a tag.
        if not address or (known and address.removesuffix(".git").lower() in known.lower()):
            return known
        return address if is_module else f"{name} @ {address}"

    def clones_in_place(self) -> Iterator[Clone]:
        """Those that it clones and does not install, and that are not there yet."""
        for before, clone in self._clones():
            entered = (one for one in _CD.findall(before) if not self._is_own(Path(one).name))
            folder = Path(os.path.normpath(os.path.join(*entered, clone["folder"] or clone["name"])))
            is_outside = folder.is_absolute() or ".." in folder.parts or re.search(r"\bcd +[~$]", before)
            if not (
                is_outside or _INSTALL.search(clone["rest"]) or any((self.readme.folder / folder).glob("*"))
            ):
                is_recursive = "--recurs" in clone[0].partition("\n")[0]
                yield Clone(_address_of(clone, clone["rest"]), folder, is_recursive)

    def _given_to_pip(self) -> Iterator[_Source]:
        """A wheel that is compiled was made for the author's stack."""
        for word in self.readme.pip_words():
            if found := _GIT_ADDRESS.fullmatch(word):
                yield _Source(found["repository"], word)
            elif found := _WHEEL_ADDRESS.fullmatch(word):
                yield _Source(found["name"], word)

    def _clones(self) -> Iterator[tuple[str, re.Match[str]]]:
        """Those of other repositories, each with the commands before it in its block."""
        for block in self.readme.text.split(FENCE):
            parts = re.split(r"\bgit +clone\b", block)
            for number, clone in enumerate(map(_CLONE.match, parts[1:]), 1):
                if clone and not self._is_own(clone["name"]):
                    yield "".join(parts[:number]), clone

    def _cloned(self) -> Iterator[_Source]:
        """Those that it clones, and then installs."""
        for _, clone in self._clones():
            if not (install := _INSTALL.search(clone["rest"])):
                continue
            steps, top = clone["rest"][: install.start()], (clone["folder"] or clone["name"]).strip("/")
            parts = "/".join([*_CD.findall(steps), install["path"] or ""]).split("/")
            path = "/".join(part for part in parts if part not in ("", "."))
            _, is_inside, inside = f"/{path}/".partition(f"/{top}/")
            is_changed = _OTHER_CHANGE.search(_CHECKOUT.sub("", steps))
            if not is_inside or ".." in inside or _FILE.search(inside) or is_changed:
                continue
            address = _address_of(clone, steps)
            yield _Source(clone["name"], f"{address}{inside and f'#subdirectory={inside[:-1]}'}")

    def _linked(self) -> Iterator[_Source]:
        """Those that it links to on a line about installing, or in its list of what is needed."""
        lines = [line for line in self.readme.text.splitlines() if re.search(r"\b[Ii]nstall", line)]
        _, *parts = _HEADING.split("".join(self.readme.text.split(FENCE)[::2]))
        for heading, section in zip(parts[::2], parts[1::2], strict=True):
            lines += _ITEM.findall(section) if _ABOUT_NEEDS.search(heading) else []
        for link in (one for line in lines if "git clone" not in line for one in _LINK.finditer(line)):
            if _GIT_HOST.match(link[0]):
                yield _Source(link["name"].removesuffix(".git"), f"git+{link[0]}")

    def _is_own(self, repository: str) -> bool:
        """A checkout may have been renamed, and an archive unpacks as NAME-BRANCH."""
        folder = self.readme.folder.resolve()
        remotes = re.findall(
            r"url *= *\S*/([\w.-]+?)(?:\.git)?$",
            read_text(folder / ".git/config").split("[submodule")[0],
            re.M,
        )
        names = (folder.name, re.sub("-(main|master)$", "", folder.name), *remotes)
        return _letters(repository) in map(_letters, names)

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


def _address_of(clone: re.Match[str], steps: str) -> GitAddress:
    """`steps` follow the clone, and may check out a revision."""
    host = clone["path"] if clone["scheme"] else clone["path"].replace(":", "/")
    revisions = [*_BRANCH.findall(clone["options"]), *_CHECKOUT.findall(steps)]
    return GitAddress(f"{clone['scheme'] or 'https'}://{host}", "".join(revisions[-1:]), "")


def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
