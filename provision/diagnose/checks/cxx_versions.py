"""`GLIBCXX_… not found` and `CXXABI_… not found`: which of the six causes it is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from provision.binaries.search import Loaded, SearchRule, preload_list
from provision.core.findings import Finding
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import first_lines, join_truncated
from provision.diagnose import cxx_runtime
from provision.diagnose.cxx_runtime import LIBGCC, LIBSTDCXX, Clash, best_copy, level, own_copy
from provision.diagnose.knowledge import knowledge
from provision.diagnose.subject import Subject
from provision.environment.integrity import altered_libraries

_PACKAGES = {LIBSTDCXX: "libstdcxx", LIBGCC: "libgcc"}
_PRELOAD_ADVICE = "Have Python load a new enough copy first, with or without activation:"


@dataclass(frozen=True)
class _Cause:
    code: str
    summary: str
    fix: Remedy | str
    facts: dict[str, str]
    evidence: list[str] = field(default_factory=list)


def check(subject: Subject) -> Iterator[Finding]:
    findings: dict[str, Finding] = {}
    for name in (LIBSTDCXX, LIBGCC):
        found = list(cxx_runtime.clashes(subject, name))
        for clash in found:
            finding = _finding(subject, name, clash, _cause(subject, name, clash, found))
            findings.setdefault(finding.code, finding)
        for finding in () if found else _unloadable(subject, name):
            findings.setdefault(finding.code, finding)
    yield from findings.values() or _older_than_the_system(subject)


def _finding(subject: Subject, name: str, clash: Clash, cause: _Cause) -> Finding:
    copy, asking = clash.copy, clash.needs[0]
    needs = (f"{need.asker.path} needs {join_truncated(sorted(need.versions))}." for need in clash.needs)
    evidence = (
        f"This fails: import {', '.join(clash.imports)}",
        *first_lines(needs, 3),
        f"It gets {copy.path}, which ends at {level(copy)[0]}: {subject.why_it_wins(copy)}.",
        *([f"The first {name} in a process serves every later import."] if len(clash.imports) > 1 else []),
        *cause.evidence,
    )
    facts = {"modules": ",".join(clash.imports), "library": copy.path, "required_by": asking.asker.path}
    facts["version"] = max(asking.versions)
    return Finding(cause.code, "error", cause.summary, evidence, cause.fix, facts | cause.facts)


def _cause(subject: Subject, name: str, clash: Clash, every: list[Clash]) -> _Cause:
    copy, own, best = clash.copy, own_copy(subject, name), best_copy(subject, name)
    if copy.rule is SearchRule.PRELOAD:
        return _forced(subject, name, copy)
    own_will_do = own is not None and clash.lacking <= own.elf.defines
    # Mending the environment's copy is not enough for a file whose search passes it by.
    bypassed = {"preload": "runtime"} if any(_bypasses(subject, one.copy) for one in every) else {}
    if not own_will_do and (cause := _replaced(subject, name, bypassed)):
        return cause
    is_foreign = own is None or copy.elf is not own.elf
    if copy.rule is SearchRule.LIBRARY_PATH and is_foreign and best and clash.lacking <= best.elf.defines:
        summary = f"An old {name} on LD_LIBRARY_PATH wins over a newer one."
        return _shadowed(subject, "libstdcxx-library-path", summary, best)
    if best and own_will_do:
        summary = f"An old {name} from outside the environment is loaded before the environment's own."
        return _shadowed(subject, "libstdcxx-system-shadows", summary, best)
    lacking = frozenset().union(*(one.lacking for one in every))
    return _none_new_enough(subject, name, lacking, bypassed)


def _bypasses(subject: Subject, copy: Loaded) -> bool:
    search = subject.python[0].search
    for folder, _ in search.folders(copy.asker or search.program):
        if folder == subject.files.real(f"{subject.prefix}/lib"):
            return False
        if folder == os.path.dirname(copy.path):
            break
    return True


def _shadowed(subject: Subject, code: str, summary: str, best: Loaded) -> _Cause:
    evidence = [f"{best.path} would do: it has {level(best)[0]}."]
    return _Cause(code, summary, subject.repair(_PRELOAD_ADVICE), {"preload": "runtime"}, evidence)


def _forced(subject: Subject, name: str, copy: Loaded) -> _Cause:
    by_name = subject.python[0].by_name
    entries = [entry for entry in preload_list(subject.variables.values) if by_name.get(entry) is copy]
    advice = f"Take {join_truncated(entries)} out of LD_PRELOAD where it is set."
    if not subject.installation.is_conda:
        return _Cause(
            "libstdcxx-preload", f"LD_PRELOAD forces an old {name}.", Remedy(advice, "unset LD_PRELOAD"), {}
        )
    return _Cause(
        "libstdcxx-preload",
        f"LD_PRELOAD forces an old {name}.",
        subject.repair(f"{advice} Or have activation drop that entry:"),
        {"drop_from": "LD_PRELOAD", "drop": ":".join(entries)},
    )


def _replaced(subject: Subject, name: str, more_facts: dict[str, str]) -> _Cause | None:
    owner = subject.installation.conda_owner(subject.prefix / "lib" / name)
    altered = list(altered_libraries(subject.installation, owner, thorough=True)) if owner else []
    evidence = [f"{path} {problem}." for path, problem in altered if name.partition(".")[0] in path]
    if not owner or not evidence:
        return None
    return _Cause(
        "libstdcxx-replaced",
        f"The environment's {name} is no longer the one that {owner.name} {owner.version} installed.",
        subject.repair("Install it again from a verified copy; copying over it also spoils conda's cache:"),
        {"manager": "conda", "reinstall": owner.name, **more_facts},
        evidence,
    )


def _upgrade(subject: Subject, name: str, lacking: frozenset[str]) -> str:
    """A spec for a copy that serves the system's own libraries too."""
    system = subject.python[0].search.system_copy(name)
    versions = [*lacking, *([level(system)[0]] if system else [])]
    owner = subject.installation.conda_owner(subject.prefix / "lib" / name)
    return f"{owner.name if owner else _PACKAGES[name]}>={max(map(knowledge().gcc_for, versions))}"


