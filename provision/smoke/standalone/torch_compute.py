"""Arithmetic on each device, compared with the same in float64."""

from __future__ import annotations

from typing import Any

import torch

from .results import Result
from .worker import seconds_each

# The relative error that each type's own rounding explains; fp32 allows for TF32, the default in some
# releases.
_TYPES = {"fp32": (torch.float32, 2e-3), "fp16": (torch.float16, 5e-3), "bf16": (torch.bfloat16, 2e-2)}


def _error(result: Any, reference: Any) -> float:
    return float((result.cpu().double() - reference).norm() / reference.norm())


def _types(device: str) -> list[str]:
    if device == "cpu":
        return ["fp32", "bf16"]
    native_bf16 = torch.cuda.get_device_capability(device)[0] >= 8 and not torch.version.cuda.startswith(
        "10."
    )
    return ["fp32", "fp16", "bf16"] if native_bf16 else ["fp32", "fp16"]


def matmul(devices: list[str]) -> Result:
    torch.manual_seed(0)
    left, right = torch.randn(256, 256), torch.randn(256, 256)
    lines = []
    for device in devices:
        speeds = []
        for name in _types(device):
            dtype, tolerance = _TYPES[name]
            a, b = left.to(dtype), right.to(dtype)
            error = _error(a.to(device) @ b.to(device), a.double() @ b.double())
            # Written so that NaN fails too.
            if not error <= tolerance:
                detail = f"{device} {name}: off by {error:.1e} from float64, where {tolerance:g} is allowed"
                return Result("fail", detail)
            speeds.append(f"{name} {_teraflops(device, dtype):.3g}")
        lines.append(f"{device} {', '.join(speeds)} TFLOP/s")
    return Result("pass", "; ".join(lines), on_gpu=devices != ["cpu"])


def _teraflops(device: str, dtype: Any) -> float:
    size, rounds = (256, 2) if device == "cpu" else (4096, 10)
    matrix = torch.randn(size, size, device=device).to(dtype)
    return 2 * size**3 / seconds_each(lambda: matrix @ matrix, rounds) / 1e12


def convolution(devices: list[str]) -> Result:
    torch.manual_seed(0)
    images, filters = torch.randn(2, 8, 32, 32), torch.randn(16, 8, 3, 3)
    reference = torch.nn.functional.conv2d(images.double(), filters.double())
    for device in devices:
        error = _error(torch.nn.functional.conv2d(images.to(device), filters.to(device)), reference)
        if not error <= _TYPES["fp32"][1]:
            return Result("fail", f"a convolution on {device} is off by {error:.1e} from float64")
    return Result("pass", f"a convolution on {', '.join(devices)} matches float64")
