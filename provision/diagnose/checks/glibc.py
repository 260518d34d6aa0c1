"""Files that the target's glibc refuses: they need a newer one, or an executable stack."""

from collections.abc import Iterator

from provision.binaries.elf import newest
from provision.binaries.search import Loaded
from provision.catalog import load_catalog
from provision.core.findings import Finding
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import first_lines, join_truncated
from provision.diagnose.subject import Subject


def _own_files(subject: Subject) -> dict[Loaded, str]:
    """Each with an import that loads it. The system's libraries always suit the machine that they are on."""
    groups = [
        (subject.python[1], "sys"),
        *(
            (load.opened, load.module.import_name)
            for load in subject.loads.needed
            if subject.installation.holds(load.module.path) or not load.module.is_standard
        ),
    ]
    firsts = {
        loaded.elf: (loaded, module) for opened, module in groups[::-1] for loaded in opened.added[::-1]
    }
    return {loaded: module for loaded, module in reversed(firsts.values()) if subject.owns(loaded.path)}


def check_version(subject: Subject) -> Iterator[Finding]:
    glibc = subject.target.glibc or subject.host.glibc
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
            shell_command("provision", "create", "--glibc", str(glibc)),
        ),
        {"modules": failing[0][2], "version": f"GLIBC_{failing[0][0]}"},
    )


def check_stack(subject: Subject) -> Iterator[Finding]:
    at_start = subject.python[0].by_file
    files = _own_files(subject).items()
    asking = {
        one.path: module for one, module in files if one.elf.executable_stack and one.elf not in at_start
    }
    if not asking or any(elf.executable_stack for elf in at_start):
        return
    way_out = next(one for one in load_catalog().workarounds if one.trait == "executable_stack")
    if way_out.value in subject.variables.values.get(way_out.variable, "").split(":"):
        return
    glibc = subject.target.glibc or subject.host.glibc
    refused = glibc in way_out.glibc
    setting = f"{way_out.variable}={way_out.value}"
    yield Finding(
        "exec-stack",
        "error" if refused else "info",
        f"{join_truncated(asking.values())} {'cannot' if refused else 'will not'} be imported under glibc "
        f"{glibc if refused else way_out.glibc}, which refuses a library that asks for an executable stack.",
        first_lines(f"{path} asks for one." for path in asking),
        Remedy(
            "Install a newer build of that package, or allow it for your programs (glibc 2.42, and the "
            "updated 2.41 of some distributions):",
            shell_command("export", setting),
        ),
        {"modules": next(iter(asking.values()))},
    )
