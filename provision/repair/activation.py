"""Corrects activation with a script of its own that runs last. The user's scripts are not changed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.catalog import library_facts
from provision.core import Progress, RepairActions, files, join_truncated
from provision.core.quoting import InActivePrefix
from provision.core.records import read_record, record_text
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal
from provision.environment.state import OWN_FOLDER
from provision.install.activation import nvcc_wrapper
from provision.render.activation import SHELLS, Change, memory_prefix
from provision.render.templates import Templates

SCRIPT = "zz-provision-repair"
_FOLDER = f"{OWN_FOLDER}/corrections"


@dataclass(frozen=True)
class Corrections:
    # Entries to take out of a list, by variable.
    drops: dict[str, list[str]] = field(default_factory=dict)
    toolkit: str = ""
    no_user_site: bool = False
    # The CUDA libraries in lib/ that stay on LD_LIBRARY_PATH when lib/ itself is dropped.
    exposed: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, subject: Subject, actions: RepairActions) -> "Corrections":
        in_lib = subject.files.listing(f"{subject.prefix}/lib") if actions.expose_cuda else ()
        exposed = sorted(filter(library_facts().cuda_component, in_lib))
        drops = {actions.drop_from: list(actions.drop)} if actions.drop_from else {}
        return cls(drops, str(actions.toolkit or ""), actions.no_user_site, exposed)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __or__(self, later: "Corrections") -> "Corrections":
        names = {**self.drops, **later.drops}
        return Corrections(
            {name: sorted({*self.drops.get(name, ()), *later.drops.get(name, ())}) for name in names},
            later.toolkit or self.toolkit,
            self.no_user_site or later.no_user_site,
            sorted({*self.exposed, *later.exposed}),
        )


@dataclass(frozen=True)
class _Drop:
    name: str
    # The environment's own folders are not restored on deactivation; the user's are.
    for_good: list[str | InActivePrefix]
    while_active: list[str]


@dataclass(frozen=True)
class CorrectActivation:
    prefix: Path
    wanted: Corrections

    @property
    def description(self) -> list[str]:
        wanted = self.wanted
        what = [f"takes {join_truncated(entries)} out of {name}" for name, entries in wanted.drops.items()]
        what += ["keeps only the CUDA libraries of lib/ on that path"] if wanted.exposed else []
        what += [f"points CUDA_HOME and nvcc at {wanted.toolkit}"] if wanted.toolkit else []
        what += ["sets PYTHONNOUSERSITE=1"] if wanted.no_user_site else []
        script = self.prefix / "etc/conda/activate.d" / SCRIPT
        return [f"Add {script}.sh (.fish, .csh), which {' and '.join(what)} while the environment is active."]

    def apply(self, journal: Journal, progress: Progress) -> None:
        record = self.prefix / _FOLDER / "corrections.json"
        stored = read_record(record, Corrections, if_damaged="Delete it, and repair again.")
        corrections = (stored or Corrections()) | self.wanted
        values = {
            "changes": list(self._changes(corrections, journal)),
            "drops": [self._drop(name, entries) for name, entries in corrections.drops.items()],
            "memory": memory_prefix(f"repair {self.prefix}"),
        }
        scripts = {
            self.prefix / f"etc/conda/{action}.d/{SCRIPT}.{shell}": files.stamp(
                Templates().render(f"repair/{action}.{shell}", **values)
            )
            for action in ("activate", "deactivate")
            for shell in SHELLS
        }
        for path in scripts:
            files.require_replaceable(path, "Move your own lines to another file in that folder")
        journal.write({**scripts, record: record_text(corrections)})

    def _drop(self, name: str, entries: list[str]) -> _Drop:
        own = [entry for entry in entries if entry.startswith(f"{self.prefix}/")]
        # The environment may be activated through a link to it.
        by_variable = [InActivePrefix(entry.removeprefix(str(self.prefix))) for entry in own]
        return _Drop(name, [*own, *by_variable], [entry for entry in entries if entry not in own])

    def _changes(self, corrections: Corrections, journal: Journal) -> Iterator[Change]:
        if corrections.no_user_site:
            yield Change("set", "PYTHONNOUSERSITE", "1")
        if corrections.exposed:
            folder, scratch = self.prefix / _FOLDER / "lib", journal.scratch("links")
            for name in corrections.exposed:
                (scratch / name).symlink_to(os.path.relpath(self.prefix / "lib" / name, folder))
            journal.replace({folder / name: scratch / name for name in corrections.exposed})
            yield Change("prepend", "LD_LIBRARY_PATH", folder)
        if corrections.toolkit:
            yield from self._toolkit(Path(corrections.toolkit), journal)

    def _toolkit(self, home: Path, journal: Journal) -> Iterator[Change]:
        nvcc = home / "bin" / "nvcc"
        pointing = Change("set", "CUDA_HOME", home, needs=nvcc)
        yield from (pointing, replace(pointing, name="CUDA_PATH"))
        folder = nvcc.parent
        if wrapper := nvcc_wrapper(home):
            folder = self.prefix / _FOLDER / "bin"
            journal.write({folder / "nvcc": wrapper}, executable=True)
        yield Change("prepend", "PATH", folder, needs=nvcc)
