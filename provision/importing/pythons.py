"""Which Python suits a file's pins. An old NumPy neither has a wheel for a new one nor compiles there."""

import re

from provision.catalog.import_rules import import_rules
from provision.core.versions import Version
from provision.importing.listing import Entry


def newest_python(entry: Entry) -> Version | None:
    """None where any will do, for all we know."""
    if tag := re.search(r"\bcp3(\d+)-cp3", entry.build):
        return Version.parse(f"3.{tag[1]}")
    pinned = entry.bound.pinned
    if not pinned or len(pinned.parts) < 2:
        return None
    table = import_rules().wheels_until.get(entry.project, {})
    return next((python for series, python in table.items() if pinned.series <= series), None)


def first_series_for(entry: Entry, python: Version) -> str | None:
    """For a pin that has no wheel for this Python: the nearest that has, as `==1.21.*` or `>=2.0`."""
    table, newest = import_rules().wheels_until.get(entry.project), newest_python(entry)
    if not table or not newest or python.series <= newest or entry.address:
        return None
    series = next((series for series, until in table.items() if python.series <= until), None)
    return f"=={series}.*" if series else f">={max(table)}"