def _none_new_enough(subject: Subject, name: str, lacking: frozenset[str], more: dict[str, str]) -> _Cause:
    own, spec = own_copy(subject, name), _upgrade(subject, name, lacking)
    if not subject.installation.is_conda:
        gcc = spec.partition(">=")[2]
        advice = (
            f"Load a module of GCC {gcc} or newer, or use a conda environment, which has a copy of its own."
        )
        commands = shell_command("module", "avail", "gcc"), "provision create"
        return _Cause(
            "libstdcxx-missing",
            f"The system's {name} is too old, and a venv has none.",
            Remedy(advice, *commands),
            {},
        )
    facts = {"manager": "conda", "install": spec, **more}
    if own is None:
        summary = f"The environment has no {name}, and the one that it gets instead is too old."
        return _Cause("libstdcxx-missing", summary, subject.repair(f"Install {spec}:"), facts)
    summary = f"The environment's {name} is too old: it ends at {level(own)[0]}."
    return _Cause("libstdcxx-env-too-old", summary, subject.repair(f"Upgrade to {spec}:"), facts)


def _unloadable(subject: Subject, name: str) -> Iterator[Finding]:
    """No copy at all, or one at which the loader stops."""
    failing = ((load, m) for load in subject.loads.needed for m in load.opened.missing if m.name == name)
    load, missing = next(failing, (None, None))
    if not load or not missing:
        return
    cause = _replaced(subject, name, {})
    if not cause and not missing.damaged:
        needed = frozenset(missing.asker.elf.needs.get(name, ["GLIBCXX_3.4"]))
        cause = _none_new_enough(subject, name, needed, {"preload": "runtime"})
    if cause:
        evidence = (f"{missing.asker.path} cannot load {name}.", *cause.evidence)
        facts = {"modules": load.module.import_name, **cause.facts}
        yield Finding(cause.code, "error", cause.summary, evidence, cause.fix, facts)


def _older_than_the_system(subject: Subject) -> Iterator[Finding]:
    own, best = own_copy(subject, LIBSTDCXX), best_copy(subject, LIBSTDCXX)
    if own and best and own.elf is not best.elf and subject.installation.is_conda:
        spec = _upgrade(subject, LIBSTDCXX, frozenset())
        yield Finding(
            "libstdcxx-older-than-system",
            "info",
            "The environment's libstdc++ is older than the system's. Nothing in it needs more today.",
            (f"{own.path} ends at {level(own)[0]}, and {best.path} at {level(best)[0]}.",),
            Remedy(
                "Before you use Mesa's OpenGL or compile with the system's g++:", subject.conda_install(spec)
            ),
            {"manager": "conda", "install": spec},
        )
