import os
import shutil
from functools import partial

import pytest
from hypothesis import settings

from tests.support import nvml
from tests.support.cli import User
from tests.support.world import PASSING_TORCH, World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def world(tmp_path, user):
    """Every channel and index of `user` is on loopback."""
    served = World(tmp_path / "served")
    served.stock()
    user.variables |= served.variables
    yield served
    served.close()


@pytest.fixture
def dated_world(tmp_path, user):
    """As `world`, with upload times, torch 2.4.1 too, and a smoke test that passes."""
    served = World(tmp_path / "served")
    served.day = "2026-01-21"
    served.stock(PASSING_TORCH)
    served.day = "2024-09-04"
    served.wheel("torch", "2.4.1", code=PASSING_TORCH)
    served.wheel("torchvision", "0.19.1", ["torch==2.4.1", "numpy"])
    served.wheel("torchaudio", "2.4.1", ["torch==2.4.1"])
    served.wheel("numpy", "2.1.1")
    user.variables |= served.variables
    yield served
    served.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PROVISION_TESTS_MAY_SKIP") == "no":
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def gpu_machine(tmp_path_factory):
    """gpu_machine("515.43.04", "11.7", ("RTX 3090", "8.6")) gives the variables that make such a machine."""
    if not shutil.which("cc"):
        pytest.skip("the stand-in NVML library needs a C compiler")
    return partial(nvml.machine_variables, nvml.build_library(tmp_path_factory.mktemp("nvml")))
