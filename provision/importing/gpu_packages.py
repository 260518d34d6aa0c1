"""Adapts a file's lines for packages with GPU code to the stack that was chosen."""

from collections.abc import Iterator
from dataclasses import replace

from provision.catalog.known_packages import known_packages
from provision.core import shell_command
from provision.importing.listing import Adjustments, Entry
from provision.importing.packages import as_wheel
from provision.plan.routes import Router, Wanted


def with_routes(entries: list[Entry], router: Router, changes: Adjustments) -> Iterator[Entry]:
    for entry in entries:
        wanted = Wanted(entry.spec)
        if entry.manager == "conda" or entry.address:
            yield entry
        elif namesake := wanted.row.namesake:
            line = shell_command("--pip", namesake.line)
            changes.drop(entry.spec, f"PyPI's is {namesake.what}. For NVIDIA's, add {line}.")
        elif not wanted.row.needs_planning or router.route(wanted):
            yield entry
        else:
            other = next(
                (one for one in _substitutes(entry, wanted) if router.route(Wanted(one.spec))), entry
            )
            if other is not entry:
                changes.replace(entry.spec, other.spec, f"it has no build for {router.build} and the target.")
            yield other


def _substitutes(entry: Entry, wanted: Wanted) -> Iterator[Entry]:
    """Any release; then the other editions, those for the CPU last."""
    files = wanted.row.same_files
    editions = (name for name, row in known_packages().items() if files and row.same_files == files)
    return (as_wheel(replace(entry, project=name), "") for name in dict.fromkeys([entry.project, *editions]))
