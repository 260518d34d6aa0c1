"""A requested package gets its newest release, or a reason. tests/real compares that with plain uv."""

import json

import pytest

from tests.support.projects import STACK, choices, create, lock_document, pip, python_says, versions
from tests.support.sources import source_files
from tests.support.world import MACHINE, PYTHON

pytestmark = pytest.mark.slow


def manylinux(minor):
    return f"py3-none-manylinux_2_{minor}_{MACHINE}"


def glibc_floor(user):
    facts = lock_document(user)["metadata"]["custom_metadata"]
    return next(value for key, value in facts.items() if key.endswith(".glibc"))


def test_a_current_source_release_beats_an_ancient_wheel_and_each_oddity_is_flagged(user, world):
    world.wheel("speedy", "0.3.dev3")
    world.sdist("speedy", "0.20", source_files("speedy", "0.20"))
    world.wheel("early", "1.0b1")
    world.wheel("picky", "1.0")
    world.wheel("picky", "3.0", ["torch>=9"])
    world.wheel("plain", "1.0")
    ran = user.provision("lock", *STACK, *pip("speedy", "early", "picky", "plain"), "--json")
    assert {name: (one["version"], one["flags"]) for name, one in choices(ran).items()} == {
        "speedy": ("0.20", ["source"]),
        "early": ("1.0b1", ["pre-release"]),
        "picky": ("1.0", ["far-behind"]),
        "plain": ("1.0", []),
    }
    assert (choices(ran)["picky"]["newest"], "torch>=9" in choices(ran)["picky"]["reason"]) == ("3.0", True)
    assert "plain 1.0" in ran.err


def test_what_conda_brings_with_pip_gives_way_and_every_pin_is_kept(user, world):
    for name, version in (("packaging", "26.3"), ("setuptools", "84.0")):
        world.conda_module(name, version, name)
    world.conda_module("wheel", "0.48", "wheel", depends=["packaging >=24"])
    world.conda("pip", "26.0", depends=["python", "setuptools", "wheel"])
    for name, version in (("packaging", "24.1"), ("packaging", "24.2"), ("setuptools", "75.1.0")):
        world.wheel(name, version)
    world.wheel("bolt", "1.8")
    world.wheel("bolt", "2.3", ["packaging<25"])
    user.provision("lock", *STACK, *pip("bolt"))
    assert versions(user, "bolt", "packaging", "setuptools") == ["2.3", "24.2", "84.0"]
    create(user, *pip("packaging==24.1", "setuptools==75.1.0"))
    code = "import packaging as p, setuptools as s; print(p.__version__, s.__version__)"
    assert python_says(user, code) == "24.1 75.1.0"
    entries = lock_document(user)["package"]
    from_conda = {one["name"]: one for one in entries if one["manager"] == "conda"}
    assert {name for one in from_conda.values() for name in one["dependencies"]} <= from_conda.keys()


def test_condas_wheel_gives_way_too_where_it_is_needed_and_an_old_packaging_breaks_it(user, world):
    world.conda_module("packaging", "26.3", "packaging")
    world.conda_module("wheel", "0.48", "wheel", depends=["packaging >=24"])
    world.conda("pip", "26.0", depends=["python", "wheel"])
    world.wheel("packaging", "21.3")
    world.wheel("wheel", "0.37")
    world.wheel("board", "1.0", ["wheel"])
    user.provision("lock", *STACK, *pip("board", "packaging==21.3"))
    assert versions(user, "wheel", "packaging") == ["0.37", "21.3"]


def test_a_dependency_steps_back_before_a_requested_package_does(user, world):
    world.wheel("hub", "1.0")
    world.wheel("hub", "2.0")
    world.wheel("aaa", "1.0", ["hub"])
    world.wheel("zzz", "1.0", ["middle"])
    world.wheel("middle", "1.0")
    world.wheel("zzz", "2.0", ["middle>=2"])
    world.wheel("middle", "2.0", ["hub<2"])
    user.provision("lock", *STACK, *pip("aaa", "zzz"))
    assert versions(user, "zzz", "hub") == ["2.0", "1.0"]


def test_only_a_named_glibc_costs_a_release_and_it_is_given_as_the_reason(user, world):
    world.wheel("bits", "0.42", tag=manylinux(17))
    world.wheel("bits", "0.51", tag=manylinux(31))
    user.provision("lock", *STACK, *pip("bits"))
    assert (versions(user, "bits"), glibc_floor(user)) == (["0.51"], "2.31")
    choice = choices(user.provision("lock", "--glibc", "2.28", "--json"))["bits"]
    assert (choice["version"], "glibc 2.31" in choice["reason"]) == ("0.42", True)
    assert "glibc 2.31" in user.provision("lock", *pip("bits>=0.50"), expect=2).err


def test_a_dependency_alone_does_not_raise_the_glibc_floor(user, world):
    world.wheel("tool", "1.0", ["engine"])
    world.wheel("engine", "1.0", tag=manylinux(28))
    world.wheel("engine", "2.0", tag=manylinux(31))
    assert "engine" in user.provision("lock", *STACK, *pip("tool")).err
    assert (versions(user, "engine"), glibc_floor(user)) == (["1.0"], "2.28")


