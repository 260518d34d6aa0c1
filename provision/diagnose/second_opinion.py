"""doctor's second opinion, for the commands that have already seen something fail."""

import os
from pathlib import Path

from provision.core.errors import BadInput
from provision.core.findings import Finding
from provision.diagnose.doctor import diagnose
from provision.diagnose.machine import probe_outside


def errors_in(prefix: Path) -> list[Finding]:
    """Empty too for a folder that is no environment."""
    try:
        host = probe_outside(prefix)
        return [
            finding
            for finding in diagnose(prefix, host, host.target, os.environ)
            if finding.severity == "error"
        ]
    except BadInput:
        return []
