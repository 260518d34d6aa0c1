"""The libraries that an earlier repair makes Python load first. repair writes them, doctor reads them."""

import ast
import os
import re

from provision.core.text import read_text
from provision.environment.installation import Installation

MODULE = "_provision_preload"
# Python reads .pth files in the order of their names.
PTH_FILE = "00-provision-preload.pth"
AT_START = ""

# Paths, absolute or from the prefix, by the package before whose import they are loaded.
Preloads = dict[str, list[str]]


def own_runtime_size(installation: Installation) -> int:
    own = installation.prefix / "lib" / "libstdc++.so.6"
    return os.path.getsize(own) if os.path.exists(own) else 0


def read_preloads(installation: Installation) -> Preloads:
    code = read_text(installation.site / f"{MODULE}.py")
    # The BEFORE and OUTDONE lines are a stored format; the template repair/preload.py describes them.
    found = re.search(r"^BEFORE = (.*)", code, re.MULTILINE)
    if not found or MODULE not in read_text(installation.site / PTH_FILE):
        return {}
    system_is_newer = f"\nOUTDONE = {own_runtime_size(installation)}\n" in code
    try:
        return {
            package: [str(path) for path in paths if system_is_newer or not os.path.isabs(path)]
            for package, paths in ast.literal_eval(found[1]).items()
        }
    except (ValueError, SyntaxError, TypeError, AttributeError):
        return {}
