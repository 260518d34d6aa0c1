"""`repair` fetches with both clients, and must bear what `create` bears."""

import subprocess
import sys
from itertools import chain, count, repeat
from pathlib import Path

import pytest

from tests.support import causes
from tests.support.scenes import NEW_VERSIONS, Scene, tree

FILES = ["libstdcxx-20.1-0.tar.bz2", "numpy-1.26.4-py3"]
pytestmark = pytest.mark.slow


@pytest.fixture
def scene(user, world):
    """It needs one conda package and one wheel."""
    scene = Scene(user)
    causes.offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS)
    causes.too_old(scene)
    scene.torch()
    scene.distribution("numpy", "2.2.0", [scene.write(scene.site / "numpy/__init__.py")])
    world.wheel("numpy", "1.26.4")
    user.variables |= {"UV_HTTP_RETRIES": "1", "PROVISION_HTTP_TIMEOUT": "2"}
    return scene


def after_the_choice(scene, world, faults):
    """Choosing a wheel reads its file too. Those requests pass, so that the download is what fails."""
    # The first choice fills uv's cache, so later ones make fewer requests.
    scene.repair("--dry-run", expect=1)
    made = {file: count() for file in faults}
    world.faults |= {file: (None for _ in counter) for file, counter in made.items()}
    scene.repair("--dry-run", expect=1)
    world.faults |= {file: chain([None] * next(made[file]), faults[file]) for file in faults}


def assert_repaired(scene):
    assert scene.imports("needy") == ""
    assert "1.26.4" in (scene.site / "numpy/__init__.py").read_text()


@pytest.mark.parametrize("fault", ["reset", "cut", "stall", 429])
def test_a_passing_fault_is_retried(scene, world, fault):
    after_the_choice(scene, world, {file: [fault] for file in FILES})
    scene.repair("--yes")
    assert [next(world.faults[file], "used") for file in FILES] == ["used", "used"]
    assert_repaired(scene)


@pytest.mark.parametrize("fault", ["cut", 503])
@pytest.mark.parametrize("file", FILES)
def test_a_lasting_fault_ends_with_the_address_and_changes_nothing(scene, world, file, fault):
    after_the_choice(scene, world, {file: repeat(fault)})
    before = tree(scene.prefix)
    said = scene.repair("--yes", expect=3).err
    assert f"{world.url}/" in said
    assert file in said
    assert tree(scene.prefix) == before


def test_what_cannot_be_chosen_for_a_refusal_is_named_and_the_rest_is_repaired(scene, world):
    world.faults[FILES[1]] = repeat(403)
    assert "refused access" in scene.repair("--yes", expect=3).out
    assert scene.imports("needy") == ""


def test_a_damaged_cache_entry_is_fetched_again(scene):
    scene.repair("--yes")
    # As `cp` would, through the hard links.
    for path in (scene.lib / "libstdc++.so.6", scene.site / "numpy/__init__.py"):
        path.write_text("")
    scene.undo(force=True)
    scene.repair("--yes")
    assert_repaired(scene)


def test_under_a_gigabyte_of_address_space_on_128_cores(scene, user):
    library = user.root / "many_cores.so"
    source = Path(__file__).parents[1] / "support/many_cores.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    capped = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", sys.executable, "-m", "provision"]
    ran = user.run(*capped, "repair", "--yes", "-p", scene.prefix, LD_PRELOAD=str(library))
    assert ran.code == 0, ran.out + ran.err
    assert_repaired(scene)
