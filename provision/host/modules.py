"""The environment modules (Lmod, Tcl) of a cluster, read from MODULEPATH without running `module`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from provision.core.versions import Version

_CUDA_MODULE = re.compile(
    r"(?:.*/)?(?:nvidia[-_])?cuda(?:[-_]?toolkit)?[/_-]?(\d+\.\d+)[^/]*(?:/toolkit(?:/[^/]+)?)?",
    re.IGNORECASE,
)
_CUDA = "[cC][uU][dD][aA]"
_PATTERNS = (f"*{_CUDA}*", f"*{_CUDA}*/*", f"*{_CUDA}*/*/*", f"*/{_CUDA}*/*")


def cuda_modules(environ: Mapping[str, str] = os.environ) -> dict[str, Version]:
    """By the name that `module load` takes: cuda/11.7, CUDA/11.7.0, devel/cuda/11.7, cuda11.7/toolkit."""
    modules = {}
    for root in map(Path, filter(None, environ.get("MODULEPATH", "").split(os.pathsep))):
        for pattern in _PATTERNS:
            for path in sorted(root.glob(pattern)):
                name = str(path.relative_to(root)).removesuffix(".lua")
                if (found := _CUDA_MODULE.fullmatch(name)) and os.path.isfile(path):
                    modules[name] = Version.parse(found[1])
    return modules
