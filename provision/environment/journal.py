"""Changes files so that every change can be rolled back, even after a kill.

No file is ever written in place: a new one takes its name. A hard link to the old one is therefore a whole
backup, and no write reaches a package cache. The journal is on disk before the change that it describes.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from provision.core import BadInput, Remedy, next_step
from provision.core.files import file_digest
from provision.core.records import read_record, record_text
from provision.environment.state import OWN_FOLDER

JOURNALS = f"{OWN_FOLDER}/repairs"
_LARGEST_HASHED = 2**20


@dataclass
class _JournalRecord:
    # What the repair did, in words.
    steps: list[str] = field(default_factory=list)
    # Paths are from the prefix, or absolute for a project's files. Each has the name of its backup, or None
    # where there was no file.
    files: dict[str, str | None] = field(default_factory=dict)
    made_folders: list[str] = field(default_factory=list)
    removed_folders: dict[str, int] = field(default_factory=dict)
    # A fingerprint of each file as the repair left it. None until the repair is verified, and during an undo.
    left: dict[str, str] | None = None
    # The fingerprints of every version that it wrote, for undoing a repair that was interrupted.
    written: dict[str, list[str]] = field(default_factory=dict)


class Journal:
    def __init__(self, prefix: Path, folder: Path) -> None:
        self.prefix, self.folder = prefix, folder
        self._file = folder / "journal.json"
        advice = f"To go on without undoing that repair, move {folder} away. The old files are in its saved/."
        self._record = read_record(self._file, _JournalRecord, if_damaged=advice) or _JournalRecord()

    @classmethod
    def begin(cls, prefix: Path) -> "Journal":
        number = max((int(journal.folder.name) for journal in journals(prefix)), default=0) + 1
        folder = prefix / JOURNALS / str(number)
        require_inside(prefix, folder)
        (folder / "saved").mkdir(parents=True)
        return cls(prefix, folder)

    def _save(self) -> None:
        partial = self.folder / "journal.partial"
        with partial.open("w") as file:
            file.write(record_text(self._record))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._file)

    @property
    def is_finished(self) -> bool:
        return self._record.left is not None

    @property
    def steps(self) -> list[str]:
        return self._record.steps

    @property
    def paths(self) -> list[Path]:
        return [self.prefix / key for key in self._record.files]

    def scratch(self, name: str) -> Path:
        """Returns a folder on the environment's file system, from which files move in atomically."""
        folder = self.folder / "scratch" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def _key(self, path: Path) -> str:
        return str(path.relative_to(self.prefix) if path.is_relative_to(self.prefix) else path)

    def protect(self, paths: Iterable[Path]) -> None:
        """Backs these up. The caller may then replace, make or delete them."""
        record = self._record
        for path in paths:
            if (key := self._key(path)) in record.files:
                continue
            backup = str(len(record.files)) if os.path.lexists(path) else None
            if backup:
                _duplicate(path, self.folder / "saved" / backup)
            record.files[key] = backup
            # Python makes __pycache__ at the next import.
            for folder in (*([path.parent / "__pycache__"] if path.suffix == ".py" else []), *path.parents):
                if os.path.lexists(folder):
                    break
                if self._key(folder) not in (*record.made_folders, *record.removed_folders):
                    record.made_folders.append(self._key(folder))
        self._save()

    def replace(self, incoming: Mapping[Path, Path], outgoing: Iterable[Path] = ()) -> None:
        """Moves files into the environment, by their new path, and deletes others."""
        moves = {require_inside(self.prefix, path): source for path, source in incoming.items()}
        present = (require_inside(self.prefix, path) for path in outgoing if _is_file(path))
        leaving = [path for path in dict.fromkeys(present) if path not in moves]
        for path, source in moves.items():
            self._record.written.setdefault(self._key(path), []).append(_fingerprint(source))
        for path in leaving:
            self._record.written.setdefault(self._key(path), [])
        self.protect([*leaving, *moves])
        for path in leaving:
            path.unlink()
        for path, source in moves.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            source.replace(path)
        self._prune({folder for path in leaving for folder in path.parents if self.prefix in folder.parents})

    def _prune(self, folders: set[Path]) -> None:
        """An empty folder in site-packages would still import, as a namespace package."""
        empty: list[Path] = []
        for folder in sorted(folders, reverse=True):
            if all(path in empty for path in folder.iterdir()):
                empty.append(folder)
        self._record.removed_folders |= {self._key(folder): folder.stat().st_mode for folder in empty}
        self._save()
        for folder in empty:
            folder.rmdir()

    def write(self, texts: Mapping[Path, str], *, executable: bool = False) -> None:
        scratch = self.scratch("texts")
        incoming = {path: scratch / str(number) for number, path in enumerate(texts)}
        for path, source in incoming.items():
            source.write_bytes(os.fsencode(texts[path]))
            if executable:
                source.chmod(source.stat().st_mode | 0o111)
        self.replace(incoming)

    def finish(self, steps: list[str]) -> None:
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)
        self._record.steps = steps
        self._record.left = {key: _fingerprint(self.prefix / key) for key in self._record.files}
        self._save()

    def changed_since(self) -> list[Path]:
        """The files with later changes that an undo would overwrite. Bytecode and state.json do not count."""
        record = self._record
        if record.left is not None:
            expected = {key: [mark] for key, mark in record.left.items()}
        else:
            earlier = {
                key: _fingerprint(self.folder / "saved" / name) for key, name in record.files.items() if name
            }
            expected = {
                key: [*marks, "absent", earlier.get(key, "")] for key, marks in record.written.items()
            }
        watched = (key for key in expected if not key.endswith((".pyc", "/state.json")))
        return [self.prefix / key for key in watched if _fingerprint(self.prefix / key) not in expected[key]]

    def undo(self) -> None:
        """Can be interrupted and run again."""
        record = self._record
        record.left = None
        self._save()
        for key, mode in sorted(record.removed_folders.items()):
            (self.prefix / key).mkdir(parents=True, exist_ok=True)
            (self.prefix / key).chmod(mode & 0o7777)
        for key in record.files:
            for path in (self.prefix / key, *bytecode_of(self.prefix / key)):
                if not record.files.get(self._key(path)):
                    path.unlink(missing_ok=True)
        for key, backup in record.files.items():
            if backup:
                _restore(self.folder / "saved" / backup, self.prefix / key)
        for key in sorted(record.made_folders, reverse=True):
            with suppress(OSError):
                (self.prefix / key).rmdir()
        self._file.unlink()
        shutil.rmtree(self.folder)
        with suppress(OSError):
            self.folder.parent.rmdir()


