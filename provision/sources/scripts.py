"""The scripts that a repository's README tells its users to run, and what each must be able to import."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from provision.catalog.modules import is_in_every_python, option_for_module
from provision.core import pip_name
from provision.core.text import read_text
from provision.sources.declared import PROJECT_FILES
from provision.sources.repository import Statement, own_files, statements_in

_LAUNCHER = r"\b(?:python[\d.]*|torchrun|deepspeed|accelerate +launch)\b"
_SCRIPT = re.compile(rf"{_LAUNCHER}[^\n`|;&]*?(?<![^\s])([\w./-]+\.py)\b|{_LAUNCHER} +-m +([\w.]+)")
_ENTRY_POINT = re.compile(r"= *[\"']?([A-Za-z_][\w.]*):[A-Za-z_]\w*[\"']")
_PIP_INSTALL = re.compile(r"\bpip3? +install +([^\n`#|;&]*)")
_SETUP_COMMAND = re.compile(r"\bsetup\.py +(?:develop|install)((?: +--[\w-]+)*)")
# Among a developer's tools, run*.py may be anything.
_INSIDE = re.compile(r"((src|code)/|(scripts|tools|bin)/(?!run))[^/]+$")
_LISTS = "*requirement*.txt"
_EXAMPLES = re.compile(r"\bexamples?/(?:[\w-]+(?:/|(?![\w.-])))*")
_IS_SCRIPT = re.compile(r"^if __name__ *==|^\w.*\.parse_args\(", re.MULTILINE)
_TRAINS = re.compile("main|train|fine_?tune", re.IGNORECASE)
_PREPARES = re.compile("extract|pre_?process|prepare|download", re.IGNORECASE)
_BY_NAME = re.compile(
    r"import_module|__import__|instantiate|pkgutil|get_class|locate\(|CLI\(|\bgin\.|\bexec\("
)
_USUAL = re.compile(r"(main|train|run|demo|inference)\w*\.py")


def are_essential(some: Collection[Path], main: Sequence[Path]) -> bool:
    """Whether they are the work itself: the first main script, the first that trains, or half of them."""
    work = [one for one in main if not _PREPARES.match(one.name)] or main
    leading = [*work[:1], *[one for one in work if _TRAINS.match(one.name)][:1]]
    return bool(main) and (
        any(one in some for one in leading) or 2 * sum(one in some for one in work) >= len(work)
    )


@dataclass(frozen=True)
class Scripts:
    folder: Path

    @cached_property
    def _files(self) -> list[Path]:
        return own_files(self.folder)

    @cached_property
    def _texts(self) -> dict[Path, str]:
        return {path: read_text(self.folder / path) for path in self._files}

    @cached_property
    def _own_names(self) -> set[str]:
        """A script may put any folder of the repository on Python's path."""
        packages = {path.parent for path in self._files if path.name == "__init__.py"}
        installed = {one for one in packages if self.vendored.get(one.name) in one.parents}
        files = [path for path in self._files if not installed.intersection(path.parents)]
        modules = {path.stem for path in files}
        if "PYTHONPATH" not in self.readme and not any("sys.path" in text for text in self._texts.values()):
            # Then a file such as utils/wandb.py is only named after the package that it uses.
            modules = {name for name in modules if not option_for_module(name)}
        return modules.union(*(path.parent.parts for path in files)) - self.vendored.keys()

    @cached_property
    def _added_to_path(self) -> list[Path]:
        """The folders whose names stand on a line that sets Python's path."""
        texts = (self.readme, *self._texts.values())
        lines = (line for text in texts for line in re.findall(r"(?:sys\.path|PYTHONPATH).*", text))
        names = {name for line in lines for name in re.findall(r"""[\w-]+(?=/?["':]|/?$)""", line)}
        return sorted({one for path in self._files for one in path.parents if one.name in names})

    @cached_property
    def vendored(self) -> dict[str, Path]:
        """The packages of other projects in its subfolders, which must be installed from there."""
        found: dict[str, Path] = {}
        folders = {folder for path in self._files for folder in path.parents[:-1]}
        for project in (one for one in sorted(folders) if self._is_project(one)):
            outside = (text for one, text in self._texts.items() if project not in one.parents)
            texts = chain(self.readme.splitlines(), outside)
            if not any(project.name in text and re.search("sys.path|PYTHONPATH", text) for text in texts):
                packages = (path.parent for path in self._files if path.name == "__init__.py")
                found |= {one.name: project for one in packages if one.parent in (project, project / "src")}
        return found

    def _is_project(self, folder: Path) -> bool:
        declared = re.search(
            r"^\[(project|tool\.poetry)]", read_text(self.folder / folder / "pyproject.toml"), re.M
        )
        return bool(declared) or (self.folder / folder / "setup.py").is_file()

    @cached_property
    def readme(self) -> str:
        """With the shell scripts that it names, since those hold the commands."""
        readmes = sorted(self.folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"), key=lambda path: len(path.name))
        text = "".join(map(read_text, readmes[:1]))
        named = (
            self.folder / name.lstrip("/") for name in re.findall(r"[\w./-]+\.sh\b", text) if ".." not in name
        )
        return "\n".join([text, *map(read_text, dict.fromkeys(named))]).replace("\\\n", " ").strip()

    def documented(self) -> list[Path]:
        """Those of the README in its order, and then the project's own commands."""
        scripts = [*(self._find(*found) for found in _SCRIPT.findall(self.readme)), *self._commands()]
        return [path for path in dict.fromkeys(scripts) if path and path.name != "setup.py"]

    def _commands(self) -> list[Path | None]:
        declared = "".join(read_text(self.folder / name) for name in PROJECT_FILES)
        return [self._find("", module) for module in _ENTRY_POINT.findall(declared)]

    def run_uninstalled(self) -> bool:
        """Whether its scripts find its code when they are run from its folder, as with `python -m`."""
        files = (self._find(file, "") for file, _ in _SCRIPT.findall(self.readme) if file)
        in_subfolders = any(one and one.parent.name for one in (*files, *self._commands()))
        return not in_subfolders and not (self.folder / "src").is_dir()

    def clone_command(self, module: str) -> str | None:
        """The README's line that takes it from a git repository."""
        name = re.sub("[-_]", "[-_]?", re.escape(module))
        found = re.search(
            rf"(git +clone|pip3? +install[^\n`]*git\+)[^\n`]*\b{name}\b[^\n`]*", self.readme, re.I
        )
        return found[0].strip() if found else None

    def main(self) -> list[Path]:
        """Without the demos and tools in a folder that has its own list of requirements."""
        documented = self.documented() or self.usual()
        return [one for one in documented if not self._is_add_on(one)] or documented

    def _is_add_on(self, script: Path) -> bool:
        has_list = any(any((self.folder / one).glob(_LISTS)) for one in script.parents[:-1])
        return has_list and not script.name.startswith(("main", "train"))

    def setup_flags(self) -> list[str]:
        """The options of its own that the README always gives to setup.py, such as --no_cuda_ext."""
        commands, script = _SETUP_COMMAND.findall(self.readme), read_text(self.folder / "setup.py")
        flags = [
            flag for flag in "".join(commands[:1]).split() if all(flag in one.split() for one in commands)
        ]
        return [flag for flag in flags if re.search(f"[\"']{re.escape(flag)}[\"']", script)]

    def named_projects(self) -> set[str]:
        """Those that the README's `pip install` commands, and any list of requirements, take from PyPI."""
        folders = {Path(), *(path.parent for path in self._files)}
        lists = (path for one in folders for path in (self.folder / one).glob(_LISTS))
        lines = (line.partition("#")[0] for path in lists for line in read_text(path).splitlines())
        commands = (words for words in (*_PIP_INSTALL.findall(self.readme), *lines) if "://" not in words)
        return {
            pip_name(word.strip("'\"")) for words in commands for word in words.split()
        } - self._imported()

    def _imported(self) -> set[str]:
        """The names in its main list. If one of those is not installed, it was left out for a reason."""
        conda = "".join(map(read_text, self.folder.glob("env*.y*ml")))
        is_project = any((self.folder / name).is_file() for name in PROJECT_FILES)
        text = conda or ("" if is_project else read_text(self.folder / "requirements.txt"))
        return set(map(pip_name, re.findall(r"^[ -]*(\w[\w.-]*)", text, re.MULTILINE)))

    def usual(self) -> list[Path]:
        """Those at the top that look like main scripts, or else those in a folder such as src."""
        named = [path for path in self._files if _USUAL.fullmatch(path.name)]
        inside = [path for path in named if _INSIDE.match(str(path))]
        return [path for path in named if not path.parent.name] or inside

    def examples(self) -> list[Path]:
        """Those in the folders of examples that the README names, unless they have a list of their own."""
        own = f"/{self.folder.resolve().name}/".lower()
        words = (one for one in re.split(r"[\s()]", self.readme) if "://" not in one or own in one.lower())
        named = {Path(found) for word in words for found in _EXAMPLES.findall(word)}
        inside = (path for path in self._files if named.intersection(path.parents))
        return [path for path in inside if path.stem != "__init__" and not self._is_add_on(path)]

    def has_empty_submodule(self) -> bool:
        paths = re.findall(r"^\s*path\s*=\s*(.*\S)", read_text(self.folder / ".gitmodules"), re.MULTILINE)
        return any(not any((self.folder / path).glob("*")) for path in paths)

    def _find(self, file: str, module: str) -> Path | None:
        """The README may have changed into a folder first."""
        stem = module.replace(".", "/")
        endings = [os.path.normpath(file)] if file else [f"{stem}.py", f"{stem}/__main__.py"]
        found = (path for path in self._files for end in endings if f"/{path}".endswith(f"/{end}"))
        return min(found, key=lambda path: len(path.parts), default=None)

    def needs(self, script: Path) -> list[Statement]:
        """The imports that run as soon as it starts, and that the repository's own files do not meet."""
        return self._follow(script)[1]

    def side_scripts(self) -> set[Path]:
        """Those in subfolders that the README does not name and its scripts do not load. Many are stale."""
        others = self.unreached() if self.documented() else ()
        return {path for path in others if _IS_SCRIPT.search(self._texts[path])}

    def loads_by_name(self) -> bool:
        """Whether its code may load a file that no import statement names."""
        return any(map(_BY_NAME.search, self._texts.values()))

    def unreached(self) -> set[Path]:
        """The files that the README does not name, and to which no script's import statements lead."""
        if not self.main():
            return set()
        top = (path for path in self._files if not path.parent.name)
        scripts = {*self.documented(), *self.usual(), *top}
        reached = {path for script in scripts for path in self._follow(script, lazy=True)[0]}
        return {path for path in self._files if path not in reached and path.name not in self.readme}

    def _follow(self, script: Path, *, lazy: bool = False) -> tuple[list[Path], list[Statement]]:
        """The repository's files that it loads as it starts, or with `lazy` ever; and what else they need."""
        roots = list(
            dict.fromkeys([script.parent, Path(), Path("src"), *script.parents, *self._added_to_path])
        )
        reached, needed = [script], []
        for path in reached:
            for statement in self._statements(path):
                top = statement.module.partition(".")[0]
                if (statement.is_optional and not lazy) or is_in_every_python(top):
                    continue
                own = list(self._files_of(statement, path, roots))
                # A project in a subfolder must be installed, and so must what it imports in turn.
                project = self.vendored.get(top)
                copied = (
                    self._files_of(statement, path, [project, project / "src"]) if project and not own else ()
                )
                # The path may be computed, so any file of that name may be the one.
                is_unplaced = lazy and not own and top in self._own_names
                alike = [one for one in self._files if top in (one.stem, *one.parts)] if is_unplaced else ()
                reached += [one for one in dict.fromkeys((*own, *copied, *alike)) if one not in reached]
                if top and not own and top not in self._own_names:
                    needed.append(statement)
                elif not top and (absent := self._absent_sibling(statement, path)):
                    needed.append(replace(statement, module=absent, is_own=True))
                elif top and own and self._is_nowhere(statement.module, own[-1]):
                    needed.append(replace(statement, is_own=True))
        return reached, needed

    @cached_property
    def _statements(self) -> Callable[[Path], list[Statement]]:
        return cache(lambda path: list(statements_in(self.folder, path, relative=True)))

    def _is_nowhere(self, module: str, nearest: Path) -> bool:
        """For a part of one of its packages that has no file: the README has users download or build it."""
        stem = module.replace(".", "/")
        if nearest.stem != "__init__" or any(
            f"/{stem}/" in f"/{one.with_suffix('')}/" for one in self._files
        ):
            return False
        name = module.rpartition(".")[2]
        return not any(any((self.folder / nearest.parent).glob(one)) for one in (name, f"{name}.*so"))

    def _absent_sibling(self, statement: Statement, importer: Path) -> str:
        """The full name of a relative import that has no file: a setup step generates or compiles it."""
        module = statement.module.lstrip(".")
        parents = list(importer.parents)[len(statement.module) - len(module) - 1 :]
        if not module or not parents:
            return ""
        stem = self.folder.joinpath(parents[0], *module.split("."))
        is_there = stem.is_dir() or any(stem.parent.glob(f"{stem.name}.*"))
        return "" if is_there else ".".join((*parents[0].parts, module))

    def _files_of(self, statement: Statement, importer: Path, roots: list[Path]) -> Iterator[Path]:
        module = statement.module.lstrip(".")
        if dots := len(statement.module) - len(module):
            roots = list(importer.parents)[dots - 1 : dots]
        parts = module.split(".") if module else []
        for root in roots:
            packages = [root.joinpath(*parts[:count]) for count in range(1, len(parts) + 1)]
            stems = [*packages, *(root.joinpath(*parts, name) for name in statement.names)]
            paths = (path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py")))
            if found := [path for path in paths if (self.folder / path).is_file()]:
                yield from found
                return
