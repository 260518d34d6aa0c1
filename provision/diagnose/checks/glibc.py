"""Files that the target's glibc refuses: they need a newer one, or an executable stack."""

from collections.abc import Iterator

from provision.binaries.elf import newest
from provision.binaries.search import Loaded
from provision.catalog import load_catalog
from provision.core import Finding, Remedy, first_lines, join_truncated, next_step, shell_command
from provision.diagnose.subject import Subject


def _own_files(subject: Subject) -> dict[Loaded, str]:
    """Each file, with an import that loads it. The system's libraries always fit their own machine."""
    groups = [(subject.python_startup, "sys")]
    for load in subject.loads.needed:
        if subject.installation.holds(load.module.path) or not load.module.is_standard:
            groups.append((load.opened, load.module.import_name))
    firsts = {one.elf: (one, module) for opened, module in groups[::-1] for one in opened.added[::-1]}
    return {loaded: module for loaded, module in reversed(firsts.values()) if subject.owns(loaded.path)}


def check_version(subject: Subject) -> Iterator[Finding]:
    glibc = subject.target_glibc
    failing = []
    for loaded, module in _own_files(subject).items():
        needed = newest((version for versions in loaded.elf.needs.values() for version in versions), "GLIBC")
        if needed and needed.series > glibc:
            failing.append((needed, loaded.path, module))
    if not failing:
        return
    failing.sort(key=lambda row: row[0], reverse=True)
    packages = join_truncated(module.partition(".")[0] for *_, module in failing)
    yield Finding(
        "glibc-too-old",
        "error",
        f"glibc {failing[0][0]} is needed by {packages}, and the target has {glibc}.",
        first_lines(f"{path} needs GLIBC_{needed}." for needed, path, _ in failing),
        Remedy(
            "glibc belongs to the system: conda cannot supply it, and replacing it by hand breaks the "
            "machine. Use an older wheel, conda-forge's build, a build from source there, or a container. "
            "For a whole stack that fits:",
            next_step("create", glibc=str(glibc)),
        ),
        {"version": f"GLIBC_{failing[0][0]}"},
        imports=(failing[0][2],),
    )


def check_stack(subject: Subject) -> Iterator[Finding]:
    at_start = subject.python.by_file
    files = _own_files(subject).items()
    asking = {one.path: name for one, name in files if one.elf.executable_stack and one.elf not in at_start}
    if not asking or any(elf.executable_stack for elf in at_start):
        return
    workaround = next(one for one in load_catalog().workarounds if one.trait == "executable_stack")
    if workaround.value in subject.variables.values.get(workaround.variable, "").split(":"):
        return
    glibc = subject.target_glibc
    refused = glibc in workaround.glibc
    modules = join_truncated(asking.values())
    yield Finding(
        "exec-stack",
        "error" if refused else "info",
        f"{modules} {'cannot' if refused else 'will not'} be imported under glibc "
        f"{glibc if refused else workaround.glibc}, which refuses libraries with an executable stack.",
        first_lines(f"{path} asks for an executable stack." for path in asking),
        Remedy(
            "Install a newer build of that package, or allow it for your programs (glibc 2.42, and the "
            "updated 2.41 of some distributions):",
            shell_command("export", f"{workaround.variable}={workaround.value}"),
        ),
        imports=(next(iter(asking.values())),),
    )
