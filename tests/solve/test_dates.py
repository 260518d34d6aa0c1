"""The rules of docs/versions.md that go by release dates. torch 2.4.1 is from 2024-09-04."""

from datetime import date

import pytest
import yaml

from tests.support.projects import OLD_STACK, STACK, choices, commit, pip, versions

pytestmark = pytest.mark.slow
TODAY = str(date.today())


@pytest.fixture
def index(dated_world):
    dated_world.releases("hub", {"0.1": "2022-01-01", "0.2": "2024-01-01", "1.0": TODAY})
    dated_world.releases("painter", {"0.11": "2022-02-01", "0.20": "2024-02-01", "1.0": TODAY}, ["hub"])
    return dated_world


def recipe(user):
    return yaml.safe_load((user.folder / "provision.yml").read_text())


def test_as_of_holds_what_is_open_but_not_the_stack_or_a_newer_pin(user, index):
    index.releases("fresh", {"1.0": "2025-06-01"}, ["helper"])
    index.releases("helper", {"1.0": "2025-05-01", "2.0": TODAY})
    ran = user.provision("lock", *STACK, *pip("painter", "fresh==1.0"), "--as-of", "2023-01-01", "--json")
    assert versions(user, "torch", "painter", "hub", "fresh", "helper") == [
        "2.10.0",
        "0.11",
        "0.1",
        "1.0",
        "1.0",
    ]
    assert "2023-01-01" in choices(ran)["painter"]["reason"]
    assert str(recipe(user)["as_of"]) == "2023-01-01"
    user.provision("lock", "--check")
    user.provision("lock", "--as-of", "none", "--update")
    assert versions(user, "painter", "hub", "helper") == ["1.0", "1.0", "2.0"]


def test_a_date_holds_a_requested_numpy_and_never_the_certificates(user, index):
    index.releases("certifi", {"2022.9": "2022-09-01", "2026.1": TODAY})
    index.releases("client", {"1.0": "2022-09-01"}, ["certifi"])
    user.provision("lock", *STACK, *pip("client", "numpy"), "--as-of", "2025-01-01")
    assert versions(user, "certifi", "numpy") == ["2026.1", "2.1.1"]


def test_an_older_python_is_taken_for_an_old_pin_only_if_that_costs_nothing(user, index):
    for python in ("3.10.9", "3.12.9"):
        index.conda("python", python)
    index.releases("web", {"1.0": "2022-06-01", "2.0": TODAY}, ["hub"])
    user.provision("lock", "--cuda", "12.8", *pip("web==1.0"))
    assert versions(user, "python") == ["3.10.9"]
    index.wheel("lab", "1.0", day=TODAY)
    index.wheel("lab", "2.0", tag="py312-none-any", day=TODAY)
    other = user.folder = user.root / "other"
    other.mkdir()
    user.provision("lock", "--cuda", "12.8", *pip("web==1.0", "lab"))
    assert versions(user, "python", "lab") == ["3.12.9", "2.0"]


def test_a_changed_date_moves_what_was_locked(user, index):
    user.provision("lock", *STACK, *pip("painter"))
    assert versions(user, "painter", "hub") == ["1.0", "1.0"]
    user.provision("lock", "--as-of", "2023-01-01")
    assert versions(user, "painter", "hub") == ["0.11", "0.1"]
    user.provision("lock", "--as-of", "2024-06-01")
    assert versions(user, "painter", "hub") == ["0.20", "0.2"]


@pytest.mark.parametrize("text", ["yesterday", "2023-02-30", "01/02/2023"])
def test_a_bad_date_is_refused(user, text):
    assert user.provision("plan", *STACK, "--as-of", text, expect=2).error_code == "invalid-value"


def test_an_index_without_upload_times_is_reported_and_used(user, world):
    world.releases("hub", {"0.1": None, "1.0": None})
    assert "no upload times" in user.provision("lock", *STACK, *pip("hub"), "--as-of", "2023-01-01").err
    assert versions(user, "hub") == ["1.0"]


