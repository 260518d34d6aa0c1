import shutil
from collections import Counter

import pytest

from provision.catalog import Source, load_catalog
from provision.catalog.data_files import DATA, FRAMEWORKS, merged, read_data
from provision.catalog.import_rules import import_rules
from provision.catalog.libraries import library_facts
from provision.catalog.model import wheel_indexes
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


def test_the_tables_that_load_on_demand_have_no_unknown_keys():
    assert import_rules().dropped
    assert library_facts().cuda_libraries
    assert wheel_indexes()


@pytest.mark.parametrize(
    ("file", "key"),
    [("tied_packages", "never_built"), ("packages", "gpus"), ("pyg", "needs"), ("frameworks/torch", "index")],
)
def test_a_mistyped_key_is_not_ignored(tmp_path, file, key):
    path = shutil.copytree(DATA, tmp_path / "data") / f"{file}.yml"
    path.write_text(path.read_text().replace(f"{key}:", "mistyped:"))
    with pytest.raises(KeyError, match="mistyped"):
        load_catalog(tmp_path / "data")


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_releases_and_builds_have_no_unknown_keys(framework):
    shared = {"python", "glibc", "cxx11_abi", "platform", "archs", "wheel", "needs", "released"}
    shared |= {"missing", "instead", "untagged", "beside_torch"}
    for release in read_data(f"frameworks/{framework}")["releases"]:
        assert set(release) <= shared | {"patches", "builds"}
        for versions in release["patches"].values():
            assert set(versions) <= set(CATALOG.tied)
        for build in map(merged, release["builds"]):
            assert set(build) <= shared | {"cuda", "sources", "only"}
            named = [*build.get("missing", "").split(), *build.get("untagged", "").split()]
            assert {*named, *build.get("instead", ())} <= set(CATALOG.tied)


def test_measurements_have_no_unknown_keys():
    for row in read_data("measured").values():
        assert set(row) <= {"archs", "cxx11_abi", "executable_stack"}


def test_rows_name_only_frameworks_routes_and_extensions_that_exist():
    for package in CATALOG.tied.values():
        assert package.framework in FRAMEWORKS
        assert set(package.routes) <= {"pypi", "conda-forge", "source", *wheel_indexes()}
        assert bool(package.conda) == ("conda-forge" in package.routes)
    for release in CATALOG.pyg:
        assert {*release.uses, *release.needs, *release.imports} <= set(CATALOG.pyg_extensions)


def test_an_alias_counts_for_the_importer_and_not_for_the_solver():
    assert CATALOG.project("pytorch-gpu") == CATALOG.project("pytorch") == "torch"
    assert CATALOG.pypi_names["pytorch-scatter"] == "torch-scatter"
    assert not CATALOG.aliases.keys() & CATALOG.pypi_names.keys()
