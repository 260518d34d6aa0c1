"""When a file was written. What it leaves open is solved as of that day."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from pathlib import Path

from provision.catalog import Build, load_catalog
from provision.catalog.import_rules import import_rules
from provision.core import processes
from provision.importing.listing import Adjustments, Listing
from provision.sources.lock_files import lock_beside

# From versions by project, the day of each that the index knows.
ReleaseDays = Callable[[Mapping[str, str]], Mapping[str, date]]
_ABANDONED = timedelta(365)
_USERS_FOLLOW = timedelta(14)
_OVERRIDE = "--as-of names another day, or none."


def date_of(
    path: Path, listing: Listing, release_days: ReleaseDays | None, changes: Adjustments
) -> date | None:
    """Without `release_days`, as in `plan`, the index is not asked."""
    if committed := last_code_change(listing.code_folder) if listing.code_folder else _last_commit(path):
        day, what = committed + timedelta(1), "the code" if listing.code_folder else path.name
        changes.add("Solving", f"as of {day}", f"{what} was last committed on {committed}. {_OVERRIDE}")
        return day
    pins = _pins(listing)
    if pins and not release_days:
        why = "the file has no commit to go by. Locking takes the day of its newest pinned release"
        changes.add("Left open", "the date", f"{why}, which may give an older stack.")
    if not pins or not release_days:
        return None
    if not (days := release_days(pins)):
        changes.add("Left open", "the date", "the file has no commit, and the index gives no upload times.")
        return None
    name = max(days, key=days.__getitem__)
    why = f"the file has no commit to go by, and its newest pin, {name} {pins[name]}, is from that day."
    changes.add("Solving", f"as of {days[name]}", f"{why} {_OVERRIDE}")
    return days[name]


def project_date(folder: Path, changes: Adjustments) -> date | None:
    """A project that is still worked on gets today's releases, and one with a lock gets that lock's."""
    if lock_beside(folder) or not (committed := abandoned_since(folder)):
        return None
    day = committed + timedelta(1)
    changes.add("Solving", f"as of {day}", f"the project's last commit is from {committed}. {_OVERRIDE}")
    return day


def abandoned_since(folder: Path) -> date | None:
    committed = _last_commit(folder)
    return committed if committed and committed + _ABANDONED <= date.today() else None


def last_code_change(folder: Path) -> date | None:
    return _last_commit(folder, "*.py")


def written_on(folder: Path, place: str) -> date | None:
    """The day of the last commit to a line, given as file:line."""
    file, _, line = place.rpartition(":")
    return _last_commit(folder / file, line=line)


def _last_commit(path: Path, pattern: str = ".", line: str = "") -> date | None:
    """A shallow clone has one commit, which seems to have added every file."""
    file = path.resolve()
    folder, name = (path, pattern) if path.is_dir() else (file.parent, f":(literal){file.name}")
    git = ("git", "-C", folder)
    if processes.output_of(*git, "rev-parse", "--is-shallow-repository").strip() != "false":
        return None
    # The author's date, which a rebase keeps.
    what = (f"-L{line},{line}:{file.name}",) if line else ("--", name)
    log = ("log", "-1", "--no-patch", "--no-show-signature", "--format=%ad", "--date=short", *what)
    try:
        return date.fromisoformat(processes.output_of(*git, *log).strip())
    except ValueError:
        return None


def _pins(listing: Listing) -> dict[str, str]:
    """A conda pin counts where PyPI has the same project."""
    return {
        entry.project: str(entry.bound.pinned)
        for entry in listing.entries
        if entry.bound.pinned and len(entry.bound.pinned.parts) > 1 and not entry.address
        if entry.manager == "pip" or import_rules().is_on_pypi(entry.name)
    }


def date_for_stack(day: date | None, build: Build, changes: Adjustments) -> date | None:
    """A later day, where the framework had to move past the file's date and its users must follow."""
    if (
        day
        and build.released
        and day < build.released
        and load_catalog().framework(build.framework).breaks_older_users
    ):
        later = build.released + _USERS_FOLLOW
        why = f"packages from {day} do not import under {build.framework} {build.version}."
        changes.add("Moved the date", f"to {later}", why)
        return later
    return day
