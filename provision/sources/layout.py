"""Whether a project's folder is a package, or only scripts with a list of dependencies."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from provision.core.text import read_text
from provision.sources.repository import is_side_file, own_files

# Without these settings of their own, these backends need a module that is named like the project.
_NAMED_MODULE = {
    "poetry": ("poetry", ("packages", "include")),
    "hatchling": ("hatch", ("build",)),
    "flit": ("flit", ("module", "metadata")),
    "uv_build": ("uv", ("build-backend",)),
}
_CODE_KEYWORDS = {"packages", "py_modules", "package_dir", "ext_modules", "cmdclass", "configuration"}
_EXTENSION_KEYWORDS = {"ext_modules", "cmdclass", "include_dirs"}
# The folders that setuptools passes over when it looks for the one package at the top.
_NOT_PACKAGES = (
    "ci bin debian doc docs documentation manpages news newsfragments changelog test tests unit_test "
    "unit_tests example examples scripts tools util utils python build dist venv env requirements tasks "
    "fabfile site_scons benchmark benchmarks exercise exercises htmlcov"
)


def can_be_installed(
    folder: Path,
    name: str,
    pyproject: Mapping[str, Any],
    setup_keywords: Collection[str],
    packages: Collection[str],
) -> bool:
    """`packages` are those that its setup.py lists."""
    tools = pyproject.get("tool", {})
    if (
        tools.get("poetry", {}).get("package-mode") is False
        or tools.get("pdm", {}).get("distribution") is False
    ):
        return False
    if (said := tools.get("uv", {}).get("package")) is not None:
        return bool(said)
    backend = pyproject.get("build-system", {}).get("build-backend", "setuptools")
    module = name.replace("-", "_")
    # These do not run a setup.py.
    for start, (tool, keys) in _NAMED_MODULE.items():
        if name and backend.startswith(start):
            stems = [path.stem for top in (folder, folder / "src") for path in top.glob("*")]
            # Poetry looks only for the name in lower case.
            is_there = module in (stems if tool == "poetry" else map(str.lower, stems))
            has_settings = tool == "hatch" and os.path.isfile(folder / "hatch.toml")
            return is_there or has_settings or any(key in tools.get(tool, {}) for key in keys)
    if os.path.isfile(folder / "setup.py"):
        # Before 61, setuptools then installed no code. Now it looks for the one package, and fails.
        names_no_code = "install_requires" in setup_keywords and _CODE_KEYWORDS.isdisjoint(setup_keywords)
        has_other_settings = "setuptools" in tools or os.path.isfile(folder / "setup.cfg")
        if not name and "ext_modules" in setup_keywords and {*setup_keywords} <= _EXTENSION_KEYWORDS:
            # It is only for `build_ext --inplace`.
            return has_other_settings
        is_flat = not os.path.isdir(folder / "src")
        if packages and _CODE_KEYWORDS & {*setup_keywords} == {"packages"} and not has_other_settings:
            return any(os.path.isdir(folder / one.partition(".")[0]) for one in packages)
        return not (names_no_code and is_flat and not has_other_settings and len(_top_packages(folder)) > 1)
    if not name:
        return False
    is_configured = tools.get("setuptools", {}).keys() & {"packages", "py-modules", "package-dir"}
    if not backend.startswith("setuptools") or is_configured or "project" not in pyproject:
        return "poetry" not in tools or "build-system" in pyproject
    if os.path.isdir(folder / "src"):
        return "build-system" in pyproject or any(folder.glob("src/*/__init__.py"))
    packages = _top_packages(folder)
    if "build-system" not in pyproject:
        return [one.lower() for one in packages] == [module]
    modules = [
        path for path in folder.glob("*.py") if path.stem not in ("conftest", "noxfile", "test", "tests")
    ]
    return len(packages or modules) <= 1


def relies_on_develop(folder: Path) -> bool:
    """Whether it has code that find_packages() misses: a single file, or a folder with no __init__.py."""
    setup = read_text(folder / "setup.py")
    if "find_packages(" not in setup or "package_dir" in setup:
        return False
    if any(not re.search(f"[\"']{one}[\"']", setup) for one in loose_modules(folder)):
        return True
    files = [path for path in own_files(folder) if path.parent.name]
    tops = {path.parts[0] for path in files}
    unlisted = [one for one in tops if one.isidentifier() and not (folder / one / "__init__.py").exists()]
    statement = re.compile(rf"^(from|import) +({'|'.join(unlisted)})\.", re.MULTILINE)
    return bool(unlisted) and any(statement.search(read_text(folder / path)) for path in files)


def loose_modules(folder: Path) -> list[str]:
    """The files at its top that are there to be imported, as they are no scripts."""
    files = (one for one in folder.glob("[!_]*.py") if not is_side_file(Path(one.name)))
    return sorted(one.stem for one in files if one.stem.isidentifier() and "__main__" not in read_text(one))


def _top_packages(folder: Path) -> list[str]:
    names = [path.name for path in folder.iterdir() if path.is_dir() and path.name.isidentifier()]
    return [one for one in names if one not in _NOT_PACKAGES.split() and not one.startswith("_")]
