"""Lays out Debian 12's real nvcc 11.8 as NVIDIA's archives are, for a trial of --with-nvcc on CUDA 11.

Usage: python tools/debian_nvcc_archives.py DEBS MIRROR

DEBS holds nvidia-cuda-toolkit, nvidia-cuda-dev, libcudart11.0, libcu++-dev, libcub-dev and libthrust-dev.
Give MIRROR as PROVISION_VENDOR_WHEELS, as a file: URL or through a web server.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from provision.catalog import load_catalog
from provision.core.files import file_digest

# By archive: where each pattern's files go.
PARTS = {
    "cuda_nvcc": {
        "bin": "lib/*/bin/nvcc lib/*/bin/crt bin/ptxas bin/fatbinary bin/cudafe++ bin/nvlink bin/bin2c",
        "nvvm/bin": "lib/*/bin/cicc",
        "nvvm": "lib/*/libdevice",
        "include": "include/crt",
    },
    "cuda_cudart": {
        "include": "include/*.h* include/cooperative_groups",
        "lib": "lib/*/libcudart.so* lib/*/libcudadevrt.a",
    },
    "cuda_cccl": {"include": "include/cub include/thrust include/cuda include/nv"},
}
# These come with other archives, or with the wheels.
OTHER_HEADERS = ("cublas", "cusparse", "cusolver", "curand", "cufft", "npp", "nvjpeg")
# Debian's own names its system folders.
PROFILE = """TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64"
"""


def main(debs: Path, mirror: Path) -> None:
    compiler = load_catalog().compiler
    folder = mirror / compiler.archives.removeprefix("https://")
    listed = {}
    with tempfile.TemporaryDirectory() as unpacked:
        for deb in debs.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", deb, unpacked], check=True)
        Path(unpacked, "nvcc.profile").write_text(PROFILE)
        for name, places in PARTS.items():
            top = f"{name}-linux-x86_64-11.8.89-archive"
            path = folder / name / "linux-x86_64" / f"{top}.tar.xz"
            path.parent.mkdir(parents=True, exist_ok=True)
            with tarfile.open(path, "w:xz", preset=0) as archive:
                for place, patterns in places.items():
                    for file in (
                        one for pattern in patterns.split() for one in Path(unpacked, "usr").glob(pattern)
                    ):
                        if not file.name.startswith(OTHER_HEADERS):
                            archive.add(file, f"{top}/{place}/{file.name}")
                if name == "cuda_nvcc":
                    archive.add(Path(unpacked, "nvcc.profile"), f"{top}/bin/nvcc.profile")
            file_row = {"relative_path": str(path.relative_to(folder)), "sha256": file_digest(path)}
            listed[name] = {"version": "11.8.89", "linux-x86_64": file_row}
    for release in compiler.archive_releases.values():
        (folder / f"redistrib_{release}.json").write_text(json.dumps(listed))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