@pytest.mark.parametrize(
    ("flags", "hub"), [((), "0.1"), (("--as-of", "none"), "1.0"), (pip("modern"), "1.0")]
)
def test_an_old_pin_gets_dependencies_of_its_time_unless_a_newer_package_shares_them(user, index, flags, hub):
    index.releases("modern", {"1.0": TODAY}, ["hub"])
    user.provision("lock", *STACK, *pip("painter==0.11"), *flags)
    assert versions(user, "hub") == [hub]


def test_users_of_an_old_framework_are_held_and_other_packages_are_not(user, index):
    index.releases("layers", {"1.0": "2025-01-01", "2.0": TODAY}, ["torch"])
    index.releases("optional", {"1.0": "2024-01-01"}, ["torch>=2.0; extra == 'torch'"])
    index.releases("optional", {"2.0": "2025-01-01"}, ["torch>=2.6; extra == 'torch'"])
    index.releases("transformers", {"5.13.1": "2026-07-01", "5.14.0": "2026-07-15"})
    index.releases("augment", {"1.0": "2024-01-01", "1.1": "2026-02-01"})
    index.releases("augment", {"2.0": TODAY}, ["torch; extra == 'tensors'"])
    names = ("layers", "optional", "transformers", "augment", "painter")
    found = choices(user.provision("lock", *OLD_STACK, *pip(*names), "--json"))
    assert versions(user, *names) == ["1.0", "1.0", "5.13.1", "1.0", "1.0"]
    assert [bool(found[name]["reason"]) for name in names] == [True, True, True, True, False]
    user.provision("lock", *pip("layers>=2"))
    assert versions(user, "layers") == ["2.0"]


def test_an_imported_file_gets_the_date_of_its_own_commit_and_the_torch_of_that_time(user, index):
    (user.folder / "requirements.txt").write_text("torch\npainter\n")
    commit(user, "2024-09-10")
    (user.folder / "README").write_text("years later")
    commit(user, "2026-09-10")
    ran = user.provision("lock", "--from", "requirements.txt", "--gpu", "A100", "--driver", "550", *STACK[2:])
    assert (str(recipe(user)["as_of"]), "2024-09-10" in ran.err) == ("2024-09-11", True)
    assert versions(user, "torch", "painter") == ["2.4.1", "0.20"]


def test_a_package_that_no_running_torch_suits_leaves_the_torch_of_its_time(user, index):
    index.releases("layers", {"1.0": "2022-01-01"}, ["torch"])
    index.releases("layers", {"2.0": "2024-01-01"}, ["torch<1.5"])
    (user.folder / "requirements.txt").write_text("torch\nlayers\n")
    commit(user, "2024-09-10")
    user.provision("lock", "--from", "requirements.txt", "--gpu", "A100", "--driver", "550", *STACK[2:])
    assert versions(user, "torch", "layers") == ["2.4.1", "1.0"]


def test_in_a_shallow_clone_the_newest_pin_gives_the_date(user, index):
    (user.folder / "requirements.txt").write_text("painter==0.20\nhub\n")
    for day in ("2024-09-10", "2026-09-10"):
        (user.folder / "README").write_text(day)
        commit(user, day)
    assert user.run("git", "clone", "--depth=1", user.folder.as_uri(), user.root / "clone").code == 0
    user.folder = user.root / "clone"
    user.provision("lock", "--from", "requirements.txt", *OLD_STACK)
    assert (str(recipe(user)["as_of"]), versions(user, "hub")) == ("2024-02-01", ["0.2"])


def test_an_upgrade_moves_packages_only_as_far_as_the_new_torch_needs(user, index):
    index.releases("layers", {"1.0": "2022-01-01"}, ["torch<2"])
    index.releases("layers", {"2.0": "2024-03-01", "3.0": "2025-03-01", "4.0": TODAY}, ["torch>=2"])
    (user.folder / "requirements.txt").write_text("torch==1.10.2\nlayers\npainter\n")
    commit(user, "2022-03-01")
    user.provision("lock", "--from", "requirements.txt", "--upgrade", *OLD_STACK)
    assert versions(user, "torch", "layers", "painter") == ["2.4.1", "2.0", "0.11"]
