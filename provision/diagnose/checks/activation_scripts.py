"""Activation scripts, and habits copied into them, that harm the user's shell."""

import os
import shutil
from collections.abc import Iterator

from provision.binaries.search import SearchRule, library_path
from provision.catalog import library_facts
from provision.core import Finding, Remedy, RepairActions, shell_command
from provision.core.text import first_lines, join_truncated, read_text
from provision.diagnose.shell.interpreter import Assignment
from provision.diagnose.shell.words import UNKNOWN
from provision.diagnose.subject import Subject

_LISTS = ("PATH", "LD_LIBRARY_PATH")
_FOLLOWED = (*_LISTS, "LD_PRELOAD", "PYTHONPATH", "CUDA_HOME")


def check_whole_lib(subject: Subject) -> Iterator[Finding]:
    lib = subject.files.real(f"{subject.prefix}/lib")
    on_path = dict.fromkeys(library_path(subject.variables.values))
    entries = tuple(entry for entry in on_path if subject.files.real(entry) == lib)
    if not entries or not subject.installation.is_conda:
        return
    broken, affected = [], []
    for name in library_facts().system_programs:
        program = shutil.which(name, path=subject.variables.values.get("PATH", ""))
        if program and not subject.owns(program) and (started := subject.start(program)):
            startup = started[1]
            from_path = (one for one in startup.added if one.rule is SearchRule.LIBRARY_PATH)
            if names := [one.name for one in from_path if one.path.startswith(f"{lib}/")]:
                affected.append(f"{name} gets the environment's {join_truncated(names)}.")
            broken += [
                f"{name} cannot start: {unmet.provider.path} does not have {unmet.versions[0]}."
                for unmet in startup.unmet
                if subject.owns(unmet.provider.path)
            ]
    yield Finding(
        "env-libs-break-system-tools",
        "error" if broken else "warning" if affected else "info",
        "The environment's whole lib/ is on LD_LIBRARY_PATH, so the system's programs load its libraries.",
        (
            f"The entry is {subject.variables.origin('LD_LIBRARY_PATH', entries[0])}.",
            *first_lines([*broken, *affected]),
        ),
        subject.repair_hint("Delete that line. Or have activation replace it with only libstdc++ and CUDA:"),
        actions=RepairActions(
            drop_from="LD_LIBRARY_PATH", drop=entries, preload_runtime=True, expose_cuda=True
        ),
    )


def _is_users_script(subject: Subject, script: str) -> bool:
    if not os.path.isfile(script) or subject.installation.conda_owner(script):
        return False
    return not read_text(script).startswith("# Written by provision")


def _harm(subject: Subject, assignment: Assignment) -> str:
    name, before, after = assignment.name, assignment.before, assignment.after
    old, new = set(before.split(":") if before else ()), set(after.split(":") if after else ())
    now = subject.variables.values.get(name, "")
    if name in _LISTS and "" in new - old and now and "" in now.split(":"):
        return f"leaves an empty entry in {name}, which means the current folder"
    is_lost = old and not old & new and not old & set(now.split(":"))
    if name in _LISTS and is_lost and UNKNOWN not in (after or ""):
        return f"throws away what {name} held"
    if name == "CUDA_VISIBLE_DEVICES" and after != before:
        return "sets CUDA_VISIBLE_DEVICES, which overrides a scheduler's choice of GPUs"
    return ""


def check_scripts(subject: Subject) -> Iterator[Finding]:
    variables = subject.variables
    relevant = [one for one in variables.assignments if one.name in (*_FOLLOWED, "CUDA_VISIBLE_DEVICES")]
    by_user = [one for one in relevant if _is_users_script(subject, one.script)]
    harms = [(one.script, f"{one.place} {harm}.") for one in by_user if (harm := _harm(subject, one))]
    harms += [
        (script, f"{script}, line {line} runs `{word}`, which can close your shell.")
        for script, line, word in variables.hazards
        if _is_users_script(subject, script)
    ]
    if harms:
        summary = "An activation script harms the shell that runs it."
        evidence = first_lines(line for _, line in harms)
        remedy = Remedy(
            'Extend a list as NAME="new${NAME:+:$NAME}", leave with `return`, '
            "and choose GPUs in the job script.",
            f"${{EDITOR:-vi}} {shell_command(harms[0][0])}",
        )
        yield Finding("activation-script-harmful", "warning", summary, evidence, remedy)
    unsure = [
        f"{one.place} takes {one.name} from a program." for one in by_user if UNKNOWN in (one.after or "")
    ]
    unsure += [
        f"{script} could not be followed."
        for script in variables.unreadable
        if _is_users_script(subject, script)
    ]
    if unsure:
        yield Finding(
            "activation-not-followed",
            "info",
            "doctor runs nothing, so it does not see all that activation does.",
            first_lines(unsure),
            Remedy("Activate the environment, then run doctor again: it starts from your shell's variables."),
        )
