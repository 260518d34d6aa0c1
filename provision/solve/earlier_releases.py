"""The limits to try, in order, for a package that failed the check."""

from collections.abc import Iterator
from datetime import date, timedelta

from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build

# How many series each try goes back. The steps grow, so that a few tries cover years.
_STEPS = (1, 2, 4, 8, 16, 32)
# Before the framework. A much older release may import only because it is an empty placeholder.
_FURTHEST = timedelta(3 * 365)
_DAY = timedelta(1)


def limits_to_try(
    name: str, version: str, index: PackageIndex, build: Build, as_of: date | None, *, is_pinned: bool
) -> Iterator[date | str]:
    """A day as of which to solve it and its dependencies, or without upload times a version to stay below."""
    own = index.release(name, version)
    if own is None:
        yield from (date.today() - 30 * months * _DAY for months in (3, 12, 24, 48))
        return
    if own.day:
        if as_of and build.released and as_of < build.released and not is_pinned:
            # The framework is newer than the date, so the package may be too old rather than too new.
            yield build.released + 90 * _DAY
        # First the same release, in case a dependency has changed under it.
        yield from (own.day + days * _DAY for days in ((30, 0, -90) if is_pinned else (0,)))
    floor = min(own.day or date.max, build.released or date.today()) - _FURTHEST
    recent = [release for release in index.final_releases(name) if (release.day or floor) >= floor]
    for release in () if is_pinned else _boundaries(recent, own):
        yield release.day - _DAY if release.day else str(release.version)


def _boundaries(releases: list[Release], own: Release) -> list[Release]:
    """Each try takes what came before one of these."""
    upto = [release for release in releases if release.version < own.version] + [own]
    firsts = list({release.version.release[:2]: release for release in reversed(upto)}.values())
    # A project that only counts patches has no series to step through.
    starts = firsts[:-1] if len(firsts) > 2 else upto[:0:-1]
    chosen = [starts[min(step, len(starts)) - 1] for step in _STEPS if starts]
    return list({release.version: release for release in ([own] if upto[:-1] else []) + chosen}.values())
