"""Repairs that change packages, from a channel and indexes on loopback."""

import pytest

from provision.environment.packages import wheels_in
from tests.support import causes, natives
from tests.support.causes import offer_libstdcxx
from tests.support.projects import STACK, create, locked, prefix_of
from tests.support.scenes import NEW_VERSIONS, OLD_VERSIONS, Binary, Scene, tree
from tests.support.world import SUBDIR


@pytest.mark.slow
@pytest.mark.parametrize("cause", [causes.too_old, causes.absent, causes.replaced])
def test_libstdcxx_is_installed_and_nothing_else_moves(scene, world, cause):
    origin = offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS, ["zlib"])
    world.conda("zlib", "2.0")
    scene.record("zlib", "1.0")
    modules, _ = cause(scene, **origin) if cause is causes.replaced else cause(scene)
    before = tree(scene.prefix)
    scene.repair("--yes")
    assert scene.imports(modules) == ""
    assert sorted(path.stem for path in scene.prefix.glob("conda-meta/*.json")) == [
        "libstdcxx-20.1-0",
        "zlib-1.0-0",
    ]
    scene.undo()
    assert tree(scene.prefix) == before


def test_what_another_package_forbids_is_left_to_the_user(scene, world):
    offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS)
    causes.too_old(scene)
    scene.record("fussy", "1.0", depends=["libstdcxx <10"])
    before = tree(scene.prefix)
    assert "cannot be installed here" in scene.repair("--yes", expect=1).out
    assert tree(scene.prefix) == before


def test_a_failed_download_changes_nothing(scene, world):
    offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS)
    causes.too_old(scene)
    world.refusals[f"/conda/conda-forge/{SUBDIR}/libstdcxx"] = 403
    before = tree(scene.prefix)
    assert "refused access" in scene.repair("--yes", expect=3).err
    assert tree(scene.prefix) == before


def test_companions_numpy_and_pyg_follow_torch(scene, world):
    scene.torch()
    scene.distribution("numpy", "2.2.0", [scene.write(scene.site / "numpy/__init__.py")])
    scene.distribution("picky", "1.0", requires=["numpy!=1.26.4"])
    for package, file in (("torchaudio", "libtorchaudio.so"), ("torch_scatter", "_scatter_cuda.so")):
        scene.torch_extension(package, "2.11.0", file, cuda="99")
    for name, version in (("numpy", "1.26.3"), ("numpy", "1.26.4"), ("torchaudio", "2.0.2")):
        world.wheel(name, version, ["torch==2.0.1"] if name == "torchaudio" else [])
    world.pyg_wheel("torch-scatter", "2.1.2+pt20cu117", "torch-2.0.0+cu117")
    before = tree(scene.prefix)
    scene.repair("--yes", PROVISION_PYG_INDEX=f"{world.url}/pyg")
    assert [wheel.folder.stem for wheel in wheels_in(scene.site).values()] == [
        *("numpy-1.26.3", "picky-1.0", "torch-2.0.1", "torch_scatter-2.1.2+pt20cu117", "torchaudio-2.0.2")
    ]
    assert scene.imports("torchaudio, torch_scatter") == ""
    scene.undo()
    assert tree(scene.prefix) == before


def test_mkl_goes_back_for_the_torch_that_needs_it(scene, world):
    older = natives.library(scene.outside / "libmkl_rt.so", defines=["iJIT_NotifyEvent"])
    world.conda("mkl", "2024.0.0", {"lib/libmkl_rt.so": Binary(older.read_bytes())})
    scene.record("mkl", "2025.0.0", [natives.library(scene.lib / older.name)])
    scene.torch(needs=[older], calls=["iJIT_NotifyEvent"], rpath=str(scene.lib))
    assert "iJIT" in scene.imports("torch")
    scene.repair("--yes")
    assert scene.imports("torch") == ""


@pytest.mark.slow
def test_a_projects_lock_stays_true(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    scene = Scene(user, prefix_of(user))
    offer_libstdcxx(world, scene, "9.1", OLD_VERSIONS)
    offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS)
    create(user, *STACK, "--add", "libstdcxx=9.1")

    scene.cxx_extension("needy", NEW_VERSIONS, **causes.LIKE_CONDA)
    before, versions = tree(user.folder), locked(user)
    user.provision("repair", "--yes")
    assert (scene.imports("needy"), locked(user)) == ("", versions | {"libstdcxx": "20.1"})
    repaired = tree(scene.lib)
    create(user, "--locked")
    assert tree(scene.lib) == repaired
    scene.undo()
    undone = tree(user.folder)
    # That `create` put the newer libstdc++ on the path, which is its own doing.
    assert all(undone[path] == value for path, value in before.items() if "/etc/" not in path)
