"""The few libraries that activation puts on LD_LIBRARY_PATH, as links in a folder of their own.

Putting the environment's whole lib/ there would break ssh, git and others.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from provision.catalog import Build, library_facts, load_catalog
from provision.catalog.known_packages import known_package
from provision.environment.installation import Installation
from provision.environment.state import OWN_FOLDER
from provision.render.activation import Change

ESPEAK_MODULE = "espeakng_loader"
_CXX_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")


def exposed_libraries(prefix: Path, build: Build) -> Iterator[Change]:
    installation = Installation(prefix)
    libraries = _newer_cxx_runtime(prefix, build)
    framework = load_catalog().framework(build.framework)
    installed = installation.wheels if build.cuda and not framework.finds_cuda_by_name else ()
    if opens_cuda_by_name(build, installed):
        wheels = [site / "nvidia" for site in installation.sites]
        folders = [prefix / "lib", *sorted(folder for top in wheels for folder in top.glob("*/lib"))]
        paths = (path for folder in folders for path in sorted(folder.iterdir()))
        libraries += [path for path in paths if library_facts().is_opened_by_name(path.name)]
        for home in filter(Path.is_dir, (top / "cuda_nvcc" for top in wheels)):
            yield from xla_changes(build, home)
    for site in installation.sites:
        if (site / ESPEAK_MODULE).is_dir():
            yield from espeak_changes(site)
    folder = prefix / OWN_FOLDER / "lib"
    _link(folder, libraries)
    if libraries:
        yield Change("prepend", "LD_LIBRARY_PATH", folder)


def opens_cuda_by_name(build: Build, wheels: Iterable[str]) -> bool:
    # Reading the table of packages would slow down a run that has nothing to do.
    candidates = (name for name in wheels if re.search(r"gpu|cuda\d", name))
    return bool(build.cuda) and (
        load_catalog().framework(build.framework).finds_cuda_by_name
        or any(known_package(name).finds_cuda_by_name for name in candidates)
    )


def xla_changes(build: Build, home: Path) -> Iterator[Change]:
    """XLA compiles at run time, with the ptxas and the libdevice of NVIDIA's nvcc wheel, in `home`."""
    if build.framework and load_catalog().framework(build.framework).finds_cuda_by_name:
        quoted = re.sub(r'(["\\])', r"\\\1", str(home))
        yield Change("default", "XLA_FLAGS", f'--xla_gpu_cuda_data_dir="{quoted}"')
        yield Change("prepend", "PATH", home / "bin")


def espeak_changes(site: Path) -> Iterator[Change]:
    """conda-forge has no eSpeak, and phonemizer does not look into the wheel that has it."""
    yield Change("default", "PHONEMIZER_ESPEAK_LIBRARY", site / ESPEAK_MODULE / "libespeak-ng.so")
    yield Change("default", "ESPEAK_DATA_PATH", site / ESPEAK_MODULE / "espeak-ng-data")


def _newer_cxx_runtime(prefix: Path, build: Build) -> list[Path]:
    """If a wheel loads the system's older libstdc++ first, a conda package fails with "CXXABI not found"."""
    from provision.binaries.elf import newest_defined

    ours = newest_defined(prefix / "lib" / _CXX_RUNTIME[0], "GLIBCXX")
    if ours is None:
        return []
    from provision.binaries.system import this_system

    system, name = this_system(build.glibc), _CXX_RUNTIME[0]
    paths = [*map(Path, system.cache.get(name, ())), *(Path(folder, name) for folder in system.folders)]
    theirs = next(filter(None, (newest_defined(path, "GLIBCXX") for path in paths)), None)
    if theirs and theirs >= ours:
        return []
    return [prefix / "lib" / name for name in _CXX_RUNTIME if (prefix / "lib" / name).exists()]


def _link(folder: Path, libraries: list[Path]) -> None:
    """If two libraries have the same name, the later one is linked."""
    wanted = {path.name: os.path.relpath(path.parent.resolve() / path.name, folder) for path in libraries}
    # cuDNN 8 opens this one with no version, and aborts without it.
    if nvrtc := next((name for name in wanted if name.startswith("libnvrtc.so.")), None):
        wanted["libnvrtc.so"] = wanted[nvrtc]
    for link in folder.glob("*"):
        if link.is_symlink() and os.readlink(link) != wanted.get(link.name):
            link.unlink()
    for name, target in wanted.items():
        if not os.path.lexists(folder / name):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)
