"""`GLIBCXX_… not found` and `CXXABI_… not found`: which of the six causes it is."""

import os
from collections.abc import Iterator
from dataclasses import replace

from provision.binaries.search import Loaded, SearchRule
from provision.catalog import library_facts
from provision.core import Finding, Remedy, RepairActions, Version, first_lines, join_truncated, next_step
from provision.diagnose import cxx_runtime
from provision.diagnose.cxx_runtime import LIBGCC, LIBSTDCXX, RuntimeClash, best_copy, level, own_copy
from provision.diagnose.subject import Subject
from provision.environment.integrity import altered_libraries

_PACKAGES = {LIBSTDCXX: "libstdcxx", LIBGCC: "libgcc"}
_PRELOAD = RepairActions(preload_runtime=True)


def check(subject: Subject) -> Iterator[Finding]:
    findings: dict[str, Finding] = {}
    for name in (LIBSTDCXX, LIBGCC):
        found = list(cxx_runtime.clashes(subject, name))
        for clash in found:
            finding = _with_clash(subject, name, clash, _cause(subject, name, clash, found))
            findings.setdefault(finding.code, finding)
        for finding in () if found else _unloadable(subject, name):
            findings.setdefault(finding.code, finding)
    yield from findings.values() or _older_than_the_system(subject)


def _with_clash(subject: Subject, name: str, clash: RuntimeClash, cause: Finding) -> Finding:
    copy, asking = clash.copy, clash.needs[0]
    needs = (f"{need.asker.path} needs {join_truncated(sorted(need.versions))}." for need in clash.needs)
    first_wins = f"The first {name} in a process is used for every later import."
    evidence = (
        f"This fails: import {', '.join(clash.imports)}",
        *first_lines(needs, 3),
        f"It gets {copy.path}, which ends at {level(copy)[0]}: {subject.why_it_wins(copy)}.",
        *([first_wins] if len(clash.imports) > 1 else []),
        *cause.evidence,
    )
    facts = {"library": copy.path, "required_by": asking.asker.path, "version": max(asking.versions)}
    return replace(cause, evidence=evidence, facts=facts, imports=clash.imports)


def _cause(subject: Subject, name: str, clash: RuntimeClash, every: list[RuntimeClash]) -> Finding:
    copy, own, best = clash.copy, own_copy(subject, name), best_copy(subject, name)
    if copy.rule is SearchRule.PRELOAD:
        return _forced(subject, name, copy)
    own_is_enough = own is not None and clash.missing <= own.elf.defines
    # Fixing the environment's copy is not enough for a file whose search skips it.
    bypassed = any(_bypasses(subject, one.copy) for one in every)
    if not own_is_enough and (cause := _replaced(subject, name, preload=bypassed)):
        return cause
    is_foreign = own is None or copy.elf is not own.elf
    if copy.rule is SearchRule.LIBRARY_PATH and is_foreign and best and clash.missing <= best.elf.defines:
        summary = f"An old {name} on LD_LIBRARY_PATH wins over a newer one."
        return _shadowed(subject, "libstdcxx-library-path", summary, best)
    if best and own_is_enough:
        summary = f"An old {name} from outside the environment is loaded before the environment's own."
        return _shadowed(subject, "libstdcxx-system-shadows", summary, best)
    versions = frozenset().union(*(one.missing for one in every))
    return _none_new_enough(subject, name, versions, preload=bypassed)


def _bypasses(subject: Subject, copy: Loaded) -> bool:
    search = subject.python.search
    for folder, _ in search.folders(copy.asker or search.program):
        if folder == subject.files.real(f"{subject.prefix}/lib"):
            return False
        if folder == os.path.dirname(copy.path):
            break
    return True


def _shadowed(subject: Subject, code: str, summary: str, best: Loaded) -> Finding:
    evidence = (f"{best.path} is new enough: it has {level(best)[0]}.",)
    remedy = subject.repair_hint("Have Python load a new enough copy first, with or without activation:")
    return Finding(code, "error", summary, evidence, remedy, actions=_PRELOAD)


