"""Keeps other people's code off the network. As a script, it is `provision` with guarded children."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from uv import find_uv_bin

# Only loopback is left.
OFFLINE = ("unshare", "-rn", "sh", "-c", '/sbin/ip link set lo up && FIELD_OFFLINE=1 exec "$@"', "sh")
UV = find_uv_bin()


def guarded(variables: Mapping[str, str]) -> dict[str, str]:
    """For uv: it keeps the network, and the builds that it starts lose it."""
    folders = (str(Path(__file__).with_name("guard")), variables.get("PYTHONPATH"))
    return {**variables, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


class _GuardedChild(subprocess.Popen[bytes]):
    def __init__(self, args: Sequence[str | Path], **options: Any) -> None:
        program = str(args[0])
        if program == UV:
            options["env"] = guarded(options.get("env") or os.environ)
        elif program != sys.executable and os.path.isabs(program) and os.access(program, os.X_OK):
            args = ["/usr/bin/env", *OFFLINE, *args]
        super().__init__(args, **options)


if __name__ == "__main__":
    sys.path.pop(0)
    subprocess.Popen = _GuardedChild  # type: ignore[misc, assignment]
    from provision.cli import main

    sys.argv[0] = "provision"
    main()
