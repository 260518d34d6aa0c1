"""What fails on a GPU that is newer than the build's CUDA, though its matrix products work."""

from __future__ import annotations

import importlib.util
import os
import shutil

import torch

from .results import Result
from .worker import require


def fft(devices: list[str]) -> Result:
    signal = torch.arange(256.0).sin()
    reference = torch.fft.rfft(signal.double())
    for device in devices:
        error = float((torch.fft.rfft(signal.to(device)).cpu() - reference).abs().max())
        require(error < 1e-2, f"an FFT on {device} is off by {error:.1e} from float64")
    return Result("pass", f"an FFT on {', '.join(devices)} matches float64")


def nvrtc(gpus: list[str]) -> Result:
    """torch compiles these two when they are first used."""
    if not gpus:
        return Result("skip", "needs a GPU")
    for gpu in gpus:
        product = int(torch.tensor([2, 3, 7], device=gpu).prod())
        require(product == 42, f"prod on {gpu} gave {product}, not 42")
        value = (
            float(torch.special.erfcx(torch.zeros(1, device=gpu))) if hasattr(torch.special, "erfcx") else 1
        )
        require(abs(value - 1) < 1e-5, f"erfcx(0) on {gpu} gave {value}, not 1")
    return Result("pass", f"kernels that NVRTC compiles run on {', '.join(gpus)}")


def triton(gpus: list[str]) -> Result:
    if not importlib.util.find_spec("triton"):
        return Result("skip", "this build has no Triton")
    if not any(map(shutil.which, filter(None, (os.environ.get("CC"), "gcc", "clang")))):
        return Result("skip", "torch.compile needs a C compiler, and there is none; --with-nvcc adds one")
    version = importlib.import_module("triton").__version__
    least = (8, 0) if [int(part) for part in version.split(".")[:2]] >= [3, 3] else (7, 0)
    supported = [gpu for gpu in gpus if torch.cuda.get_device_capability(gpu) >= least]
    if not supported:
        needs = "a GPU of compute capability {}.{}".format(*least) if gpus else "a GPU"
        return Result("skip", f"{version}: needs {needs}")
    from .triton_kernel import add_one

    with torch.cuda.device(supported[0]):
        values = torch.arange(1024.0, device=supported[0])
        add_one[(1,)](values, 1024)
        require(float(values[-1]) == 1024, "the Triton kernel gave wrong values")
    return Result("pass", f"{version}: a kernel compiles, and runs on {supported[0]}")
