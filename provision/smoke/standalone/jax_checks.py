"""JAX's checks. It compiles each operation for the device, so they also try XLA and ptxas."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import numpy

from . import comparisons, libraries
from .fatbin import read_archs
from .results import Expectations, Hint, Result
from .worker import Checks, failure, require

_SITE = Path(jax.__file__).parent.parent
# Otherwise it takes three quarters of a GPU that others may be using.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def checks(expected: Expectations) -> Checks:
    built_for = _built_for()
    yield "devices", partial(_devices, expected, built_for)
    gpus = [] if "devices" in expected.fatal else _gpus()[0]
    yield "cuda", partial(_cuda, expected, built_for)
    yield "arch-list", partial(_arch_list, expected, built_for, gpus)
    yield "ptxas", partial(_ptxas, built_for)
    for name, check in (("matmul", _matmul), ("convolution", _convolution), ("fft", _fft)):
        yield name if gpus else f"{name}-cpu", partial(check, gpus)
    if built_for and importlib.util.find_spec("torch"):
        yield "beside-torch", partial(_beside_torch, bool(gpus))


def _built_for() -> str | None:
    """Its plugin names only the major version."""
    majors = re.findall(r"xla_cuda(\d+)", " ".join(map(str, _SITE.glob("jax_plugins/xla_cuda*"))))
    return f"{max(majors)}.0" if majors else None


@lru_cache(maxsize=None)
def _gpus() -> tuple[list[Any], str]:
    """The GPUs, and JAX's reason if there are none."""
    try:
        return list(jax.devices("gpu")), ""
    except Exception as error:
        # Some releases raise at every call once a plugin has failed, unless they are told to use the CPU.
        jax.config.update("jax_platforms", "cpu")
        return [], failure(error).detail


def _devices(expected: Expectations, built_for: str | None) -> Result:
    gpus, reason = _gpus()
    if not gpus:
        return comparisons.no_usable_gpu(expected, built_for, reason)
    require(jax.default_backend() == "gpu", f"its default backend is {jax.default_backend()}")
    return Result("pass", f"{len(gpus)} available: {', '.join(gpu.device_kind for gpu in gpus)}")


def _cuda(expected: Expectations, built_for: str | None) -> Result:
    major = built_for and libraries.numbers(built_for)[0]
    for name in (f"libcudart.so.{major}", f"libcublas.so.{major}", "libcudnn.so.[89]") if major else ():
        try:
            ctypes.CDLL(str(next(_SITE.glob(f"nvidia/*/lib/{name}"), name.replace("[89]", "9"))))
        except OSError as error:
            return Result("fail", str(error), str(major), hint=Hint("To install it again:"))
    # Any minor version serves.
    locked = expected.cuda if expected.cuda in ("", "cpu") else f"{libraries.numbers(expected.cuda)[0]}.0"
    return replace(
        comparisons.cuda_versions(replace(expected, cuda=locked), built_for), compiled=str(major or "cpu")
    )


def _arch_list(expected: Expectations, built_for: str | None, gpus: list[Any]) -> Result:
    archs = [arch for path in _SITE.glob("jax_cuda*_plugin/_prng*.so") for arch in read_archs(path)]
    if built_for and not archs:
        return Result("skip", "this release has no compiled kernels to compare")
    capabilities = (libraries.numbers(getattr(gpu, "compute_capability", "")) for gpu in gpus)
    return comparisons.arch_list(
        archs, built_for, [(one[0], one[1]) for one in capabilities if one], expected
    )


def _ptxas(built_for: str | None) -> Result:
    if not built_for:
        return Result("skip", "a CPU build")
    program = next(_SITE.glob("nvidia/*/bin/ptxas"), None) or shutil.which("ptxas")
    if not program:
        return Result("fail", "XLA will not find ptxas", hint=Hint("To install it again:"))
    said = subprocess.run([str(program), "--version"], stdout=subprocess.PIPE, check=True).stdout.decode()
    return Result("pass", str(program), runtime="".join(re.findall(r"release ([\d.]+)", said)))


def _compare(gpus: list[Any], what: str, function: Any, reference: Any, *arrays: Any) -> Result:
    for device in gpus or jax.devices("cpu")[:1]:
        inputs = [jax.device_put(array.astype("float32"), device) for array in arrays]
        difference = numpy.asarray(jax.jit(function)(*inputs)) - reference
        error = float(numpy.linalg.norm(difference.ravel()) / numpy.linalg.norm(reference.ravel()))
        # TF32 is the default on a GPU.
        require(error <= 2e-3, f"{what} on {device} is off by {error:.1e} from float64")
    where = ", ".join(map(str, gpus)) or "the CPU"
    return Result("pass", f"{what}, compiled for {where}, matches float64", on_gpu=bool(gpus))


def _matmul(gpus: list[Any]) -> Result:
    left, right = numpy.random.default_rng(0).standard_normal((2, 256, 256))
    return _compare(
        gpus, "a matrix product", lambda a, b: jax.numpy.tanh(a) @ b, numpy.tanh(left) @ right, left, right
    )


def _convolution(gpus: list[Any]) -> Result:
    convolve = partial(jax.lax.conv, window_strides=(1, 1), padding="VALID")
    images, filters = numpy.ones((1, 4, 8, 8)), numpy.ones((2, 4, 3, 3))
    return _compare(gpus, "a convolution", convolve, numpy.full((1, 2, 6, 6), 36.0), images, filters)


def _fft(gpus: list[Any]) -> Result:
    signal = numpy.random.default_rng(0).standard_normal(256)
    return _compare(gpus, "an FFT", jax.numpy.fft.rfft, numpy.fft.rfft(signal), signal)


def _beside_torch(has_gpu: bool) -> Result:
    """The first to be imported decides which cuDNN both get."""
    work = (
        f"x = torch.ones(1, 1, 4, 4, device={'cuda' if has_gpu else 'cpu'!r}); torch.conv2d(x, x).item()\n"
        "y = jax.numpy.ones((1, 1, 4, 4)); jax.lax.conv(y, y, (1, 1), 'VALID').block_until_ready()\n"
        f"assert jax.default_backend() == {'gpu' if has_gpu else 'cpu'!r}"
    )
    variables = {**os.environ, **({} if has_gpu else {"JAX_PLATFORMS": "cpu"})}
    for order in ("torch, jax", "jax, torch"):
        command = [sys.executable, "-c", f"import {order}\n{work}"]
        done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        last = "".join(done.stdout.decode(errors="replace").strip().splitlines()[-1:])
        require(not done.returncode, f"after `import {order}`: {last}")
    return Result("pass", "both convolve in one process, whichever is imported first")
