"""torch's checks, in order, and the ones that compare what it was compiled with to what it loads."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import lru_cache, partial
from typing import Callable

import torch

from . import comparisons, libraries, torch_runtime_code
from .results import Expectations, Result
from .torch_companions import companion_checks
from .torch_compute import convolution, matmul
from .torch_distributed import all_reduce, nccl_ranks
from .torch_extension import compile_extension
from .worker import Checks, failure


def checks(expected: Expectations) -> Checks:
    yield "devices", partial(_devices, expected)
    gpus = [] if "devices" in expected.fatal else _usable_gpus()[0]
    yield "cuda", partial(comparisons.cuda_versions, expected, torch.version.cuda)
    yield "arch-list", partial(_arch_list, expected, gpus)
    # Before this process has a context on any GPU: in exclusive mode the ranks could not get one.
    yield (
        "nccl",
        partial(_library_and_work, _nccl, partial(all_reduce, "nccl", nccl_ranks()) if gpus else None),
    )
    yield "cudnn", partial(_library_and_work, _cudnn, partial(convolution, gpus) if gpus else None)
    yield "matmul", partial(matmul, gpus) if gpus else partial(Result, "skip", "needs a GPU")
    if not gpus:
        yield "matmul-cpu", partial(matmul, ["cpu"])
        yield "convolution-cpu", partial(convolution, ["cpu"])
        yield "all-reduce-cpu", partial(all_reduce, "gloo", 2)
    yield "fft" if gpus else "fft-cpu", partial(torch_runtime_code.fft, gpus or ["cpu"])
    if torch.version.cuda:
        yield "nvrtc", partial(torch_runtime_code.nvrtc, gpus)
        yield "triton", partial(torch_runtime_code.triton, gpus)
    device = gpus[0] if gpus else "cpu"
    yield from companion_checks(expected, device)
    if expected.compiles:
        yield "compile", partial(compile_extension, device)


@lru_cache(maxsize=None)
def _usable_gpus() -> tuple[list[str], str]:
    """The GPUs, and torch's reason if there are none."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if torch.cuda.is_available():
                torch.cuda.init()
                return [f"cuda:{index}" for index in range(torch.cuda.device_count())], ""
        except Exception as error:
            return [], failure(error).detail
    return [], " ".join(str(caught[0].message).split())[:300] if caught else "it finds no device"


def _devices(expected: Expectations) -> Result:
    gpus, reason = _usable_gpus()
    if not gpus:
        return comparisons.no_usable_gpu(expected, torch.version.cuda, reason)
    names = ", ".join(f"{gpu} {torch.cuda.get_device_name(gpu)}" for gpu in gpus)
    return Result("pass", f"{len(gpus)} available: {names}; current is cuda:{torch.cuda.current_device()}")


def _arch_list(expected: Expectations, gpus: list[str]) -> Result:
    # torch.cuda.get_arch_list() is empty without a GPU.
    archs = (torch._C._cuda_getArchFlags() or "").split() if torch.version.cuda else []
    present = [torch.cuda.get_device_capability(gpu) for gpu in gpus]
    return comparisons.arch_list(archs, torch.version.cuda, present, expected)


def _library_and_work(versions: Callable[[], Result], work: Callable[[], Result] | None) -> Result:
    if not torch.version.cuda:
        return Result("skip", "a CPU build")
    library = versions()
    if library.status != "pass":
        return library
    if work is None:
        return replace(library, status="skip", detail=f"{library.detail}; running it needs a GPU")
    try:
        done = work()
    except Exception as error:
        done = failure(error)
    return replace(
        done, detail=f"{done.detail}; {library.detail}", compiled=library.compiled, runtime=library.runtime
    )


def _cudnn() -> Result:
    if not torch.backends.cudnn.is_available():
        return Result("skip", "this build has no cuDNN")
    compiled, runtime = torch._C._cudnn.getCompileVersion(), torch._C._cudnn.getRuntimeVersion()
    return libraries.compared(
        "cuDNN", compiled, runtime, next(iter(libraries.loaded("libcudnn")), "linked in")
    )


def _nccl() -> Result:
    if not hasattr(torch._C, "_nccl_version"):
        return Result("skip", "this build has no NCCL")
    version = torch.cuda.nccl.version()
    compiled = _nccl_numbers(version) if isinstance(version, int) else tuple(version[:3])
    for path in libraries.loaded("libnccl"):
        return libraries.compared(
            "NCCL", compiled, _nccl_numbers(libraries.asked_version(path, "ncclGetVersion") or 0), path
        )
    return libraries.compared("NCCL", compiled, compiled, "linked in")


def _nccl_numbers(code: int) -> tuple[int, ...]:
    """NCCL 2.9 widened the field of the minor version; torch 1.9 did not, and gives 2.11.4 as 3104."""
    major, rest = divmod(code, 10000) if code >= 20000 else (2, max(code - 2000, 0))
    return (major, *divmod(rest, 100))
