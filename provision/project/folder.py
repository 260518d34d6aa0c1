"""Where a project's files are, and what it remembers on this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.core import BadInput, Remedy, files, next_step, suggest
from provision.core.records import read_record, record_text
from provision.host.target import own_platform, parse_platform
from provision.lockfile.file import read_locks
from provision.lockfile.model import Lock
from provision.recipe.environments import entry_for, resolved
from provision.recipe.model import DEFAULT_ENVIRONMENT, Overrides, Recipe
from provision.recipe.reader import read_recipe
from provision.recipe.values import parse_environment_name

_selected: ContextVar[str | None] = ContextVar("environment", default=None)


@contextmanager
def selecting(env: str | None) -> Iterator[None]:
    """--env: within this block, every Project means that named environment. None changes nothing."""
    token = _selected.set(_selected.get() if env is None else parse_environment_name(env))
    try:
        yield
    finally:
        _selected.reset(token)


def selected_environment() -> str | None:
    """As it was given, so it may be "default"."""
    return _selected.get()


def _selected_entry() -> str | None:
    return None if _selected.get() == DEFAULT_ENVIRONMENT else _selected.get()


@dataclass(frozen=True)
class Local:
    """What belongs to one machine, and so stays out of the committed files. Paths are from the project."""

    prefix: str | None = None
    cuda_home: str | None = None


@dataclass(frozen=True)
class Project:
    folder: Path
    # An entry of the recipe's `environments`. None is the default environment.
    env: str | None = field(default_factory=_selected_entry)

    @classmethod
    def at(cls, folder: Path | None) -> "Project":
        return cls(Path(os.path.realpath((folder or Path()).expanduser())))

    @classmethod
    def around(cls, folder: Path | None) -> "Project":
        """For commands that only use a project: without --dir, they work from any folder inside it."""
        here = cls.at(folder)
        enclosing = (cls(parent) for parent in (here.folder, *here.folder.parents))
        return here if folder else next((project for project in enclosing if project.is_in_use), here)

    @property
    def exists(self) -> bool:
        return os.path.exists(self.recipe_file)

    @property
    def is_in_use(self) -> bool:
        """Another tool's lock is installed with no recipe."""
        return self.exists or os.path.exists(self._local_file)

    @property
    def recipe_file(self) -> Path:
        usual, other = self.folder / "provision.yml", self.folder / "provision.yaml"
        return other if os.path.exists(other) and not os.path.exists(usual) else usual

    @property
    def lock_file(self) -> Path:
        return self.folder / (f"environment.{self.env}.conda-lock.yml" if self.env else "conda-lock.yml")

    @property
    def _local_file(self) -> Path:
        return self.folder / ".provision" / (f"local.{self.env}.json" if self.env else "local.json")

    @property
    def default(self) -> "Project":
        return replace(self, env=None)

    def named(self) -> list["Project"]:
        """One for each entry of `environments`."""
        return [replace(self, env=name) for name in (self.default.recipe() or Recipe()).environments]

    def owner_of(self, prefix: Path) -> "Project | None":
        """The environment of this project that is installed there, or would be."""
        records = sorted(self._local_file.parent.glob("local.*.json"))
        names = (None, *(path.name.split(".")[1] for path in records), prefix.name)
        return next((one for name in names if (one := replace(self, env=name)).prefix() == prefix), None)

    def require_known(self) -> None:
        known = [DEFAULT_ENVIRONMENT, *(str(one.env) for one in self.named())] if self.env else []
        if self.env and self.env not in known:
            advice = f"{suggest(self.env, known)} To add it, say how it differs from the default, such as:"
            raise BadInput(
                f"{self.recipe_file} has no environment '{self.env}'.",
                code="unknown-environment",
                fix=Remedy(advice, next_step("create", env=self.env, cuda="cpu")),
            )

    def recipe(self) -> Recipe | None:
        """Of this environment. One that has no entry yet inherits everything."""
        saved = read_recipe(self.recipe_file) if self.exists else None
        if saved is None or self.env is None:
            return saved
        return resolved(saved, self.env, saved.environments.get(self.env, Overrides()))

    def whole_recipe(self, recipe: Recipe) -> Recipe:
        """What provision.yml must say for this environment to have `recipe`."""
        if self.env is None:
            return recipe
        default = self.default.recipe() or Recipe()
        entry = entry_for(default, self.env, recipe)
        return replace(default, environments={**default.environments, self.env: entry})

    def as_saved(self, recipe: Recipe) -> Recipe:
        """As it would be read back."""
        whole = self.whole_recipe(recipe)
        return resolved(whole, self.env, whole.environments[self.env]) if self.env else recipe

    def locks(self) -> dict[str, Lock]:
        return read_locks(self.lock_file) if os.path.exists(self.lock_file) else {}

    def lock(self, platform: str | None = None) -> Lock | None:
        """By default this machine's, else the first."""
        locks = self.locks()
        if platform and locks and platform not in locks:
            widen = next_step("lock", platform=",".join([*locks, parse_platform(platform)]))
            summary = f"{self.lock_file} covers {' and '.join(locks)}, not {platform}."
            raise BadInput(summary, code="platform-not-locked", fix=Remedy("To add it:", widen))
        return locks.get(platform or own_platform()) or next(iter(locks.values()), None)

    def _local(self) -> Local:
        return (
            read_record(self._local_file, Local, if_damaged="Delete it, and pass -p or -n again.") or Local()
        )

    def cuda_home(self) -> Path | None:
        home = self._local().cuda_home
        return self.folder / str(home) if home else None

    def prefix(self) -> Path:
        usual = f".provision/envs/{self.env}" if self.env else ".provision/env"
        return Path(os.path.realpath(self.folder / str(self._local().prefix or usual)))

    def remember(self, prefix: Path, cuda_home: Path | None) -> None:
        """A path inside the project is kept relative, so that a copy never points at the original's."""
        paths = (str(path).removeprefix(f"{self.folder}/") if path else None for path in (prefix, cuda_home))
        self.hide_local_files()
        files.write(self._local_file, record_text(Local(*paths)))

    def hide_local_files(self) -> None:
        files.write(self._local_file.with_name(".gitignore"), "*\n")
