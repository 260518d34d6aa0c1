"""What the first release wrote still opens. Only the command is used, and none of its wording."""

import hashlib
import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from provision.check.runner import cached_check
from provision.core import SILENT
from provision.host.machine import probe
from tests.formats.samples import NEUTRAL_ROOT, V1, as_tar, load, moved, read_folder, read_tar, write_folder
from tests.support.projects import create, lock_document, locked, python_says
from tests.support.world import PYTHON, SUBDIR, World

PROJECTS = ["cpu", "cuda", "tensorflow", "local", "two-platforms", "own-template"]
OWN = "env/etc/provision"
SITE = "env/lib/python3.11/site-packages"
KERNEL = "home/.local/share/jupyter/kernels/env/kernel.json"
LATER = {"added_later": {"by": ["a newer release"]}}

runs_the_samples = pytest.mark.skipif(
    (PYTHON, SUBDIR) != ("3.11", "linux-64"), reason="the samples are locked for Python 3.11 on linux-64"
)


@pytest.fixture(autouse=True)
def served(tmp_path, user):
    """The very packages that the samples were locked against."""
    world = World(tmp_path / "served")
    write_folder(world.root, load("served"))
    user.variables |= world.variables | {
        "PROVISION_PYG_INDEX": f"{world.url}/pyg",
        "SAMPLE_PYTHON": str(Path(sys.executable).resolve()),
    }
    yield world
    world.close()


@pytest.fixture
def lay_out(user, served):
    def lay_out(folder, *samples):
        files = {name: data for sample in samples for name, data in load(sample).items()}
        for name in files:
            if name.endswith("conda-lock.yml"):
                files[name] = re.sub(rb"http://127\.0\.0\.1:\d+", served.url.encode(), files[name])
        write_folder(folder, moved(files, NEUTRAL_ROOT, user.root))

    return lay_out


@pytest.fixture
def installed(user, lay_out):
    """A project, its environment, and what they left in the home."""
    lay_out(user.root, "installed")
    return user.root / "env"


@pytest.fixture
def repaired(user, lay_out):
    """The same after `repair --cuda-home` with cuda-12.6, and again with cuda-12.8."""
    lay_out(user.root, "installed", "repaired")
    return user.root / "env"


def read_json(path):
    return json.loads(path.read_text())


def add_later_key(path, *inside):
    document = place = read_json(path)
    for key in inside:
        place = place[key]
    place.update(LATER)
    path.write_text(json.dumps(document))


def write_lock(user, document):
    (user.folder / "conda-lock.yml").write_text(yaml.safe_dump(document, sort_keys=False))


def is_current(user):
    return user.provision("lock", "--check", "--json").json["current"]


def listed(user):
    return [
        (one["prefix"], one["project"], one["ready"])
        for one in user.provision("list", "--json").json["environments"]
    ]


