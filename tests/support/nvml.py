"""Describes any driver and GPUs to the real pynvml, through a stand-in library."""

import secrets
import subprocess
from pathlib import Path


def build_library(folder, without=()):
    """`without` names the functions that an older library would not have."""
    source = Path(__file__).with_name("fake_nvml.c")
    hidden = [f"-D{name}=hidden_{name}" for name in without]
    subprocess.run(
        ["cc", "-shared", "-fPIC", *hidden, "-o", folder / "libnvidia-ml.so.1", source], check=True
    )
    return folder


def busy_machine(gpu_machine, *gpus, driver="535.104.05", cuda="12.2"):
    """Each GPU as the stand-in takes it. Claims are machine-wide, so tests that run together get UUIDs
    of their own."""
    own = {"FAKE_GPUS": ";".join(gpus), "FAKE_UUID_SALT": str(secrets.randbits(30))}
    return gpu_machine(driver, cuda) | own


def machine_variables(library_folder, driver, cuda, *gpus):
    """Each GPU is a name and a compute capability."""
    major, minor = map(int, cuda.split("."))
    return {
        "LD_LIBRARY_PATH": str(library_folder),
        "FAKE_DRIVER": f"{driver}:{major * 1000 + minor * 10}",
        "FAKE_GPUS": ";".join(f"{name}:{capability}:24576:0" for name, capability in gpus),
    }
