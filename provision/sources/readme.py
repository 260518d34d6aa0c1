"""What a repository's README tells its users to type."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from provision.catalog.import_rules import import_rules
from provision.core.text import read_text

_LAUNCHER = r"\b(?:python[\d.]*|torchrun|deepspeed|accelerate +launch)\b"
_ARGUMENTS = r"[^\n`|;&]*?(?<![^\s])"
# The first module or file that the command names, other than a launcher.
_SCRIPT = re.compile(
    rf"{_LAUNCHER}{_ARGUMENTS}(?:([\w./-]+\.py)\b|(?:-m|--module) +(?!torch\.|accelerate\.|pdb\b)([\w.]+))"
)
FENCE = "```"
_CD = re.compile(r"\bcd +([\w./-]+)")
_SHELL_SCRIPT = re.compile(r"[\w./-]+\.sh\b")
# One in another folder describes a part with needs of its own.
_GUIDE = re.compile(r"(?<![\w./-])(?:\./)?(?:docs?/)?[\w-]+\.md\b")
_PIP_INSTALL = re.compile(r"\bpip3? +install +((?:[^\n`#|;&]|(?<=\S)[#&](?=egg=|subdirectory=))*)")
# In a sentence, only backticks tell where the command ends.
_WHOLE_COMMAND = re.compile(
    rf"(?:^|`|&&)[ \t$!>*\d.)-]*(?:sudo |RUN )?(?:python[\d.]* -m )?{_PIP_INSTALL.pattern}", re.MULTILINE
)
# A line of a list or a table, such as "* timm 0.4.9" or "- [tqdm](...) (tested on 4.2)". Not a minimum.
_STATED_VERSION = re.compile(
    r"[ *+|`\[-]*([A-Za-z][\w-]*)(?:]\(\S*\))?[ *`]*(?:[ :|(]|==?)[ `(]*(?:tested (?:on|with) |version )?"
    r"v?(\d+(?:\.\d+){1,2})[ `*)|]*",
    re.IGNORECASE,
)
_SETUP_COMMAND = re.compile(r"\bsetup\.py +(?:develop|install)((?: +--[\w-]+)*)")
_EXAMPLES = re.compile(r"\bexamples?/(?:[\w-]+(?:/|(?![\w.-])))*")


def _words(lines: Iterable[str]) -> list[str]:
    return [word.strip("'\"") for line in lines for word in line.split()]


class ScriptCommand(NamedTuple):
    # One of these two is empty.
    file: str
    module: str
    # That of the last `cd` before it, in the same block of code.
    folder: str = ""


@dataclass(frozen=True)
class Readme:
    folder: Path
    with_guides: bool = True

    @property
    def file(self) -> Path | None:
        """GitHub also shows one in .github or docs as the repository's."""
        places = (self.folder / one for one in ("", ".github", "docs"))
        found = (
            [one for one in place.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*") if one.is_file()] for place in places
        )
        return min(next(filter(None, found), []), key=lambda path: len(path.name), default=None)

    @cached_property
    def text(self) -> str:
        """With the guides and the shell scripts that it names, since those hold the commands."""
        files, texts = [readme] if (readme := self.file) else [], []
        entered = self._entered(read_text(readme)) if readme else []
        for file in files:
            texts.append(read_text(file))
            guides = _GUIDE.findall(texts[-1]) if self.with_guides and file == files[0] else []
            guides = [one for one in guides if Path(one).stem not in import_rules().guides_for_developers]
            names = (name for name in (*_SHELL_SCRIPT.findall(texts[-1]), *guides) if ".." not in name)
            named = dict.fromkeys(self._located(name.lstrip("/"), entered) for name in dict.fromkeys(names))
            files += [one for one in named if one not in files]
        return f"\n{FENCE}\n".join(filter(None, texts)).replace("\\\n", " ").strip()

    def _entered(self, text: str) -> list[Path]:
        names = (one.removeprefix(f"{self.folder.resolve().name}/") for one in _CD.findall(text))
        return [self.folder / one for one in dict.fromkeys(names) if ".." not in one and one[:1] != "/"]

    def _located(self, name: str, entered: list[Path]) -> Path:
        """At the top, or else in a folder that the README enters."""
        places = (one / name for one in (self.folder, *entered))
        return next(filter(os.path.isfile, places), self.folder / name)

    def develops(self, project: Path) -> bool:
        """Whether it installs a subfolder as an editable package."""
        path, here = rf"(\S*/)?{re.escape(project.name)}/?", r"(install +-e +\./?\s|setup\.py +develop)"
        return bool(re.search(rf"install +-e +{path}\s|\bcd +{path}\s((?!cd )[^`])*{here}", f"{self.text}\n"))

    def scripts(self) -> list[ScriptCommand]:
        """Each that it runs, in its order."""
        commands = []
        for block in self.text.split(FENCE):
            folder = ""
            for cd, file, module in re.findall(f"{_CD.pattern}|{_SCRIPT.pattern}", block):
                folder = cd or folder
                commands += [] if cd else [ScriptCommand(file, module, folder)]
        return commands

    def arguments_of(self, script: Path) -> list[str]:
        """Those of the first command that runs it. Its whole path counts for more than the end of that."""
        commands = re.findall(rf"{_LAUNCHER}{_ARGUMENTS}(?:\./)?([\w./-]+\.py)\b([^\n`|;&#]*)", self.text)
        own = [one for one in commands if f"/{script}".endswith(f"/{one[0]}")]
        return _words([max(own, key=lambda one: len(one[0]))[1]] if own else [])

    def pip_arguments(self) -> list[str]:
        return _PIP_INSTALL.findall(self.text)

    def pip_words(self) -> list[str]:
        return _words(self.pip_arguments())

    def pip_names(self) -> list[str]:
        """Those words that are surely packages, and not prose or paths."""
        lines = (re.sub(r"(^| )-[erc] +\S+|\(.*", "", one) for one in _WHOLE_COMMAND.findall(self.text))
        return _words(lines)

    def stated_versions(self) -> list[tuple[str, str]]:
        """Names with the versions that the author used. A name need not be a package's."""
        lines = (" ".join(line.split()) for line in self.text.splitlines())
        found = filter(None, map(_STATED_VERSION.fullmatch, lines))
        # "LPIPS: 0.11" is a result.
        return [(one[1], one[2]) for one in found if one[2].count(".") > 1 or not re.search(r"\||: ", one[0])]

    def example_folders(self) -> set[Path]:
        own = f"/{self.folder.resolve().name}/".lower()
        words = (one for one in re.split(r"[\s()]", self.text) if "://" not in one or own in one.lower())
        return {Path(found) for word in words for found in _EXAMPLES.findall(word)}

    def setup_flags(self) -> list[str]:
        """The options of its own that the README always gives to setup.py, such as --no_cuda_ext."""
        commands, script = _SETUP_COMMAND.findall(self.text), read_text(self.folder / "setup.py")
        flags = [
            flag for flag in "".join(commands[:1]).split() if all(flag in one.split() for one in commands)
        ]
        return [flag for flag in flags if re.search(f"[\"']{re.escape(flag)}[\"']", script)]