def package_files(prefix):
    paths = (path for folder in ("bin", "lib", "conda-meta") for path in (prefix / folder).rglob("*"))
    return {
        path: (path.stat().st_ino, path.stat().st_ctime_ns)
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


def undo(user):
    return user.provision("repair", "--undo", "--json").json["status"]


@pytest.mark.parametrize("name", PROJECTS)
def test_the_lock_is_current_and_locking_changes_no_byte(user, served, lay_out, name):
    lay_out(user.folder, f"projects/{name}")
    before = read_folder(user.folder)
    assert is_current(user)
    assert user.provision("lock", "--json").json["changes"] == []
    assert (read_folder(user.folder), served.requests) == (before, [])


def test_a_changed_recipe_makes_the_lock_stale(user, lay_out):
    lay_out(user.folder, "projects/cpu")
    with (user.folder / "provision.yml").open("a") as recipe:
        recipe.write("pip: [einops]\n")
    assert not user.provision("lock", "--check", "--json", expect=1).json["current"]


@runs_the_samples
def test_solving_again_records_the_same_inputs_and_packages(user, lay_out):
    lay_out(user.folder, "projects/cpu")
    before = lock_document(user)
    assert user.provision("lock", "--update", "numpy", "--json").json["changes"] == []
    assert lock_document(user)["metadata"]["content_hash"] == before["metadata"]["content_hash"]


UNSERVED = {
    "addresses": (
        """
        cuda: cu117
        torch: "2.0"
        python: 3.10
        source: pytorch
        with: [pyg]
        without: [torchvision, torchaudio]
        channels: [nvidia, "https://example.org/t/${TOKEN}/lab"]
        add: [scipy=1.10, h5py]
        pip: ["git+https://example.org/lab/tools.git@main", einops]
        indexes: ["https://robot:${TOKEN}@example.org/simple"]
        find_links: [https://example.org/wheels.html]
        local: ["-e .", ./ops]
        variables: {WANDB_MODE: offline}
        target: {platform: linux-64, gpus: ["8.6", A100], driver: 535.104.05, glibc: "2.17"}
        """,
        '{"add": ["h5py", "scipy=1.10"], "channels": ["nvidia", "https://example.org/t/${TOKEN}/lab"], '
        '"cuda": "11.7", "find_links": ["https://example.org/wheels.html"], '
        '"indexes": ["https://robot:${TOKEN}@example.org/simple"], "local": ["-e .", "./ops"], '
        '"pip": ["einops", "git+https://example.org/lab/tools.git@main"], "python": "3.10", '
        '"source": "pytorch", "target": {"driver": "535.104.05", "glibc": "2.17", "gpus": ["8.0", "8.6"], '
        '"platform": "linux-64"}, "torch": "2.0", "version": 1, "with": ["pyg"], '
        '"without": ["torchaudio", "torchvision"]}',
    ),
    "any-tensorflow": (
        """
        cuda: 12
        with: [tensorflow]
        target: {platform: linux-64}
        environment_file: environment.provision.yml
        """,
        '{"cuda": "12", "environment_file": "environment.provision.yml", "target": {"platform": "linux-64"}, '
        '"version": 1, "with": ["tensorflow"]}',
    ),
}


@pytest.mark.parametrize(("recipe", "inputs"), UNSERVED.values(), ids=UNSERVED)
def test_the_inputs_of_recipes_that_loopback_cannot_solve(user, lay_out, recipe, inputs):
    """They are put into another recipe's lock: being current does not depend on its packages."""
    lay_out(user.folder, "projects/cpu")
    (user.folder / "provision.yml").write_text(recipe)
    environment_file = json.loads(inputs).get("environment_file", "environment.yml")
    (user.folder / "environment.yml").rename(user.folder / environment_file)
    document = lock_document(user)
    document["metadata"]["sources"] = [environment_file]
    document["metadata"]["custom_metadata"]["linux-64.inputs"] = inputs
    document["metadata"]["content_hash"]["linux-64"] = hashlib.sha256(inputs.encode()).hexdigest()
    write_lock(user, document)
    assert is_current(user)


@runs_the_samples
@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        (
            "cuda",
            "import os, scipy, torch_scatter as s; "
            "print(s.__version__, os.environ['WANDB_MODE'], os.environ['TORCH_CUDA_ARCH_LIST'])",
            "2.1.2+pt210cu128 offline 8.0;8.6",
        ),
        ("local", "import einops, fused, torch; print(torch.__version__)", "2.10.0"),
    ],
    ids=["cuda", "local"],
)
def test_the_lock_installs(user, lay_out, name, code, expected):
    lay_out(user.folder, f"projects/{name}")
    before = read_folder(user.folder)
    state = read_json(Path(create(user, "--locked", "--json").json["prefix"], "etc/provision/state.json"))
    assert {*state["conda"], *state["pip"]} == set(locked(user))
    assert python_says(user, code) == expected
    assert before.items() <= read_folder(user.folder).items()


@runs_the_samples
@pytest.mark.parametrize("later", [{}, LATER], ids=["as-written", "later-keys"])
def test_the_pack_installs(user, served, later):
    data = load("pack")["provision-pack.tar"]
    members = read_tar(data)
    if later:
        manifest = json.loads(members["pack.json"]) | later
        manifest["built"]["fused"] |= later
        data = as_tar(members | {"pack.json": json.dumps(manifest).encode()})
    (user.root / "pack.tar").write_bytes(data)
    create(user, "--from", user.root / "pack.tar")
    assert python_says(user, "import fused, torch; print(torch.__version__)") == "2.10.0"
    for name in ("provision.yml", "environment.yml", "conda-lock.yml"):
        assert (user.folder / name).read_bytes() == members[f"project/{name}"]
    assert served.requests == []


@pytest.mark.parametrize("later", [False, True], ids=["as-written", "later-keys"])
def test_the_target_file_is_read_whole(user, lay_out, later):
    lay_out(user.root, "targets")
    target = user.root / "gpu-node.json"
    if later:
        for inside in ((), ("gpus", 0), ("toolkits", 0)):
            add_later_key(target, *inside)
    plan = user.provision("plan", "--target", target, "--json").json
    assert (plan["platform"], plan["cuda"].split(".")[0]) == ("linux-64", "12")
    user.provision("render", "--target", target)
    saved = yaml.load((user.folder / "provision.yml").read_text(), yaml.BaseLoader)["target"]
    assert (saved["driver"], saved["glibc"]) == ("570.86.15", read_json(target)["glibc"])
    assert saved["gpus"] == ["8.0", "8.6"]


@runs_the_samples
def test_the_environment_is_recognised_and_nothing_is_installed_again(user, served, installed):
    assert listed(user) == [(str(installed), str(user.folder), True)]
    before, state = package_files(installed), read_json(user.root / OWN / "state.json")
    made = create(user, "--locked", "--json").json
    assert (made["prefix"], made["installed_by_hand"]) == (str(installed), [])
    assert (package_files(installed), served.requests) == (before, [])
    after = read_json(user.root / OWN / "state.json")
    # `stack` is prose, and a check is forgotten whenever activation is written again.
    kept = state.keys() - {"stack", "checked", "version"}
    assert {key: after[key] for key in kept} == {key: state[key] for key in kept}
    assert python_says(user, "import os; print(os.environ['CUDA_HOME'])") == str(user.root / "cuda-12.8")