def _forced(subject: Subject, name: str, copy: Loaded) -> Finding:
    entries = subject.preload_entries([copy])
    advice = f"Take {join_truncated(entries)} out of LD_PRELOAD where it is set."
    remedy, actions = Remedy(advice, "unset LD_PRELOAD"), RepairActions()
    if subject.installation.is_conda:
        remedy = subject.repair_hint(f"{advice} Or have activation drop that entry:")
        actions = RepairActions(drop_from="LD_PRELOAD", drop=entries)
    summary = f"LD_PRELOAD forces an old {name}."
    return Finding("libstdcxx-preload", "error", summary, (), remedy, actions=actions)


def _replaced(subject: Subject, name: str, *, preload: bool) -> Finding | None:
    owner = subject.installation.conda_owner(subject.prefix / "lib" / name)
    altered = list(altered_libraries(subject.installation, owner, thorough=True)) if owner else []
    evidence = tuple(f"{path} {problem}." for path, problem in altered if name.partition(".")[0] in path)
    if not owner or not evidence:
        return None
    summary = f"The environment's {name} is no longer the one that {owner.name} {owner.version} installed."
    remedy = subject.repair_hint("Reinstall it from a verified copy. Copying over it corrupts conda's cache:")
    actions = RepairActions(reinstall=owner.name, preload_runtime=preload)
    return Finding("libstdcxx-replaced", "error", summary, evidence, remedy, actions=actions)


def _gcc_needed(subject: Subject, name: str, versions: frozenset[str]) -> Version:
    """The new copy must work for the system's own libraries too."""
    system = subject.python.search.system_copy(name)
    return max(map(library_facts().gcc_for, [*versions, level(system)[0]] if system else versions))


def _upgrade(subject: Subject, name: str, versions: frozenset[str]) -> str:
    owner = subject.installation.conda_owner(subject.prefix / "lib" / name)
    return f"{owner.name if owner else _PACKAGES[name]}>={_gcc_needed(subject, name, versions)}"


def _none_new_enough(subject: Subject, name: str, versions: frozenset[str], *, preload: bool) -> Finding:
    own, spec = own_copy(subject, name), _upgrade(subject, name, versions)
    code, actions = "libstdcxx-missing", RepairActions("conda", (spec,), preload_runtime=preload)
    if not subject.installation.is_conda:
        summary, actions = f"The system's {name} is too old, and a venv has none.", RepairActions()
        gcc = _gcc_needed(subject, name, versions)
        advice = f"Load a module of GCC {gcc} or newer, or use a conda environment, which has its own copy."
        remedy = Remedy(advice, "module avail gcc", next_step("create"))
    elif own is None:
        summary = f"The environment has no {name}, and the one that it gets instead is too old."
        remedy = subject.repair_hint(f"Install {spec}:")
    else:
        summary = f"The environment's {name} is too old: it ends at {level(own)[0]}."
        code, remedy = "libstdcxx-env-too-old", subject.repair_hint(f"Upgrade to {spec}:")
    return Finding(code, "error", summary, (), remedy, actions=actions)


def _unloadable(subject: Subject, name: str) -> Iterator[Finding]:
    """There is no copy at all, or the loader stops at a damaged one."""
    load, missing = next(((load, m) for load, m in subject.loads.missing if m.name == name), (None, None))
    if not load or not missing:
        return
    cause = _replaced(subject, name, preload=False)
    if not cause and not missing.damaged:
        needed = frozenset(missing.asker.elf.needs.get(name, ["GLIBCXX_3.4"]))
        cause = _none_new_enough(subject, name, needed, preload=True)
    if cause:
        evidence = (f"{missing.asker.path} cannot load {name}.", *cause.evidence)
        yield replace(cause, evidence=evidence, imports=(load.module.import_name,))


def _older_than_the_system(subject: Subject) -> Iterator[Finding]:
    own, best = own_copy(subject, LIBSTDCXX), best_copy(subject, LIBSTDCXX)
    if own and best and own.elf is not best.elf and subject.installation.is_conda:
        spec = _upgrade(subject, LIBSTDCXX, frozenset())
        yield Finding(
            "libstdcxx-older-than-system",
            "info",
            "The environment's libstdc++ is older than the system's. Nothing in it needs more today.",
            (f"{own.path} ends at {level(own)[0]}, and {best.path} at {level(best)[0]}.",),
            Remedy("Before you use Mesa's OpenGL or the system's g++:", subject.conda_install(spec)),
            actions=RepairActions("conda", (spec,)),
        )
