"""Reads the architectures, the C++ ABI and the stack flag out of real builds, and rewrites measured.yml.

One build is on disk at a time. Arguments narrow the run: `2.5.1`, `conda-forge`, or `documented` for those
not yet measured.
"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from rattler import Client, Gateway, Subdir
from rattler.package_streaming import download_and_extract

from provision.backends import uv
from provision.binaries.elf import read_elf
from provision.catalog import Build, Source, load_catalog
from provision.catalog.data_files import DATA, read_data
from provision.core import settings
from provision.host.target import processor_of
from provision.smoke.standalone.fatbin import read_archs

HEADER = "# Written by `make catalog` from the real binaries. Do not edit.\n"


def newest_patches() -> list[Build]:
    builds = sorted(load_catalog().builds, key=lambda build: build.version)
    wanted = [build for build in builds if build.cuda and build.source != Source.PYTORCH]
    # A mirror of conda-forge may have any one patch, so each is tried.
    return list(
        {
            (
                b.framework,
                b.version.series if b.source == Source.PYPI else b.version,
                b.cuda,
                b.source,
                b.platform,
            ): b
            for b in wanted
        }.values()
    )


def unpack_wheel(build: Build, folder: Path) -> bool:
    machine = processor_of(build.platform)
    python = next(python for python in load_catalog().pythons if python in build.pythons)
    target = [
        "--python-version",
        str(python),
        "--python-platform",
        f"{machine}-manylinux_2_28",
        "--target",
        ".",
    ]
    return uv.run(
        ["pip", "install", "--no-deps", "--no-cache", *target, f"{build.framework}=={build.version}"], folder
    ).ok


async def unpack_conda_package(build: Build, folder: Path) -> bool:
    assert build.cuda
    variant = f"=={build.version} cuda{build.cuda.major}{build.cuda.minor}*"
    os.environ.update(settings.network_variables())
    client = Client.default_client()
    gateway = Gateway(client=client)
    unpacked = []
    # The kernels moved from pytorch to libtorch during 2.1.
    for name in ("pytorch", "libtorch"):
        found = await gateway.query(
            ["conda-forge"], [Subdir(build.platform)], [f"{name} {variant}"], recursive=False
        )
        if records := [record for records in found for record in records]:
            newest = max(records, key=lambda record: record.build_number % 100)
            await download_and_extract(client, newest.url, folder / name)
            unpacked.append(name)
    return "pytorch" in unpacked and bool(libraries(folder, "libtorch_cuda*.so"))


def measure(build: Build) -> dict[str, str] | None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        from_wheel = build.source == Source.PYPI
        if not (
            unpack_wheel(build, folder) if from_wheel else asyncio.run(unpack_conda_package(build, folder))
        ):
            return None
        archs, cxx11 = read_torch(folder) if build.framework == "torch" else read_tensorflow(folder)
        # The libraries that an import loads: those that are named after the framework.
        files = map(read_elf, libraries(folder, f"*{build.framework}*.so*"))
        stack = any(elf.executable_stack for elf in files)
        row = {"archs": " ".join(archs), "cxx11_abi": str(cxx11).lower()}
        return row | {"executable_stack": "true"} if stack else row


def read_torch(folder: Path) -> tuple[list[str], bool]:
    cxx11 = find(folder, "libc10.so", rb"_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx11")
    return compiled_archs(folder), bool(cxx11)


def read_tensorflow(folder: Path) -> tuple[list[str], bool]:
    """It links none of NVIDIA's kernels in, so its largest library shows the real architectures."""
    candidates = [
        *libraries(folder, "libtensorflow_cc.so*"),
        *libraries(folder, "_pywrap_tensorflow_internal.so"),
    ]
    kernels = max(candidates, key=lambda path: path.stat().st_size)
    return read_archs(kernels), bool(
        find(folder, "libtensorflow_framework.so*", rb"_ZN10tensorflow\w+St7__cxx11")
    )


def compiled_archs(folder: Path) -> list[str]:
    """Those that torch lists and whose code is really there.

    The kernels alone mislead: NVIDIA's libraries, linked in, bring other architectures.
    """
    listed = find(folder, "libtorch_python.so", rb"sm_\d+[af]?( (sm|compute)_\d+[af]?)+").split()
    present = {arch for library in libraries(folder, "libtorch_cuda*.so") for arch in read_archs(library)}
    archs = [arch for arch in dict.fromkeys(listed) if arch.rstrip("af") in present]
    if not archs:
        raise SystemExit(f"torch lists {listed}, and the kernels are {sorted(present)}")
    return archs


def libraries(folder: Path, pattern: str) -> list[Path]:
    """Without the links that lead from one conda package into another."""
    return [path for path in folder.rglob(pattern) if path.is_file() and not path.is_symlink()]


def find(folder: Path, library: str, pattern: bytes) -> str:
    found = re.search(pattern, libraries(folder, library)[0].read_bytes())
    return found[0].decode() if found else ""


def main(words: list[str]) -> None:
    rows = read_data("measured")
    for build in newest_patches():
        if not set(words) <= {*build.key.split(), build.basis}:
            continue
        row = measure(build)
        differs = (
            f"  (the catalog said {' '.join(build.archs)})"
            if row and row["archs"].split() != list(build.archs)
            else ""
        )
        print(f"{build.key}: {row or 'not available here'}{differs}", flush=True)
        if row:
            rows[build.key] = row
            keys = [known.key for known in load_catalog().builds if known.key in rows]
            fields = {key: ", ".join(f"{name}: {value}" for name, value in rows[key].items()) for key in keys}
            lines = [f"{key}: {{{text}}}\n" for key, text in fields.items()]
            (DATA / "measured.yml").write_text(HEADER + "".join(lines))


if __name__ == "__main__":
    main(sys.argv[1:])
