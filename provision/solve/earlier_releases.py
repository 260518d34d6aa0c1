"""The other releases to try for a package that fails. `create` and `repair` both go by these."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from packaging.version import Version as PythonVersion

from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build, load_catalog

# How many series each try goes back. The steps grow, so that a few tries cover years.
_STEPS = (1, 2, 4, 8, 16, 32)
# Before the framework. A much older release may import only because it is an empty placeholder.
_FURTHEST = timedelta(3 * 365)
# How long packages take to support a new framework.
_CATCHING_UP = timedelta(90)
_DAY = timedelta(1)


def limits_to_try(
    name: str, version: str, index: PackageIndex, build: Build | None, as_of: date | None, *, is_pinned: bool
) -> Iterator[date | str]:
    """A day as of which to solve it and its dependencies, or without upload times a version to stay below."""
    own, released = index.release(name, version), release_day(build) if build else None
    if own is None:
        yield from (date.today() - 30 * months * _DAY for months in (3, 12, 24, 48))
        return
    if own.day:
        if as_of and released and as_of < released and not is_pinned:
            # The framework is newer than the date, so the package may be too old rather than too new.
            yield released + _CATCHING_UP
        # First the same release, in case a dependency has changed under it.
        yield from (own.day + days * _DAY for days in ((30, 0, -90) if is_pinned else (0,)))
    recent = not_ancient(index.final_releases(name), own.day, released)
    for release in () if is_pinned else _boundaries(recent, own):
        yield release.day - _DAY if release.day else str(release.version)


def later_to_try(name: str, version: str, index: PackageIndex, released: date | None) -> list[Release]:
    """Ever longer steps forward from a pin, up to the time of something that was `released` after it."""
    own = index.release(name, version)
    if not own or not own.day or not released:
        return []
    if own.day >= released:
        # It is not too old, but a patch may have mended it.
        later = (one for one in index.final_releases(name) if one.version > own.version)
        return [one for one in later if one.version.release[:2] == own.version.release[:2]][-1:]
    releases = (one for one in index.final_releases(name) if one.day and one.day <= released + _CATCHING_UP)
    rungs = ladder(releases, own.version, is_up=True)
    # Of its own series only the last patch.
    rungs = list({one.version.release[:2]: one for one in rungs}.values())
    positions = [*(step - 1 for step in _STEPS[:4] if step < len(rungs)), len(rungs) - 1]
    return [rungs[position] for position in positions if rungs]


def release_day(build: Build) -> date | None:
    """A lock does not record it."""
    same = (
        one
        for one in load_catalog().builds
        if (one.framework, one.version) == (build.framework, build.version)
    )
    return next((one.released for one in same), None)


def not_ancient(releases: Iterable[Release], *days: date | None) -> list[Release]:
    """Without those from long before the earliest of these days."""
    floor = min(filter(None, [*days, date.today()])) - _FURTHEST
    return [release for release in releases if (release.day or floor) >= floor]


def ladder(releases: Iterable[Release], own: PythonVersion | None, *, is_up: bool) -> list[Release]:
    """The nearest first: each patch of its own series, then the last patch of each other series."""
    ahead = [one for one in releases if own is None or (one.version > own if is_up else one.version < own)]
    series = own.release[:2] if own else None
    rungs = {one.version.release[: 3 if one.version.release[:2] == series else 2]: one for one in ahead}
    return sorted(rungs.values(), key=lambda one: one.version, reverse=not is_up)


def rungs_to_try(rungs: Sequence[Release], day: date | None) -> list[int]:
    """Positions on a ladder: the release that was current on that day, then ever longer steps."""
    dated = [(one.day, position) for position, one in enumerate(rungs) if day and one.day and one.day <= day]
    start = max(dated)[1] if dated else 0
    positions = [start, start + 1, *(step - 1 for step in _STEPS), *(start + step for step in _STEPS)]
    return list(dict.fromkeys(min(position, len(rungs) - 1) for position in positions if rungs))


def _boundaries(releases: list[Release], own: Release) -> list[Release]:
    """Each try takes what came before one of these."""
    upto = [release for release in releases if release.version < own.version] + [own]
    firsts = list({release.version.release[:2]: release for release in reversed(upto)}.values())
    # A project that only counts patches has no series to step through.
    starts = firsts[:-1] if len(firsts) > 2 else upto[:0:-1]
    chosen = [starts[min(step, len(starts)) - 1] for step in _STEPS if starts]
    return list({release.version: release for release in ([own] if upto[:-1] else []) + chosen}.values())
