"""Follows a repository's import statements from file to file."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from provision.catalog.modules import is_found_by_path, is_in_every_python, option_for_module
from provision.core import Version
from provision.core.text import read_text
from provision.sources.by_name import ComputedImports
from provision.sources.hydra_configs import configured_imports
from provision.sources.layout import loose_modules
from provision.sources.main_block import late_imports
from provision.sources.metadata import COMPILED_SOURCES
from provision.sources.readme import Readme
from provision.sources.repository import Statement, own_files, parsed, statements_in
from provision.sources.version_tests import Versions

_CODE = (".py", ".pyx", ".so", *COMPILED_SOURCES)
_SETS_PATH = re.compile(r"sys\.path|PYTHONPATH|addsitedir|from sys import.*\bpath")
_NAMES_MODULE = re.compile(r"[Ll]ogger|import_module|find_spec|\bversion\(|warnings")
DEFINES_UNNAMED = re.compile(
    r"import +\*|__getattr__|__path__|sys\.modules|\b(globals|locals|vars|setattr|exec)\("
)
# One that is in no package. Any other is built in place.
_EXTENSION = re.compile(r"""(?:CUDA|Cpp)Extension\(\s*(?:name *= *)?["'](\w+)["']""")
_IMPORTS_BY_NAME = re.compile(r"import_module|__import__|\bexec\(")
_BY_NAME = re.compile(rf"{_IMPORTS_BY_NAME.pattern}|instantiate|pkgutil|get_class|locate\(|CLI\(|\bgin\.")


@dataclass(frozen=True)
class ImportGraph:
    folder: Path
    # It may set Python's path.
    readme: Readme
    # The Python that must load its compiled modules. None is any.
    python: Version | None = None
    # With them, an import counts where a test of a version leads to it.
    versions: Versions | None = None

    @cached_property
    def files(self) -> list[Path]:
        return own_files(self.folder)

    @cached_property
    def texts(self) -> dict[Path, str]:
        return {path: read_text(self.folder / path) for path in self.files}

    @cached_property
    def sets_path(self) -> bool:
        shell = map(read_text, chain(self.folder.glob("*.sh"), self.folder.glob("*/*.sh")))
        return any(map(_SETS_PATH.search, chain([self.readme.text], self.texts.values(), shell)))

    @cached_property
    def _own_names(self) -> set[str]:
        """Where anything sets Python's path, it may put any folder of the repository there."""
        if not self.sets_path:
            return set()
        packages = {path.parent for path in self.files if path.name == "__init__.py"}
        installed = {one for one in packages if self.vendored.get(one.name) in one.parents}
        files = [path for path in self.files if not installed.intersection(path.parents)]
        return {part for path in files for part in path.with_suffix("").parts} - self.vendored.keys()

    def folder_with(self, module: str) -> Path | None:
        """The folder that must be on Python's path for a module of the repository itself."""
        stems = (stem for path in self.files for stem in (path.with_suffix(""), *path.parents))
        return min((one.parent for one in stems if one.name == module), key=str, default=None)

    def defines(self, statement: Statement) -> bool:
        """Whether a file of the module's name has all the imported names. Then no package is meant."""
        texts = (self.texts[one] for one in self._named(statement.module) if one.stem == statement.module)
        patterns = [rf"^((def|class) +{name}\b|{name} *=)" for name in map(re.escape, statement.names)]
        return bool(patterns) and any(all(re.search(one, text, re.M) for one in patterns) for text in texts)

    @cached_property
    def names_on_path(self) -> set[str]:
        """The folders' names that stand on a line that sets Python's path."""
        texts = (self.readme.text, *self.texts.values())
        lines = (line for text in texts for line in re.findall(r"(?:sys\.path|PYTHONPATH).*", text))
        return {name for line in lines for name in re.findall(r"""[\w-]+(?=/?["':]|/?$)""", line)}

    @cached_property
    def _added_to_path(self) -> list[Path]:
        """A copied project's own mention of `src` does not put that on the path of other scripts."""
        named = {one for path in self.files for one in path.parents if one.name in self.names_on_path}
        apart = (one for one in set(self.vendored.values()) if not self._is_put_on_path(one))
        return sorted(named - {one / "src" for one in apart})

    @cached_property
    def vendored(self) -> dict[str, Path]:
        """The packages and extensions of projects in its subfolders, which must be installed from there."""
        found: dict[str, Path] = {}
        folders = {folder for path in self.files for folder in path.parents[:-1]}
        for project in (one for one in sorted(folders) if self._is_project(one)):
            found |= dict.fromkeys(_EXTENSION.findall(read_text(self.folder / project / "setup.py")), project)
            if not self._is_put_on_path(project):
                packages = (path.parent for path in self.files if path.name == "__init__.py")
                found |= {one.name: project for one in packages if one.parent in (project, project / "src")}
                if self.readme.develops(project):
                    found |= dict.fromkeys(loose_modules(self.folder / project), project)
        return found

    def _is_put_on_path(self, project: Path) -> bool:
        """Code may compute the path first. To import a package of the folder's name is not to name it."""
        if any(project.name in line and _SETS_PATH.search(line) for line in self.readme.text.splitlines()):
            return True
        outside = (text for one, text in self.texts.items() if project not in one.parents)
        setters = (text for text in outside if project.name in text and _SETS_PATH.search(text))
        as_path = rf"""["'](?:[\w.{{}}/-]*/)?{re.escape(project.name)}["'/]"""
        lines = (line for text in setters for line in text.splitlines() if not _NAMES_MODULE.search(line))
        return any(re.search(as_path, line) for line in lines)

    def _is_project(self, folder: Path) -> bool:
        declared = re.search(
            r"^\[(project|tool\.poetry)]", read_text(self.folder / folder / "pyproject.toml"), re.M
        )
        return bool(declared) or (self.folder / folder / "setup.py").is_file()

    def needs(self, script: Path) -> list[Statement]:
        """The imports that run as soon as it starts, and that the repository's own files do not meet."""
        return self._followed(script, False)[1]

    def needs_to_run(self, script: Path) -> list[Statement]:
        """Its `needs`, and what it imports once it runs. A config may name more than is used."""
        needed = self.needs(script)
        if late := list(late_imports(self.folder, script)):
            needed = self._follow(script, False, late)[1]
        if "hydra" in self.texts[script]:
            named = configured_imports(self.folder, script, self.readme.arguments_of(script))
            configured = self._follow(script, False, list(named))[1]
            needed = [
                *needed,
                *(one for one in configured if not one.is_own and option_for_module(one.module)),
            ]
        return list(dict.fromkeys(needed))

    def reached_from(self, scripts: Iterable[Path], *, lazy: bool = True) -> set[Path]:
        """Those scripts, and the files that they may ever load; without `lazy`, as they start."""
        return {path for script in scripts for path in self._followed(script, lazy)[0]}

    def load_order(self, script: Path) -> list[Statement]:
        """Its `needs`, and the imports under `try` or `if`, in the order in which Python comes to them."""
        roots, needed, seen = self._roots(script), set(self.needs(script)), {script}

        def walk(path: Path) -> Iterator[Statement]:
            statements = (*self._statements(path), *self._computed(path, roots))
            for statement in sorted(statements, key=lambda one: one.line):
                own = list(self._files_of(statement, path, roots))
                yield from [statement] if statement in needed or (statement.is_guarded and not own) else ()
                if not (own or statement.is_optional):
                    own, shared = self._on_computed_path(statement, path)
                    yield from shared
                for file in () if statement.is_optional else own:
                    if file not in seen:
                        seen.add(file)
                        yield from walk(file)

        first: dict[tuple[str, bool], Statement] = {}
        for statement in walk(script):
            first.setdefault((str(statement), statement.is_optional), statement)
        return list(first.values())

    def _roots(self, script: Path) -> list[Path]:
        return list(
            dict.fromkeys([script.parent, Path(), Path("src"), *script.parents, *self._added_to_path])
        )

    def loads_by_name(self) -> bool:
        """Whether its code may load a file that no import statement names."""
        return any(map(_BY_NAME.search, self.texts.values()))

    @cached_property
    def _followed(self) -> Callable[[Path, bool], tuple[list[Path], list[Statement]]]:
        return cache(self._follow)

    def _follow(
        self, script: Path, lazy: bool, more: Sequence[Statement] = ()
    ) -> tuple[list[Path], list[Statement]]:
        """The repository's files that it loads as it starts, or with `lazy` ever; and what else they need."""
        roots = self._roots(script)
        reached, seen = [script], {script}
        needed: list[Statement] = []
        for path in reached:
            computed = self._computed(path, roots)
            for statement in (*self._statements(path), *computed, *(more if path == script else ())):
                top = statement.module.partition(".")[0]
                if (statement.is_optional and not lazy) or is_in_every_python(top):
                    continue
                own = list(self._files_of(statement, path, roots))
                # A project in a subfolder must be installed, and so must what it imports in turn.
                project = self.vendored.get(top)
                copied = (
                    list(self._files_of(statement, path, [project, project / "src"]))
                    if project and not own
                    else ()
                )
                # The path may be computed, so any file of that name may be the one.
                may_be_own = top in self._own_names or not option_for_module(top)
                is_unplaced = lazy and not own and not project and may_be_own
                alike = self._named(top) if is_unplaced else []
                if not (lazy or own or project):
                    alike, shared = self._on_computed_path(statement, path)
                    needed += shared
                reached += [one for one in dict.fromkeys((*own, *copied, *alike)) if one not in seen]
                seen.update(own, copied, alike)
                needed += () if lazy or statement in computed else self._unmet(statement, path, own, roots)
        return reached, needed

    def _on_computed_path(self, statement: Statement, importer: Path) -> tuple[list[Path], list[Statement]]:
        """For a module that only a change of Python's path can find: the files that it loads.

        If it may be in several places, then the well-known packages that all of them need instead.
        """
        top = statement.module.partition(".")[0]
        if top not in self._own_names or option_for_module(top) or is_in_every_python(top):
            return [], []
        stems = (one for path in self._named(top) for one in (path.with_suffix(""), *path.parents))
        roots = dict.fromkeys(one.parent for one in stems if one.name == top)
        found = {
            root: files for root in roots if (files := list(self._files_of(statement, importer, [root])))
        }
        # A package's own folder is seldom put on the path.
        if all(self._is_file(root / "__init__.py") for root in found):
            return [], []
        choices = list({files[-1]: files for files in found.values()}.values())
        return (choices[0], []) if len(choices) == 1 else ([], self._needed_by_all(choices))

    def _needed_by_all(self, choices: list[list[Path]]) -> list[Statement]:
        first, *others = (
            [one for file in files for one in self._statements(file) if not one.is_optional]
            for files in choices
        )
        common = (one for one in first if all(one.package in {it.package for it in own} for own in others))
        return [one for one in common if option_for_module(one.module) and one.package not in self._own_names]

    def _computed(self, path: Path, roots: list[Path]) -> list[Statement]:
        """Its imports by a name from its settings."""

        def source_of(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.Module | None:
            module = (
                "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            )
            statement = Statement(module, (alias.name,), "", is_optional=False)
            files = [*self._files_of(statement, path, roots)] or self._on_computed_path(statement, path)[0]
            return parsed(self.folder / files[-1]) if files else None

        if not _IMPORTS_BY_NAME.search(self.texts.get(path, "")):
            return []
        modules = ComputedImports(parsed(self.folder / path), source_of).modules()
        return [Statement(module, (), f"{path}:{line}", is_optional=False) for module, line in modules]

    @cached_property
    def _named(self) -> Callable[[str], list[Path]]:
        """The files that may be a module, or a part of it. hooks/wandb.py, which imports wandb, is not."""

        def may_be(file: Path, module: str) -> bool:
            if file.stem != module:
                return module in file.parts
            return all(one.module != module for one in self._statements(file))

        return cache(lambda module: [one for one in self.files if may_be(one, module)])

    def _unmet(
        self, statement: Statement, importer: Path, own: list[Path], roots: list[Path]
    ) -> list[Statement]:
        """`own` are the repository's files that the statement loads."""
        top, (*parents, _) = statement.module.partition(".")[0], statement.module.split(".")
        if not top:
            absent = self._absent_sibling(statement, importer)
            return [replace(statement, module=absent, is_own=True)] if absent else []
        if not own and is_found_by_path(top, self.texts.get(importer, "")):
            return []
        sources = (root / top for root in roots if not own and (self.folder / root / f"{top}.pyx").is_file())
        if stem := next(sources, None):
            unbuilt = replace(statement, module=".".join(stem.parts), is_own=True)
            return [] if self._is_importable(stem) else [unbuilt]
        if own:
            folders = [own[-1].parent] if own[-1].stem == "__init__" else []
        else:
            # A package need not have an __init__.py.
            may_be_own = parents and top not in self.vendored and not option_for_module(top)
            folders = [root.joinpath(*parents) for root in roots if may_be_own]
            folders = [one for one in folders if self._holds_code(one)]
            if not folders:
                return [] if top in self._own_names or self._is_namespace(statement, roots) else [statement]
        if folders and self._is_nowhere(statement.module, folders):
            return [replace(statement, is_own=True)]
        return list(self._undefined(statement, own))

    def _is_namespace(self, statement: Statement, roots: list[Path]) -> bool:
        """Python imports even a folder of settings. An empty one is a submodule."""
        if set(statement.names) - {"*"} or "." in statement.module or option_for_module(statement.module):
            return False
        if statement.module in self.vendored:
            return False
        has_files = any(any((self.folder / one / statement.module).glob("*")) for one in roots)
        return has_files and not any(statement.module in words for words in self.readme.pip_arguments())

    def _holds_code(self, folder: Path) -> bool:
        """A folder of settings or data may have the name of the package that it is for."""
        return any(path.suffix in _CODE for path in (self.folder / folder).rglob("*"))

    @cached_property
    def _statements(self) -> Callable[[Path], list[Statement]]:
        return cache(
            lambda path: list(statements_in(self.folder, path, relative=True, versions=self.versions))
        )

    def _is_nowhere(self, module: str, folders: list[Path]) -> bool:
        """For a part of one of its packages that has no file: the README has users download or build it."""
        stem, name = module.replace(".", "/"), module.rpartition(".")[2]
        if any(f"/{stem}/" in f"/{one.with_suffix('')}/" for one in self.files):
            return False
        return not any(self._is_importable(one / name) for one in folders)

    def _is_importable(self, stem: Path) -> bool:
        """Repositories often hold an extension's source, or its build for the author's Python."""
        path, tag = self.folder / stem, f"{self.python.major}{self.python.minor}" if self.python else ""
        endings = [".py", ".pyc", ".so", ".abi3.so", f".cpython-{tag}*.so"]
        if path.is_dir() or any(any(path.parent.glob(path.name + one)) for one in endings):
            return True
        return path.with_suffix(".pyx").is_file() and any("pyximport" in text for text in self.texts.values())

    def _undefined(self, statement: Statement, own: list[Path]) -> Iterator[Statement]:
        """The names that its own module never mentions. Nothing, if another module may be meant."""
        top, stem = statement.module.partition(".")[0], statement.module.replace(".", "/")
        ends = (f"/{stem}.py", f"/{stem}/__init__.py")
        files = [one for one in self.files if f"/{one}".endswith(ends)] if statement.names else []
        if len(files) != 1 or files[0] not in own or option_for_module(top):
            return
        text, folder = self._with_starred(files[0]), self.folder / files[0].parent
        for name in () if DEFINES_UNNAMED.search(text) else statement.names:
            if (
                not re.search(rf"\b{re.escape(name)}\b", text)
                and not name.startswith(("__", "*"))
                and not any(folder.glob(f"{name}*"))
            ):
                yield replace(statement, module=f"{statement.module}.{name}", is_own=True)

    def _with_starred(self, path: Path) -> str:
        """Its text, with that of each file beside it in place of `from .file import *`."""

        def text_of(star: re.Match[str]) -> str:
            return self.texts.get(path.with_name(f"{star[1]}.py"), star[0])

        return re.sub(r"from \.(\w+) import +\*", text_of, self.texts[path])

    def _absent_sibling(self, statement: Statement, importer: Path) -> str:
        """The full name of a relative import that has no file: a setup step generates or compiles it."""
        module = statement.module.lstrip(".")
        parents = list(importer.parents)[len(statement.module) - len(module) - 1 :]
        if not module or not parents:
            return ""
        is_there = self._is_importable(parents[0].joinpath(*module.split(".")))
        return "" if is_there else ".".join((*parents[0].parts, module))

    @cached_property
    def _is_file(self) -> Callable[[Path], bool]:
        return cache(lambda path: (self.folder / path).is_file())

    def _files_of(self, statement: Statement, importer: Path, roots: list[Path]) -> Iterator[Path]:
        module = statement.module.lstrip(".")
        if dots := len(statement.module) - len(module):
            roots = list(importer.parents)[dots - 1 : dots]
        parts = module.split(".") if module else []
        for root in roots:
            packages = [root.joinpath(*parts[:count]) for count in range(1, len(parts) + 1)]
            stems = [*packages, *(root.joinpath(*parts, name) for name in statement.names)]
            paths = (path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py")))
            if found := [path for path in paths if self._is_file(path)]:
                yield from found
                return
