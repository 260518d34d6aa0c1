"""Recognizes a pack or a lock, which is installed unchanged. Any other file is imported as a request."""

import re
import tarfile
from pathlib import Path
from typing import Literal

from provision.core import documents


def kind_of(path: Path) -> Literal["pack", "lock"] | None:
    if path.is_file() and tarfile.is_tarfile(path):
        return "pack"
    text = documents.read_text(path)
    is_lock = all(re.search(rf"^{key}:", text, re.MULTILINE) for key in ("metadata", "package"))
    return "lock" if is_lock else None
