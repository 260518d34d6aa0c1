"""A differential test: for the same stack, no requested package is older than plain uv's without a reason."""

import shutil
import sys

import pytest
from packaging.version import Version
from uv import find_uv_bin

from provision.host.machine import own_glibc
from tests.support.cli import User
from tests.support.projects import choices, lock_document, pip
from tests.support.world import MACHINE

pytestmark = pytest.mark.real
CURRENT = ("--torch", "2.10", "--cuda", "12.8", "--source", "pypi")
OLD = ("--torch", "2.0.1", "--cuda", "11.7")
LISTS = {
    "fine-tuning": (CURRENT, "transformers peft trl datasets accelerate bitsandbytes deepspeed"),
    "science": (CURRENT, "pandas scikit-learn opencv-python hydra-core wandb gradio"),
    "old torch": (OLD, "transformers lightning opencv-python scikit-learn pandas kornia"),
    "pins": (("--torch", "2.2.0", "--cuda", "12.1"), "packaging==24.1 setuptools==75.1.0 lightning einops"),
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside-uv")
    yield folder
    shutil.rmtree(folder)


def plain_uv(user, cache, specs):
    ours = {package["name"]: package["version"] for package in lock_document(user)["package"]}
    ran = user.run(
        *(find_uv_bin(), "pip", "compile", "-", "--no-header", "--no-annotate", "--python", sys.executable),
        f"--python-version={ours['python']}",
        f"--python-platform={MACHINE}-manylinux_2_{min(own_glibc().minor, 40)}",
        stdin="\n".join([*(f"{name}=={ours[name]}" for name in ("torch", "torchvision")), *specs]),
        UV_SYSTEM_CERTS="1",
        UV_CACHE_DIR=str(cache / "wheels"),
    )
    assert ran.code == 0, ran.err
    return dict(line.split("==") for line in ran.out.splitlines())


@pytest.mark.parametrize("without_dates", [False, True], ids=["default", "as-of none"])
@pytest.mark.parametrize(("stack", "specs"), LISTS.values(), ids=LISTS)
def test_a_version_is_older_than_uvs_only_for_a_printed_reason(tmp_path, cache, stack, specs, without_dates):
    user = User(tmp_path, {"PROVISION_CACHE_DIR": str(cache)})
    ran = user.provision("lock", *stack, *pip(*specs.split()), *["--as-of=none"] * without_dates, "--json")
    ours, theirs = choices(ran), plain_uv(user, cache, specs.split())
    assert list(ours) == [spec.partition("==")[0] for spec in specs.split()]
    pins = dict(spec.split("==") for spec in specs.split() if "==" in spec)
    assert {name: ours[name]["version"] for name in pins} == pins
    older = [one for name, one in ours.items() if Version(one["version"]) < Version(theirs[name])]
    assert [one for one in older if not one["reason"] or one["reason"] not in ran.err] == []
    if without_dates:
        # What is left are the catalog's facts: its measured bounds, and the NumPy that this torch needs.
        assert [one for one in older if not any(word in one["reason"] for word in ("numpy", "torch"))] == []
