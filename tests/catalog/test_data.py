from collections import Counter

from provision.catalog import Source, load_catalog
from provision.catalog.data_files import read_data
from provision.core.versions import Version

CATALOG = load_catalog()


def test_no_build_is_listed_twice_and_no_measurement_is_an_orphan():
    keys = Counter(build.key for build in CATALOG.builds)
    assert max(keys.values()) == 1
    assert set(read_data("measured")) <= set(keys)


def test_a_build_has_architectures_exactly_when_it_has_cuda_and_its_cuda_can_compile_them():
    for build in CATALOG.builds:
        assert bool(build.archs) == bool(build.cuda), build.key
        assert build.cuda is None or build.cuda in CATALOG.cuda, build.key
        for digits in (arch.split("_")[1] for arch in build.archs):
            assert build.cuda in CATALOG.gpus[Version.parse(f"{digits[:-1]}.{digits[-1]}")].cuda, build.key


def test_every_torch_minor_is_there_and_the_newest_patch_on_pypi_is_measured():
    on_pypi = [
        b for b in CATALOG.builds if (b.framework, b.source, b.platform) == ("torch", Source.PYPI, "linux-64")
    ]
    newest = {build.version.series: build for build in sorted(on_pypi, key=lambda build: build.version)}
    last = max(newest).minor
    assert list(map(str, newest)) == [*(f"1.{n}" for n in range(9, 14)), *(f"2.{n}" for n in range(last + 1))]
    assert {build.basis for build in newest.values()} == {"measured"}