def journals(prefix: Path) -> list[Journal]:
    """Returns the oldest first."""
    folders = [path for path in (prefix / JOURNALS).glob("*") if path.name.isdecimal()]
    return [Journal(prefix, folder) for folder in sorted(folders, key=lambda path: int(path.name))]


def require_inside(prefix: Path, path: Path) -> Path:
    """Returns the path with the links in its folders resolved."""
    real = Path(os.path.realpath(path.parent), path.name)
    if not real.is_relative_to(prefix) or path.name == "..":
        summary = f"The repair would have to change {real}, which is outside the environment."
        fix = Remedy("Make the change by hand. For the details:", next_step("doctor", prefix=prefix))
        raise BadInput(summary, code="outside-environment", fix=fix)
    return real


def bytecode_of(source: Path) -> list[Path]:
    cache = source.parent / "__pycache__"
    names = os.listdir(cache) if source.suffix == ".py" and cache.is_dir() else []
    return [cache / name for name in names if name.startswith(f"{source.stem}.")]


def _is_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _duplicate(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        # Another file system, one without hard links, or someone else's file.
        shutil.copy2(source, target, follow_symlinks=False)


def _restore(backup: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(".provision-undo")
    _duplicate(backup, partial)
    partial.replace(path)
    # Renaming a file onto another link to itself does nothing.
    partial.unlink(missing_ok=True)


def _fingerprint(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return "absent"
    size = path.stat().st_size
    return f"{size} bytes" if size > _LARGEST_HASHED else file_digest(path)
