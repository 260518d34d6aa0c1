"""Writes the module that brings back a recipe's `shims`. A .pth file loads it, so it needs no activation."""

from collections.abc import Collection
from pathlib import Path

from provision.catalog.shims import shims
from provision.core import files
from provision.render.templates import Templates

_MODULE = "_provision_shims"


def shim_files(site: Path, names: Collection[str], templates: Templates) -> dict[Path, str]:
    if not names:
        return {}
    code = templates.render("shims.py", shims=[(ascii(name), ascii(shims()[name])) for name in names])
    return {site / f"{_MODULE}.py": code, site / f"{_MODULE}.pth": f"import {_MODULE}\n"}


def installed_shim_files(prefix: Path) -> set[str]:
    """From the prefix, under any Python. The link from python3.1 to python3.10 is not followed."""
    found = prefix.glob(f"lib/python*/site-packages/{_MODULE}.*")
    return {str(path.relative_to(prefix)) for path in found if not path.parents[1].is_symlink()}


def install_shims(prefix: Path, site: str, names: Collection[str], templates: Templates) -> bool:
    """Returns whether anything changed."""
    wanted = shim_files(prefix / site, names, templates)
    stale = {prefix / path for path in installed_shim_files(prefix)} - wanted.keys()
    for path in stale:
        path.unlink(missing_ok=True)
    written = [files.write(path, text) for path, text in wanted.items()]
    return bool(stale) or any(written)
