# TRANSITIONAL
from pathlib import Path

from provision.host.machine import Host, probe


def probe_outside(prefix: Path) -> Host:
    return probe(outside=prefix)
