"""How to get a module that a script lacks, and that no well-known package has."""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from provision.catalog.modules import git_requirement, is_generic, option_for_module
from provision.check.requested import run_hint
from provision.core import join_truncated, redact, shell_command
from provision.core.text import read_text
from provision.smoke.standalone.results import Hint
from provision.sources.readme_git import Clone, ReadmeGit
from provision.sources.repository import Statement
from provision.sources.scripts import Scripts
from provision.sources.submodules import fetch_command

_COMPILES = re.compile(r"Extension|ext_modules")


@dataclass(frozen=True)
class OwnBuild:
    """The setup.py that compiles or generates one of the repository's own modules."""

    scripts: Scripts
    module: str
    setup: Path

    @classmethod
    def of(cls, module: str, scripts: Scripts) -> "OwnBuild | None":
        path = Path(*module.split("."))
        top = read_text(scripts.folder / "setup.py") if "." in module else ""
        # A library that was copied in may have kept its own setup.py, which nobody runs.
        folders = [Path()] if module in top else path.parents
        setups = (folder / "setup.py" for folder in folders if folder.name or path.name in top)
        found = (one for one in setups if _COMPILES.search(read_text(scripts.folder / one)))
        setup = next(found, None) or _build_script(path, scripts)
        return cls(scripts, module, setup) if setup else None

    @property
    def _text(self) -> str:
        return read_text(self.scripts.folder / self.setup)

    @property
    def needs_cython(self) -> bool:
        return "cython" in self._text.lower()

    @property
    def command(self) -> str:
        """It writes only into the checkout. A README's `develop` would also install unlocked packages."""
        top = self.scripts.folder
        # Its sources are named from the folder in which it is run.
        sources = re.findall(r"""["']([\w./-]+\.(?:pyx|cu|cpp|cc|c))["']""", self._text)
        is_from_top = any(
            os.path.normpath(one.file) == str(self.setup) for one in self.scripts.readme.scripts()
        ) or any((top / one).is_file() and not (top / self.setup.parent / one).exists() for one in sources)
        start = Path() if is_from_top else self.setup.parent
        # setuptools does not make the folder that it copies the result to.
        output = Path(*self.module.split(".")).parent
        is_absent = not (self.scripts.folder / output).is_dir()
        steps = [
            shell_command("cd", str(self.scripts.folder / start)),
            *([shell_command("mkdir", "-p", str(output.relative_to(start)))] if is_absent else []),
            shell_command("python", str(self.setup.relative_to(start)), "build_ext", "--inplace"),
        ]
        return " && ".join(steps)


def _build_script(module: Path, scripts: Scripts) -> Path | None:
    """One of another name that the README runs with build_ext. It often finds its sources by a search."""
    has_source = any((scripts.folder / f"{module}.{one}").is_file() for one in ("pyx", "cpp", "c", "cu"))
    named = scripts.documented() if has_source else ()
    return next((one for one in named if "build_ext" in scripts.readme.arguments_of(one)), None)


def build_hint(builds: list[OwnBuild], lead: str) -> Hint:
    names = join_truncated(one.module for one in builds)
    script = " && ".join(dict.fromkeys(one.command for one in builds))
    return run_hint(f"{lead} {names} must be built in the checkout.", "sh", "-c", script)


def submodule_hint(scripts: Scripts, builds: Iterable[OwnBuild | None]) -> Hint | None:
    """A module with a build can only need the submodules inside that. One with none may be in any."""
    places = (build.setup.parent if build else Path() for build in builds)
    if not any(map(scripts.has_empty_submodule, places)) or not (scripts.folder / ".git").exists():
        return None
    return run_hint("A git submodule is empty.", *fetch_command(scripts.folder))


def clone_for(module: str, scripts: Scripts) -> Clone | None:
    """A repository that the README clones into the checkout, where the code then finds the module."""
    is_known = option_for_module(module) or git_requirement(module)
    for clone in ReadmeGit(scripts.readme).clones_in_place():
        has_its_name = clone.folder.name == module.partition(".")[0]
        if clone.folder.name in scripts.graph.names_on_path:
            if has_its_name or not is_known:
                return clone
        elif has_its_name and not is_known and not clone.folder.parent.name:
            return clone
    return None


def clone_hint(modules: Iterable[str], scripts: Scripts) -> Hint | None:
    if not (clone := next(filter(None, (clone_for(one, scripts) for one in modules)), None)):
        return None
    (repository, revision, _), folder = clone.address, str(scripts.folder / clone.folder)
    command = ["git", "clone", *(["--recursive"] if clone.is_recursive else []), repository, folder]
    if revision:
        checkout = shell_command("git", "-C", folder, "checkout", revision)
        command = ["sh", "-c", f"{shell_command(*command)} && {checkout}"]
    return run_hint(f"The README clones another repository into {clone.folder}.", *command)


def unexplained(statements: Iterable[Statement], scripts: Scripts) -> dict[str, list[str]]:
    """The modules that nothing in the repository accounts for, each with the names taken from it."""
    found = {}
    for one in () if scripts.has_empty_submodule() else statements:
        if not (one.is_own or is_generic(one.package) or _way_to(one.package, scripts)):
            text = scripts.graph.texts.get(Path(one.place.rpartition(":")[0]), "")
            read = re.findall(rf"(?<![\w.]){re.escape(one.module)}\.([A-Za-z]\w*)", text)
            found[one.module] = sorted({*one.names, *read} - {"*"})
    return found


def how_to_get(modules: list[str], scripts: Scripts) -> str:
    if scripts.has_empty_submodule() and not all(OwnBuild.of(one, scripts) for one in modules):
        return "A git submodule is empty. Clone the repository with `git clone --recursive`."
    ways = {name: _way_to(name, scripts) for name in modules}
    others = [name for name, way in ways.items() if not way]
    rest = [f"See the README for how to get {join_truncated(others, 8)}."] if others else []
    general = (
        "`provision add` takes a name, a git address or a folder. "
        "If you do not need those scripts, edit `check_imports` in the recipe."
    )
    return " ".join([*filter(None, ways.values()), *rest, general])


def _way_to(module: str, scripts: Scripts) -> str | None:
    if line := ReadmeGit(scripts.readme).clone_command(module):
        return f"The README gets {module} with `{redact(line)}`."
    if folder := scripts.graph.folder_with(module):
        cause = f"{module} is in {folder}, which is not on Python's path"
        return f"{cause}: {export_python_path(scripts.folder / folder)}."
    if module == (top := scripts.folder.resolve()).name:
        cause = f"{module} is the repository's own folder, so its parent must be on Python's path"
        return f"{cause}: {export_python_path(top.parent)}."
    if build := OwnBuild.of(module, scripts):
        return f"{module} must be built, with the environment active: `{build.command}`."
    if link := ReadmeGit(scripts.readme).link_to(module):
        return f"The README gets {module} from {link}."
    return None


def export_python_path(folder: Path) -> str:
    return f"`export PYTHONPATH={shlex.quote(str(folder))}`"
