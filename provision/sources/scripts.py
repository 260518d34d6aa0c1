"""Which files of a repository are its main scripts: those that its README runs, or that are so named."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.core import Version, pip_name
from provision.core.text import read_text
from provision.sources.declared import PROJECT_FILES
from provision.sources.import_graph import ImportGraph
from provision.sources.readme import Readme
from provision.sources.repository import Statement, is_side_file
from provision.sources.submodules import empty_submodules
from provision.sources.version_tests import Versions

_ENTRY_POINT = re.compile(r"= *[\"']?([A-Za-z_][\w.]*):[A-Za-z_]\w*[\"']")
# Among a developer's tools, run*.py may be anything.
_INSIDE = re.compile(r"((src|code)/|(scripts|tools|bin)/(?!run))[^/]+$")
_LOADS_EXTENSION = re.compile(r"cpp_extension(\.| +import .*\b)load(_inline)?\b")
_FOR_CUDA = re.compile(r"\.cu\b|cuda_sources|extra_cuda_cflags|\bnvcc\b|TORCH_CUDA_ARCH_LIST")
_READS_METADATA = re.compile(r"importlib[._]metadata|get_distribution\(")
_STARTS_PROGRAMS = re.compile(r"\bos\.(system|popen)\(|\bsubprocess\b")
# A command line in a string, or a list of words. Its start may be a variable: f"{launch} train.py".
_LAUNCHED = re.compile(
    r"""^[^#\n]*(?:["'](?:\w+=\S+ +)*python[\d.]*|sys\.executable|f["']\{\w+}(?: +--[\w=-]+)*(?= ))"""
    r"""(?:[\s"',}]|f(?=["']))+(?:-u[\s"',]+)?([\w./-]+\.py)\b""",
    re.MULTILINE,
)
# Also after >>>, or in a notebook's JSON.
_IMPORT = re.compile(r"""^[\s">]*(?:from|import) +([\w.]+)""", re.MULTILINE)
_LISTS = "*requirement*.txt"
_IS_TEST = re.compile(r"^(import .*|from )\b(pytest|unittest)\b|^def test_\w+\(\)", re.MULTILINE)
_IS_SCRIPT = re.compile(r"^if __name__ *==|^\w.*\.parse_args\(", re.MULTILINE)


def has_role(script: Path, role: str) -> bool:
    names = import_rules().scripts
    if role == "prepares" and any(one in names["about_data"] for one in (script.stem, script.parent.name)):
        return script.stem in names[role] or not (_may_train(script) or script.stem in names["results"])
    return script.stem in names[role]


def _may_train(script: Path) -> bool:
    """As MyTrain.py does. make_train.py does not, so this is for where nothing better is known."""
    return has_role(script, "trains") or script.stem.lower().endswith("train")


def leading(main: Sequence[Path]) -> list[Path]:
    """The first main script, and the first that trains."""
    work = _work(main)
    return [*work[:1], *[one for one in work if has_role(one, "trains")][:1]]


def are_essential(some: Collection[Path], main: Sequence[Path]) -> bool:
    """Whether they are the work itself: a leading script, or half of them."""
    work = _work(main)
    return bool(main) and (
        any(one in some for one in leading(main)) or 2 * sum(one in some for one in work) >= len(work)
    )


def _work(main: Sequence[Path]) -> Sequence[Path]:
    return [one for one in main if not has_role(one, "prepares")] or main


