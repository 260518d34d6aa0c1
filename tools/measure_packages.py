"""`make catalog`: reads the newest wheel of each PyPI row in gpu_packages.yml, for the tests to compare with.

Usage: python tools/measure_packages.py [NAME ...]
"""

import re
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from provision.backends.download import download
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, Release
from provision.binaries.elf import read_elf
from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import InvalidElf
from provision.catalog.data_files import DATA, read_data
from provision.catalog.known_packages import known_packages
from provision.core import SILENT

OUTPUT = DATA / "measured_packages.yml"
HEADER = "# Written by `make catalog` from the real wheels. Do not edit.\n"


def measure(release: Release, index: PackageIndex) -> dict[str, str]:
    wheel = [one for one in release.files if re.search(r"linux.*x86_64\.whl", one.name)][-1]
    majors: set[str] = set()
    archs: set[str] = set()
    with tempfile.TemporaryDirectory() as folder, Path(folder, "wheel").open("w+b") as file:
        download(wheel.url, wheel.name, SILENT, file)
        with zipfile.ZipFile(file) as archive:
            for name in filter(re.compile(r"\.so(\.\d+)*$").search, archive.namelist()):
                path = Path(archive.extract(name, folder))
                with suppress(InvalidElf):
                    majors.update(
                        re.findall(r"libcu(?:dart|blas)\.so\.(\d+)", " ".join(read_elf(path).needed))
                    )
                    archs.update(supported_archs(path))
                path.unlink()
    pins = (
        str(one.specifier) for one in index.requirements(release) if one.name == "torch" and not one.marker
    )
    ordered = sorted(archs, key=lambda arch: (arch[0] != "s", int(re.sub(r"\D", "", arch)), arch))
    return {"cuda": " ".join(sorted(majors)), "torch": next(pins, ""), "archs": " ".join(ordered)}


def main(names: list[str]) -> None:
    index = PackageIndex(wheel_mirrors())
    rows = read_data(OUTPUT.stem) if OUTPUT.exists() else {}
    for name, row in known_packages().items():
        for build in (one for one in row.builds if one.is_on_pypi and (name in names or not names)):
            project = build.distribution or name
            compiled = (one for one in reversed(index.final_releases(project)) if one.is_compiled)
            newest = next((one for one in compiled if str(one.version) in build.versions), None)
            if newest and (key := f"{project} {newest.version}") not in rows:
                rows[key] = measure(newest, index)
                print(key, rows[key], flush=True)
                lines = (", ".join(f'{k}: "{v}"' for k, v in rows[one].items()) for one in sorted(rows))
                OUTPUT.write_text(HEADER + "".join(map("{}: {{{}}}\n".format, sorted(rows), lines)))


if __name__ == "__main__":
    main(sys.argv[1:])
