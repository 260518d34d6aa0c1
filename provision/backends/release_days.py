"""Finds the days on which given releases were uploaded."""

from collections.abc import Mapping
from datetime import date

from provision.backends import uv
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.backends.pylock import upload_days
from provision.core import Version
from provision.lockfile.model import Conditions

# For more pins than this, uv reads the pages several times faster than we do.
_FEW = 20
_LIKELY_PYTHON = Version.parse("3.11")


def release_days(versions: Mapping[str, str], platform: str) -> dict[str, date]:
    """Leaves out those that the index does not have, or gives no time for."""
    wanted, days = dict(versions), {}
    if len(wanted) > _FEW:
        conditions = Conditions(platform, uv.GLIBC_LEVELS[-1], None)
        arguments = [*uv.compile_arguments(_LIKELY_PYTHON, conditions, offline=False), "--no-deps"]
        # A release's day does not change, so cached pages will do.
        cached = uv.resolve_pins([*arguments, "--offline"], wanted, most_missing=3)
        days = upload_days(cached or uv.resolve_pins(arguments, wanted, most_missing=3))
    index, others = PackageIndex(wheel_mirrors()), wanted.keys() - days.keys()
    index.fetch(others)
    releases = {name: index.release(name, wanted[name]) for name in sorted(others)}
    return days | {name: release.day for name, release in releases.items() if release and release.day}
