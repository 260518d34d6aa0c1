"""Where the programs in an image keep what they compile at run time."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from provision.core import Remedy, WorkFailed, settings
from provision.image.file import ImageFile

# Code that was compiled against one image must not be loaded with another, so each has its own.
_CACHES = {
    "TRITON_CACHE_DIR": "triton",
    "TORCH_EXTENSIONS_DIR": "torch-extensions",
    "NUMBA_CACHE_DIR": "numba",
    "CUPY_CACHE_DIR": "cupy",
}


def cache_variables(image: ImageFile, variables: Mapping[str, str]) -> dict[str, str]:
    """Those that `variables` does not set."""
    folder = writable_cache(image)
    return {name: str(folder / inside) for name, inside in _CACHES.items() if not variables.get(name)}


def writable_cache(image: ImageFile) -> Path:
    """In provision's cache, or in the temporary folder on a node whose home folder is read-only."""
    if settings.is_writable(image.cache):
        return image.cache
    folder = Path(tempfile.gettempdir(), image.cache.name)
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        summary = f"{settings.cache_dir()} cannot be written, and {folder} belongs to another user."
        fix = Remedy("Name a folder of your own:", "export PROVISION_CACHE_DIR=DIR")
        raise WorkFailed(summary, code="not-writable", fix=fix)
    return folder
