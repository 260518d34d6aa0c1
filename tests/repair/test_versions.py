"""Repairs of clashes between Python packages, with real imports and an index on loopback."""

import subprocess

import pytest

from provision.environment.packages import wheels_in
from provision.explain.failure import last_failure
from provision.repair.bench import Bench
from provision.repair.reproduction import Reproduction
from tests.support.projects import STACK, create, locked, pip, prefix_of
from tests.support.scenes import Scene, tree

HUB = {"0.1": "2022-01-01", "0.2": "2022-06-01", "0.3": "2023-01-01", "0.4": "2023-06-01"}


def install(scene, name, version, code="", requires=()):
    module = scene.write(scene.site / name.replace("-", "_") / "__init__.py", code)
    scene.distribution(name, version, [module], requires)


def publish(world, scene, name, version, day, code="", requires=()):
    world.wheel(name, version, requires, code, day=day)
    install(scene, name, version, code, requires)


def installed(scene):
    return {name: one.version for name, one in wheels_in(scene.site).items()}


def log_of(scene, code):
    script = scene.write(scene.user.folder / "run.py", code)
    done = subprocess.run([scene.python, "-B", script], capture_output=True, text=True)
    assert done.returncode
    return scene.write(scene.user.folder / "run.log", done.stderr)


@pytest.fixture
def clash(scene, world):
    """painter imports what hub dropped after 0.4."""
    world.releases("hub", HUB, code="download = 1")
    world.releases("hub", {"0.5": "2024-01-01", "0.6": "2024-06-01"})
    publish(world, scene, "hub", "1.0", "2025-01-01")
    publish(world, scene, "painter", "1.0", "2022-03-01", "from hub import download", ["hub"])
    return scene


@pytest.mark.slow
def test_a_log_leads_to_the_nearest_release_that_works_and_that_can_be_undone(clash):
    log, before = log_of(clash, "import painter"), tree(clash.prefix)
    planned = clash.repair("--log", log, "--dry-run", "--json", expect=1).json
    assert (planned["changes"], tree(clash.prefix)) == (["Replace hub 1.0 with the wheel 0.4."], before)
    clash.repair("--log", log, "--yes")
    assert (installed(clash), clash.imports("painter")) == ({"hub": "0.4", "painter": "1.0"}, "")
    assert clash.repair_in_process("painter") == 0
    clash.undo()
    assert tree(clash.prefix) == before


@pytest.mark.slow
def test_the_other_side_moves_if_the_first_choice_breaks_what_worked(clash, world):
    install(clash, "viewer", "1.0", "import hub\nassert not hasattr(hub, 'download')", ["hub"])
    world.wheel("painter", "2.0", ["hub"], "import hub", day="2025-01-20")
    assert "that breaks viewer" in clash.repair("--import", "painter", "--yes").err
    assert installed(clash) == {"hub": "1.0", "painter": "2.0", "viewer": "1.0"}


@pytest.mark.slow
def test_a_cause_that_no_frame_shows_and_the_clash_behind_it_are_found_by_dates(clash, world):
    world.wheel("units", "1.0", code="SIZE = 1", day="2022-01-01")
    publish(world, clash, "units", "2.0", "2025-01-01", "SIZE = 2")
    code = "import units\nassert units.SIZE == 1\nfrom hub import download"
    publish(world, clash, "mesh", "1.0", "2022-03-01", code, ["units", "bystander"])
    world.wheel("bystander", "1.0", day="2022-01-01")
    publish(world, clash, "bystander", "2.0", "2025-01-01")
    clash.repair("--import", "mesh", "--yes")
    assert installed(clash) == {
        "bystander": "2.0",
        "hub": "0.4",
        "mesh": "1.0",
        "painter": "1.0",
        "units": "1.0",
    }


@pytest.mark.slow
def test_torch_moves_only_when_asked(scene, world):
    version = "__version__ = '2.2.2'\ncuda = '12.1'\n"
    files = [
        scene.write(scene.site / "torch/version.py", version),
        scene.write(scene.site / "torch/__init__.py"),
    ]
    scene.distribution("torch", "2.2.2", files)
    world.wheel("torch", "2.1.2", code="six = 1", day="2023-12-14")
    publish(world, scene, "relic", "1.0", "2023-12-20", "from torch import six", ["torch"])
    assert "--change-torch" in scene.repair("--import", "relic", "--yes", expect=1).out
    assert installed(scene)["torch"] == "2.2.2"
    scene.repair("--import", "relic", "--yes", "--change-torch")
    assert (installed(scene)["torch"], scene.imports("relic")) == ("2.1.2", "")