@dataclass(frozen=True)
class Scripts:
    folder: Path
    python: Version | None = None
    versions: Versions | None = None

    @cached_property
    def readme(self) -> Readme:
        return Readme(self.folder)

    @cached_property
    def graph(self) -> ImportGraph:
        return ImportGraph(self.folder, self.readme, self.python, self.versions)

    def documented(self, *, with_guides: bool = True) -> list[Path]:
        """Those of the README in its order, and then the project's own commands."""
        readme = self.readme if with_guides else Readme(self.folder, with_guides=False)
        named = filter(None, [*(self._find(*found) for found in readme.scripts()), *self._commands()])
        # A README in docs may only say how to build those.
        if readme.file and readme.file.parent == self.folder / "docs":
            named = filter(lambda one: one.parts[0] != "docs", named)
        scripts = (path for one in named for path in (*self._launched_by(one), one))
        return [path for path in dict.fromkeys(scripts) if path.name != "setup.py"]

    def _launched_by(self, script: Path) -> list[Path]:
        """What a script runs in its place. If it imports packages itself, only the training counts."""
        text = self.graph.texts[script]
        files = _LAUNCHED.findall(text) if _STARTS_PROGRAMS.search(text) else []
        if not files or has_role(script, "prepares"):
            return []
        if self.graph.needs(script):
            files = [one for one in files if _may_train(Path(one))]
        return list(filter(None, (self._find(file, "", str(script.parent)) for file in files)))

    def _commands(self) -> list[Path | None]:
        declared = "".join(read_text(self.folder / name) for name in PROJECT_FILES)
        return [self._find("", module) for module in _ENTRY_POINT.findall(declared)]

    def run_uninstalled(self) -> bool:
        """Whether its scripts find its code when they are run from its folder, as with `python -m`."""
        files = (self._find(*one) for one in self.readme.scripts() if one.file)
        in_subfolders = any(one and one.parent.name for one in (*files, *self._commands()))
        packages = (text for path, text in self.graph.texts.items() if path.name == "__init__.py")
        needs_install = (self.folder / "src").is_dir() or any(map(_READS_METADATA.search, packages))
        # A library is imported from other folders.
        return bool(self.main) and not in_subfolders and not needs_install

    @cached_property
    def main(self) -> list[Path]:
        """Without the demos and tools in a folder that has its own list of requirements."""
        own = self.documented(with_guides=False)
        # The guides describe every part. Where the README runs the work itself, they add only how to train.
        has_work = any(
            not one.parent.name or has_role(one, "usual") or has_role(one, "results") for one in own
        )
        documented = [
            one for one in self.documented() if one in own or not has_work or has_role(one, "trains")
        ]
        if all(has_role(one, "prepares") for one in documented):
            documented += [one for one in self.usual() if one not in documented]
        return [one for one in documented if not self._is_add_on(one)] or documented

    def _is_add_on(self, script: Path) -> bool:
        return self._has_own_list(script) and not has_role(script, "trains")

    def _has_own_list(self, script: Path) -> bool:
        shared = self.list_for_first and self.list_for_first.parent
        return any(any((self.folder / one).glob(_LISTS)) for one in script.parents[:-1] if one != shared)

    @cached_property
    def list_for_first(self) -> Path | None:
        """A subfolder's list of requirements that the README installs, if the work itself is there."""
        for path in sorted(self.folder.glob(f"*/{_LISTS}")):
            name = rf"(\S*/)?{re.escape(path.parent.name)}"
            told = rf"(\bcd +{name}/?\s[^\n]*install -r +|install -r +{name}/){re.escape(path.name)}"
            if re.search(told, self.readme.text) and all(one.parent.name for one in self.usual()):
                first = leading(self.documented(with_guides=False))[:1]
                if first and first[0].parts[0] == path.parent.name and has_role(first[0], "results"):
                    return path.relative_to(self.folder)
        return None

    def needs(self, path: Path) -> list[Statement]:
        """Those of a main script as it runs, and of any other file as it is imported."""
        return self.graph.needs_to_run(path) if path in self._are_run else self.graph.needs(path)

    @cached_property
    def _are_run(self) -> set[Path]:
        imported = set(self.shown_modules()).difference(self.documented())
        return {*self.main, *self.usual(), *self.for_training(), *self.for_results()} - imported

    def cannot_find(self, module: Path) -> Path | None:
        """A leading script that loads this module, but is run as a file from another folder."""
        as_modules = [self._find(*one) for one in self.readme.scripts() if one.module]
        top, module = self.folder.resolve(), module.resolve()
        for script in () if self.graph.sets_path else leading(self.main):
            loaded = (top / one for one in self.graph.reached_from([script], lazy=False))
            is_elsewhere = script not in as_modules and (top / script).parent != module.parent
            if is_elsewhere and any(one.with_suffix("").is_relative_to(module) for one in loaded):
                return script
        return None

    def named_projects(self) -> dict[str, str]:
        """Those that the README's `pip install` commands, and any list of requirements, take from PyPI.

        Each maps to its name with the extras that it is first given.
        """
        folders = {Path(), *(path.parent for path in self.graph.files)}
        lists = (path for one in folders for path in (self.folder / one).glob(_LISTS))
        lines = (line.partition("#")[0] for path in lists for line in read_text(path).splitlines())
        commands = (words for words in (*self.readme.pip_arguments(), *lines) if "://" not in words)
        specs = [re.sub("['\"]", "", word) for words in commands for word in words.split()]
        listed = self.listed_projects()
        return {
            name: name + "".join(re.findall(r"\[[\w,-]+]", spec))
            for spec in reversed(specs)
            if (name := pip_name(spec)) not in listed
        }

    def listed_projects(self) -> set[str]:
        """The names in its main list. If one of those is not installed, it was left out for a reason."""
        return set(map(pip_name, re.findall(r"^[ -]*(\w[\w.-]*)", self._main_list, re.MULTILINE)))

    def pins(self, project: str, version: str) -> bool:
        lists = "\n".join([self._main_list, *(read_text(self.folder / one) for one in PROJECT_FILES)])
        pins = re.findall(r"""(?:^[ -]*|["'])(\w[\w.-]*) *==? *([\w.]+)""", lists, re.MULTILINE)
        return (project, version) in ((pip_name(name), pinned) for name, pinned in pins)

    @cached_property
    def _main_list(self) -> str:
        conda = "".join(map(read_text, self.folder.glob("env*.y*ml")))
        is_project = any((self.folder / name).is_file() for name in PROJECT_FILES)
        return conda or ("" if is_project else read_text(self.folder / "requirements.txt"))

    def usual(self) -> list[Path]:
        """Those named like main scripts: at the top, else in a folder such as src, else the nearest."""
        named = [path for path in self.graph.files if has_role(path, "usual") and path.stem.isidentifier()]
        inside = [path for path in named if _INSIDE.match(str(path))]
        return [path for path in named if not path.parent.name] or inside or self._nearest()

    def for_results(self) -> list[Path]:
        """Those at the top that are named for giving results, other than the tests of a test runner."""
        named = (path for path in self.graph.files if not path.parent.name and has_role(path, "results"))
        return [path for path in named if not _IS_TEST.search(self.graph.texts[path])]

    def for_training(self) -> list[Path]:
        """Those named for it. If the README runs no script, any of them may be the one that is meant."""
        found, borrowed = self.usual(), set(self.graph.vendored.values())
        if not self.documented() and all(one.parent.name for one in found):
            own = (
                one for one in self.graph.files if borrowed.isdisjoint(one.parents) and not is_side_file(one)
            )
            found += (
                one
                for one in own
                if self._is_script(one) and one not in found and not self._has_own_list(one)
            )
        return [one for one in found if has_role(one, "trains")]

    def _nearest(self) -> list[Path]:
        scripts = [path for path in self.graph.files if self._is_script(path) and not is_side_file(path)]
        found = [one for one in scripts if has_role(one, "trains")] or [
            one for one in scripts if has_role(one, "results") or _may_train(one) or self._is_mentioned(one)
        ]
        depth = min((len(path.parts) for path in found), default=0)
        nearest = (path for path in found if len(path.parts) == depth)
        return sorted(nearest, key=lambda one: len(self.readme.text.partition(f"`{one}`")[0]))

    def _is_mentioned(self, path: Path) -> bool:
        """In a sentence, by a README that has no commands."""
        return f"`{path}`" in self.readme.text and not self.readme.scripts()

    def _is_script(self, path: Path) -> bool:
        return bool(_IS_SCRIPT.search(self.graph.texts[path]))

    def examples(self) -> list[Path]:
        """Those that the README names, or whose folder it names, unless they have a list of their own."""
        named = self.readme.example_folders()
        files = re.findall(r"[\w-]*(?:example|demo)[\w-]*\.py\b", self.readme.text, re.IGNORECASE)
        inside = (path for path in self.graph.files if named.intersection(path.parents) or path.name in files)
        return [path for path in inside if path.stem != "__init__" and not self._is_add_on(path)]

    def shown_modules(self) -> list[Path]:
        """Its own files that the README, or a notebook that the README names, imports."""
        names = (one for one in re.findall(r"[\w./-]+\.ipynb", self.readme.text) if ".." not in one)
        notebooks = (read_text(self.folder / re.sub(r"^(.*/blob/[^/]+)?/+", "", one)) for one in set(names))
        text = "\n".join([Readme(self.folder, with_guides=False).text, *notebooks])
        stems = {one.replace(".", "/") for one in _IMPORT.findall(text)}
        ends = {
            f"{top}{stem}{end}" for top in ("", "src/") for stem in stems for end in (".py", "/__init__.py")
        }
        return [path for path in self.library_files() if str(path) in ends]

    def is_library(self) -> bool:
        """Its README imports its package, and runs nothing. Any scripts are experiments or examples."""
        names = {path.parts[path.parts[0] == "src"] for path in self.library_files()}
        shown = _IMPORT.findall(Readme(self.folder, with_guides=False).text)
        imported = {one.partition(".")[0] for one in shown}
        are_aside = all(one.parts[0] in ("experiments", "examples") for one in self.main)
        return are_aside and not self.documented(with_guides=False) and not names.isdisjoint(imported)

    def library_files(self) -> list[Path]:
        """Those of its packages at the top or in src."""
        packages = {path.parent for path in self.graph.files if path.name == "__init__.py"}
        tops = {one for one in packages if one.parent in (Path(), Path("src"))}
        return [
            path for path in self.graph.files if tops.intersection(path.parents) and not is_side_file(path)
        ]

    def cuda_compiler_user(self) -> Path | None:
        """A file that the main scripts load, and that has torch compile CUDA code at run time."""
        loaders = {path: text for path, text in self.graph.texts.items() if _LOADS_EXTENSION.search(text)}
        users = {path for path, text in loaders.items() if _FOR_CUDA.search(text)}
        return min(users & self.graph.reached_from(self.main), default=None) if users else None

    @cached_property
    def empty_submodules(self) -> list[Path]:
        return empty_submodules(self.folder)

    def has_empty_submodule(self, inside: Path = Path()) -> bool:
        return any(one.is_relative_to(inside) for one in self.empty_submodules)

    def _find(self, file: str, module: str, folder: str = "") -> Path | None:
        """The README may have changed into a folder first, of which `folder` is the likeliest."""
        stem = module.replace(".", "/")
        endings = [os.path.normpath(file)] if file else [f"{stem}.py", f"{stem}/__main__.py"]
        found = (path for path in self.graph.files for end in endings if f"/{path}".endswith(f"/{end}"))
        meant = tuple(f"/{os.path.normpath(os.path.join(folder, end))}" for end in endings if folder)
        return min(found, key=lambda path: (not f"/{path}".endswith(meant), len(path.parts)), default=None)

    def side_scripts(self) -> set[Path]:
        """Those in subfolders that the README does not name and its scripts do not load. Many are stale."""
        others = self.unreached() if self.documented() else ()
        return {path for path in others if self._is_script(path)}

    def unreached(self, *, only_main: bool = False) -> set[Path]:
        """The files that the README does not name, and to which no script's import statements lead."""
        if not self.main:
            return set()
        top = (path for path in self.graph.files if not path.parent.name)
        others = () if only_main else (*self.usual(), *top)
        reached = self.graph.reached_from({*self.documented(), *self.main, *others})
        return {
            path for path in self.graph.files if path not in reached and path.name not in self.readme.text
        }