@runs_the_samples
def test_the_remembered_check_is_reported(user, installed):
    path = user.root / OWN / "state.json"
    state = read_json(path)
    create(user)
    # It is remembered for one machine, so it has to become this one.
    facts = [user.provision("probe", "--json").json, state["gpus"], [None] * 4]
    state["checked"]["conditions"] = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
    state["checked"]["report"]["checks"][0]["detail"] = "not run again"
    path.write_text(json.dumps(state | {"checked": state["checked"] | LATER}))
    # The first release did not check the user's own packages, so its pass counts only where there are none.
    checks = user.provision("create", "--json").json["check"]["checks"]
    assert [check["name"] for check in checks] == ["import", "ipykernel", "binaries"]
    path.write_text(json.dumps(state | {"checked": state["checked"] | LATER}))
    (user.root / OWN / "requested.json").unlink()
    recorded, is_cached = cached_check(installed, probe(user.variables), SILENT, lambda _: [])
    assert (recorded.as_json(), is_cached) == (state["checked"]["report"], True)


@runs_the_samples
def test_deactivation_still_undoes_what_an_earlier_activation_set(user, installed):
    add_later_key(user.root / OWN / "changes.json")
    (user.folder / ".provision/local.json").write_text(json.dumps({"version": 1, "prefix": str(installed)}))
    create(user)
    toolkit = str(user.root / "cuda-12.8/bin")
    assert toolkit not in (installed / "etc/conda/activate.d/env_vars.sh").read_text()
    assert toolkit in (installed / "etc/conda/deactivate.d/env_vars.sh").read_text()


def test_removal_takes_the_kernel_along(user, installed):
    add_later_key(user.root / KERNEL, "metadata", "provision")
    user.provision("remove", "--yes")
    assert not installed.exists()
    assert not (user.root / KERNEL).exists()


def test_both_repairs_are_undone(user, repaired):
    assert undo(user) == "undone"
    corrections = read_json(user.root / OWN / "corrections/corrections.json")
    assert corrections["toolkit"] == str(user.root / "cuda-12.6")
    assert undo(user) == "undone"
    before = moved(load("installed"), NEUTRAL_ROOT, user.root)
    left = {f"env/{name}": data for name, data in read_folder(repaired).items()}
    # That file was put there by hand, for doctor to read.
    del left[f"{SITE}/torch/version.py"]
    assert left == {name: data for name, data in before.items() if name.startswith("env/")}


@runs_the_samples
@pytest.mark.parametrize("later", [False, True], ids=["as-written", "later-keys"])
def test_a_new_repair_builds_on_the_stored_corrections(user, repaired, later):
    path = user.root / OWN / "corrections/corrections.json"
    path.write_text(json.dumps(read_json(path) | {"no_user_site": True} | (LATER if later else {})))
    toolkit = str(user.root / "cuda-12.6")
    assert user.provision("repair", "--yes", "--json", "--cuda-home", toolkit).json["status"] == "repaired"
    assert (read_json(path)["toolkit"], read_json(path)["no_user_site"]) == (toolkit, True)


def test_later_keys_in_the_lock_are_ignored(user, lay_out):
    lay_out(user.folder, "projects/cuda")
    document = lock_document(user)
    metadata = document["metadata"]
    for place in (document, metadata, *metadata["channels"], *document["package"]):
        place.update(json.loads(json.dumps(LATER)))
    metadata["custom_metadata"] |= {"added_later": "yes", "linux-64.added_later": "yes"}
    document["package"][0]["hash"]["sha512"] = "0" * 128
    write_lock(user, document)
    assert is_current(user)


@pytest.mark.parametrize("value", ["text", LATER], ids=["text", "object"])
def test_a_later_key_in_local_json_is_ignored(user, installed, value):
    path = user.folder / ".provision/local.json"
    path.write_text(json.dumps(read_json(path) | {"added_later": value}))
    assert str(installed) in user.provision("activate", "--shell", "bash").out


def test_a_later_key_in_the_state_is_ignored(user, installed):
    add_later_key(user.root / OWN / "state.json")
    assert listed(user) == [(str(installed), str(user.folder), True)]


def test_a_later_key_in_a_journal_is_ignored(user, repaired):
    add_later_key(user.root / OWN / "repairs/2/journal.json")
    assert undo(user) == "undone"
    assert not (user.root / OWN / "repairs/2").exists()


def test_an_unknown_key_in_the_recipe_is_refused(user, lay_out):
    lay_out(user.folder, "projects/cpu")
    with (user.folder / "provision.yml").open("a") as recipe:
        recipe.write("added_later: yes\n")
    assert "added_later" in json.dumps(user.provision("lock", "--check", "--json", expect=2).json["error"])


def test_every_sample_project_is_tested():
    assert sorted(path.name for path in (V1 / "projects").iterdir()) == sorted(PROJECTS)
