"""Activation scripts, and habits copied into them, that harm the user's shell."""

import os
import shutil
from collections.abc import Iterator

from provision.binaries.search import SearchRule, library_path
from provision.core.findings import Finding
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import first_lines, join_truncated, read_text
from provision.diagnose.knowledge import knowledge
from provision.diagnose.shell.interpreter import Assignment
from provision.diagnose.shell.words import UNKNOWN
from provision.diagnose.subject import Subject

_LISTS = ("PATH", "LD_LIBRARY_PATH")
_FOLLOWED = (*_LISTS, "LD_PRELOAD", "PYTHONPATH", "CUDA_HOME")


def check_whole_lib(subject: Subject) -> Iterator[Finding]:
    lib = subject.files.real(f"{subject.prefix}/lib")
    entries = [entry for entry in library_path(subject.variables.values) if subject.files.real(entry) == lib]
    if not entries or not subject.installation.is_conda:
        return
    broken, affected = [], []
    for name in knowledge().system_programs:
        program = shutil.which(name, path=subject.variables.values.get("PATH", ""))
        if program and not subject.owns(program) and (started := subject.start(program)):
            ours = [
                one
                for one in started[1].added
                if one.rule is SearchRule.LIBRARY_PATH and one.path.startswith(f"{lib}/")
            ]
            affected += (
                [f"{name} gets the environment's {join_truncated(one.name for one in ours)}."] if ours else []
            )
            broken += [
                f"{name} cannot start: {unmet.provider.path} lacks {unmet.versions[0]}."
                for unmet in started[1].unmet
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
        subject.repair(
            "Delete that line. Or have activation drop the entry, and keep only libstdc++ and CUDA in reach:"
        ),
        {
            "drop_from": "LD_LIBRARY_PATH",
            "drop": ":".join(dict.fromkeys(entries)),
            "preload": "runtime",
            "expose": "cuda",
        },
    )


def _is_by_hand(subject: Subject, script: str) -> bool:
    packaged = subject.installation.conda_owner(script) is not None
    return (
        os.path.isfile(script) and not packaged and not read_text(script).startswith("# Written by provision")
    )


def _harm(subject: Subject, assignment: Assignment) -> str:
    name, before, after = assignment.name, assignment.before, assignment.after
    old, new = set(before.split(":") if before else ()), set(after.split(":") if after else ())
    now = subject.variables.values.get(name, "")
    if name in _LISTS and "" in new - old and now and "" in now.split(":"):
        return f"leaves an empty entry in {name}, which means the current folder"
    if (
        name in _LISTS
        and old
        and not old & new
        and UNKNOWN not in (after or "")
        and not old & set(now.split(":"))
    ):
        return f"throws away what {name} held"
    if name == "CUDA_VISIBLE_DEVICES" and after != before:
        return "sets CUDA_VISIBLE_DEVICES, which overrides a scheduler's choice of GPUs"
    return ""


def check_scripts(subject: Subject) -> Iterator[Finding]:
    variables = subject.variables
    telling = [one for one in variables.assignments if one.name in (*_FOLLOWED, "CUDA_VISIBLE_DEVICES")]
    by_hand = [one for one in telling if _is_by_hand(subject, one.script)]
    harms = [(one.script, f"{one.place} {harm}.") for one in by_hand if (harm := _harm(subject, one))]
    harms += [
        (script, f"{script}, line {line} runs `{word}`, which can close your shell.")
        for script, line, word in variables.hazards
        if _is_by_hand(subject, script)
    ]
    if harms:
        yield Finding(
            "activation-script-harmful",
            "warning",
            "An activation script harms the shell that runs it.",
            first_lines(line for _, line in harms),
            Remedy(
                'Extend a list as NAME="new${NAME:+:$NAME}", leave with `return`, '
                "and choose GPUs in the job script.",
                f"${{EDITOR:-vi}} {shell_command(harms[0][0])}",
            ),
        )
    unsure = [
        f"{one.place} takes {one.name} from a program." for one in by_hand if UNKNOWN in (one.after or "")
    ]
    unsure += [
        f"{script} could not be followed." for script in variables.unreadable if _is_by_hand(subject, script)
    ]
    if unsure:
        yield Finding(
            "activation-not-followed",
            "info",
            "doctor runs nothing, so it does not see all that activation does.",
            first_lines(unsure),
            "Activate the environment, then run doctor again: it starts from your shell's variables.",
        )