def test_python_is_one_for_which_a_pins_dependencies_have_wheels(user, world):
    for python in ("3.10.9", "3.12.9"):
        world.conda("python", python)
    world.wheel("models", "4.15", ["tokens<0.11"])
    world.wheel("tokens", "0.10", tag=f"cp310-cp310-manylinux_2_17_{MACHINE}")
    world.sdist("tokens", "0.10", {"PKG-INFO": "Metadata-Version: 2.2\nName: tokens\nVersion: 0.10\n"})
    user.provision("lock", "--cuda", "12.8", *pip("models==4.15"))
    assert versions(user, "python") == ["3.10.9"]
    ran = user.provision("lock", "--python", "3.12")
    assert "tokens 0.10 has wheels only for Python 3.10" in ran.err


def test_an_old_source_that_needs_pkg_resources_builds(user, world):
    world.wheel("setuptools", "80.0", code="import sys; sys.modules['pkg_resources'] = sys")
    world.wheel("setuptools", "84.0")
    files = source_files("aged", "0.7", preamble="import setuptools, pkg_resources", requires=["setuptools"])
    world.sdist("aged", "0.7", files)
    create(user, *STACK, *pip("aged"))
    assert python_says(user, "import aged; print(aged.__name__)") == "aged"


def test_an_old_source_that_needs_pip_to_tell_its_requirements_gets_them(user, world):
    world.wheel("pip", "24.0")
    world.wheel("helper", "1.0")
    world.sdist("aged", "0.7", source_files("aged", "0.7", "import helper", "import pip", depends=["helper"]))
    create(user, *STACK, *pip("aged"))
    assert python_says(user, "import aged; print(aged.helper.__version__)") == "1.0"


def test_of_the_distributions_of_opencv_the_lock_keeps_one(user, world):
    names = ("opencv-python", "opencv-python-headless", "opencv-contrib-python")
    for name in names:
        world.wheel(name, "4.10")
    world.wheel("augment", "1.0", ["opencv-python-headless"])
    user.provision("lock", *STACK, *pip("augment", "opencv-python", "opencv-contrib-python"))
    assert versions(user, *names) == [None, None, "4.10"]
    world.wheel("opencv-python-headless", "4.9")
    world.wheel("faces", "1.0", ["opencv-contrib-python"])
    (user.folder / "provision.yml").unlink()
    user.provision("lock", *STACK, *pip("faces", "opencv-python-headless==4.9"))
    assert versions(user, *names) == [None, "4.9", None]


def test_plan_names_what_lock_will_contact_and_what_it_has_not_solved(user, world):
    index = "https://example.org/simple"
    recipe = {"channels": ["lab"], "indexes": [index], "pip": ["anything"], "python": PYTHON}
    (user.folder / "provision.yml").write_text(json.dumps(recipe))
    plan, text = user.provision("plan", *STACK, "--json").json, user.provision("plan", *STACK).out
    assert [channel.split()[0] for channel in plan["channels"]] == ["lab", "conda-forge"]
    assert plan["unsolved"] == ["anything"]
    assert index in plan["indexes"]
    assert [word for word in ("lab", "conda-forge", index) if word not in text] == []
    assert world.requests == []


def test_a_freeze_is_locked_from_cached_pages_unless_it_leaves_something_open(user, world):
    pins = [f"part{number}==1.0" for number in range(40)]
    for pin in pins:
        world.wheel(*pin.split("=="))
    user.provision("lock", *STACK, *pip(*pins, "sympy==1.14.0", "nvidia-nccl-cu12==2.27.5"))
    world.wheel("numpy", "2.3.0")
    user.provision("lock", "--update")
    assert versions(user, "numpy") == ["2.3.0"]
    world.requests.clear()
    user.provision("lock", *pip("numpy==2.3.0"))
    assert [path for path in world.requests if "part" in path] == []
    # The cached page lacks this release, and the failed try leaves a conda package's bare version behind.
    world.wheel("part0", "2.0", ["pip"])
    world.conda_module("pip", "25.1", "pip")
    user.provision("lock", "--update", "pip")
    world.wheel("part0", "3.0", ["pip"])
    user.provision("lock", *pip("part0==3.0"))
    assert versions(user, "part0") == ["3.0"]


@pytest.mark.parametrize(
    ("last_shared", "expected"), [("2024-06-01", ["4.0", "10.0"]), ("2020-06-01", ["3.0", "11.0"])]
)
def test_of_two_requested_packages_the_one_that_loses_less_steps_back(user, world, last_shared, expected):
    world.releases("album", {"10.0": last_shared, "11.0": "2025-01-01"})
    world.wheel("viewer", "3.0", day="2022-01-01")
    world.wheel("viewer", "4.0", ["album<11"], day="2024-09-01")
    user.provision("lock", *STACK, *pip("album", "viewer"), "--as-of", "none")
    assert versions(user, "viewer", "album") == expected


@pytest.mark.parametrize(
    ("needs", "asked", "expected"),
    [
        ("jit", "maps", {"jit": "2.0", "arrays": "1.0"}),
        ("jit", "jit==2.0b1", {"jit": "2.0b1", "arrays": "2.0"}),
        ("jit==2.0b1", "maps", {"jit": "2.0b1", "arrays": "2.0"}),
    ],
)
def test_an_old_beta_is_not_taken_for_its_missing_upper_bound(user, world, needs, asked, expected):
    for version in ("1.0", "2.0"):
        world.wheel("arrays", version)
    world.wheel("jit", "2.0b1", ["arrays"])
    world.wheel("jit", "2.0", ["arrays<2"])
    world.wheel("maps", "0.1")
    world.wheel("maps", "1.0", ["arrays", needs])
    user.provision("lock", *STACK, *pip(*dict.fromkeys(["maps", asked])))
    assert versions(user, "maps", *expected) == ["1.0", *expected.values()]