@pytest.mark.slow
def test_unmet_requirements_are_met_with_the_least_change(scene, world):
    world.releases("hub", HUB)
    world.wheel("absent", "1.0")
    world.wheel("follower", "2.0", ["hub>=0.2"])
    world.wheel("follower", "3.0", ["hub>=0.2"])
    install(scene, "hub", "0.1")
    install(scene, "follower", "1.0", requires=["hub<0.2"])
    install(scene, "painter", "1.0", requires=["hub>=0.3", "absent"])
    scene.repair("--yes")
    assert installed(scene) == {"absent": "1.0", "follower": "2.0", "hub": "0.3", "painter": "1.0"}


@pytest.mark.slow
def test_in_a_project_the_change_goes_through_the_recipe_and_the_lock(user, dated_world):
    dated_world.releases("hub", HUB, code="download = 1")
    dated_world.wheel("hub", "1.0", ["helper"], day="2025-01-01")
    dated_world.wheel("helper", "1.0")
    dated_world.wheel("painter", "1.0", ["hub"], "from hub import download", day="2022-03-01")
    create(user, *STACK, *pip("painter==1.0", "hub[fast]==1.0"))
    scene, before = Scene(user, prefix_of(user)), locked(user)
    user.provision("repair", "--import", "painter", "--yes")
    assert locked(user) == {name: one for name, one in before.items() if name != "helper"} | {"hub": "0.4"}
    assert "hub[fast]==0.4" in (user.folder / "provision.yml").read_text()
    assert not create(user, "--locked", "--json").json["changed"]
    assert (scene.imports("painter"), "helper" in installed(scene)) == ("", False)


def test_a_listed_package_with_no_wheel_for_this_torch_is_left_to_be_compiled(scene, world):
    scene.torch("2.2.2", "12.1")
    scene.torch_extension("flash_attn", "2.0.0", calls=["_ZN3c104goneEv"])
    assert "There is no wheel of flash-attn" in scene.repair("--yes", expect=1).out
    assert installed(scene)["flash-attn"] == "2.0.0"


@pytest.mark.parametrize("flags", [("--yes",), ("--dry-run",)])
def test_no_all_clear_while_the_logged_import_fails(scene, world, flags):
    publish(world, scene, "hub", "1.0", "2025-01-01")
    publish(world, scene, "painter", "1.0", "2022-03-01", "from hub import download", ["hub"])
    shown = scene.repair("--log", log_of(scene, "import painter"), *flags, expect=1).out
    assert ("Nothing to repair" in shown, "provision repair" in shown, "download" in shown) == (
        False,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("code", "advice"), [("import painter\npainter.draw()", "--import failing"), ("{}['key']", "run.py")]
)
def test_no_all_clear_over_an_error_that_cannot_be_reproduced(scene, code, advice):
    install(scene, "painter", "1.0", "def draw():\n    raise ValueError('no canvas')")
    [finding] = [
        one
        for one in scene.repair("--log", log_of(scene, code), "--json", expect=1).json["findings"]
        if one["severity"] == "error"
    ]
    assert (finding["code"], advice in finding["fix"]) == ("logged-failure", True)


@pytest.mark.parametrize(
    ("call", "mended"),
    [
        ("hub.download()", "def download(): pass"),
        ("Client(proxies=1)", "class Client:\n    def __init__(self, proxies): pass"),
    ],
)
def test_a_failure_in_a_call_is_reproduced_without_making_the_call(scene, call, mended):
    client = "class Client:\n    def __init__(self): pass\n"
    install(scene, "hub", "1.0", client)
    install(scene, "painter", "1.0", f"import hub\nfrom hub import Client\ndef draw():\n    {call}")
    failure = last_failure(log_of(scene, "import painter\npainter.draw()").read_text())
    test = Reproduction.of(failure, Bench(scene.case().subject())).test
    assert test
    install(scene, "hub", "1.0", client + mended)
    assert Bench(scene.case().subject()).failure(test) is None


def test_of_twins_the_one_in_place_stays(scene):
    shared = scene.write(scene.site / "cv2/__init__.py", "windows = False")
    scene.distribution("opencv-python-headless", "4.1", [shared, scene.write(scene.site / "cv2/extra.py")])
    scene.distribution("opencv-python", "4.2", [scene.write(shared, "windows = True")])
    before = tree(scene.prefix)
    assert scene.repair_in_process() == 0
    assert (installed(scene), [path.name for path in shared.parent.iterdir()]) == (
        {"opencv-python": "4.2"},
        [shared.name],
    )
    scene.undo()
    assert tree(scene.prefix) == before
