"""Where a project's files are, and what it remembers on this machine."""

import os
from dataclasses import dataclass
from pathlib import Path

from provision.core import BadInput, Remedy, files, next_step
from provision.core.records import read_record, record_text
from provision.host.target import own_platform, parse_platform
from provision.lockfile.file import read_locks
from provision.lockfile.model import Lock
from provision.recipe.model import Recipe
from provision.recipe.reader import read_recipe


@dataclass(frozen=True)
class Local:
    """What belongs to one machine, and so stays out of the committed files. Paths are from the project."""

    prefix: str | None = None
    cuda_home: str | None = None


@dataclass(frozen=True)
class Project:
    folder: Path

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
        return self.folder / "conda-lock.yml"

    @property
    def _local_file(self) -> Path:
        return self.folder / ".provision" / "local.json"

    def recipe(self) -> Recipe | None:
        return read_recipe(self.recipe_file) if self.exists else None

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
        return Path(os.path.realpath(self.folder / str(self._local().prefix or ".provision/env")))

    def remember(self, prefix: Path, cuda_home: Path | None) -> None:
        """A path inside the project is kept relative, so that a copy never points at the original's."""
        paths = (str(path).removeprefix(f"{self.folder}/") if path else None for path in (prefix, cuda_home))
        self.hide_local_files()
        files.write(self._local_file, record_text(Local(*paths)))

    def hide_local_files(self) -> None:
        files.write(self._local_file.with_name(".gitignore"), "*\n")
