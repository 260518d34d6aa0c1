"""Runs one operation in each package that must match torch. PyG only warns when an extension is broken."""

from __future__ import annotations

import importlib.util
from functools import partial
from typing import Any, Callable

import torch

from .results import Expectations, Hint, Result
from .worker import Checks, failure, require

_CHECK_NAMES = {"torch_geometric": "pyg", "setuptools": "cpp-extension"}


def companion_checks(expected: Expectations, device: str) -> Checks:
    operations: dict[str, Callable[[str], str]] = {
        "numpy": _numpy,
        "torchvision": _torchvision,
        "torchaudio": _torchaudio,
        "torch_geometric": _pyg,
        "pyg_lib": _pyg_lib,
        "torch_scatter": _scatter,
        "torch_sparse": _sparse,
        "torch_cluster": _cluster,
        "torch_spline_conv": _spline_conv,
        "setuptools": _cpp_extension,
    }
    for module in expected.tied_modules:
        operations.setdefault(module, partial(_import_only, module))
    for module, check in operations.items():
        if module in expected.modules or importlib.util.find_spec(module):
            name = _CHECK_NAMES.get(module, module.replace("_", "-"))
            yield name, partial(_attempt, check, module, device, locked=bool(expected.cuda))


def _attempt(check: Callable[[str], str], module: str, device: str, locked: bool) -> Result:
    try:
        return Result("pass", check(device))
    except Exception as error:
        matching = f"Install the {module} that goes with torch {torch.__version__}. This names it:"
        advice: Hint | str = Hint(matching, "plan", {"torch": torch.__version__.partition("+")[0]})
        if module == "numpy" and torch.__version__.startswith(("1.", "2.0.", "2.1.", "2.2.")):
            advice = f"torch {torch.__version__} needs NumPy 1: pip install 'numpy<2'"
        return failure(error, Hint("Restore the locked versions:") if locked else advice)


def _numpy(device: str) -> str:
    import numpy

    try:
        array = torch.arange(4, device=device).cpu().numpy()
    except RuntimeError as error:
        raise RuntimeError(
            f"torch {torch.__version__} cannot use NumPy {numpy.__version__}: {error}"
        ) from None
    require(torch.from_numpy(array * 2).tolist() == [0, 2, 4, 6], "the values changed on the way")
    return f"{numpy.__version__}: tensor to array and back"


def _torchvision(device: str) -> str:
    import torchvision

    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]], device=device)
    kept = torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7], device=device), 0.5).tolist()
    require(kept == [0, 2], f"nms kept boxes {kept}, not [0, 2]")
    return f"{torchvision.__version__}: nms on {device}"


def _torchaudio(device: str) -> str:
    import torchaudio

    samples = torchaudio.functional.resample(torch.ones(800, device=device), 16000, 8000)
    require(len(samples) == 400, f"resampling gave {len(samples)} samples, not 400")
    return f"{torchaudio.__version__}: resampling on {device}"


def _pyg(device: str) -> str:
    import torch_geometric
    from torch_geometric.nn import GCNConv

    layer = GCNConv(2, 2).to(device)
    features = torch.tensor([[1.0, 0.0], [0.0, 3.0]], device=device, requires_grad=True)
    output = layer(features, torch.tensor([[0, 1], [1, 0]], device=device))
    output.sum().backward()
    # Two joined nodes each see the mean of both.
    require(torch.allclose(output[0], output[1], atol=1e-2), "GCNConv did not pass messages")
    require(bool(features.grad.abs().sum() > 0), "no gradient came back through GCNConv")
    return f"{torch_geometric.__version__}: GCNConv forward and backward on {device}"


def _described(module: Any, operation: str, device: str) -> str:
    """A CPU-only build works here and fails on the first GPU tensor, so the build is checked too."""
    built_for = getattr(torch.ops, module.__name__.replace("pyg_lib", "pyg")).cuda_version()
    require(built_for != -1 or not torch.version.cuda, f"{module.__name__} was built for the CPU only")
    return f"{module.__version__}: {operation} on {device}"


def _pyg_lib(device: str) -> str:
    import pyg_lib

    rows, weights = torch.ones(4, 8, device=device), torch.ones(2, 8, 8, device=device)
    product = pyg_lib.ops.segment_matmul(rows, torch.tensor([0, 1, 4], device=device), weights)
    require(bool((product == 8).all()), "segment_matmul gave wrong values")
    return _described(pyg_lib, "segment_matmul", device)


def _scatter(device: str) -> str:
    import torch_scatter

    values, groups = torch.tensor([1.0, 5, 3], device=device), torch.tensor([0, 0, 1], device=device)
    require(torch_scatter.scatter_max(values, groups)[0].tolist() == [5, 3], "scatter_max gave wrong values")
    return _described(torch_scatter, "scatter_max", device)


def _sparse(device: str) -> str:
    import torch_sparse

    swap = torch_sparse.SparseTensor.from_dense(torch.tensor([[0.0, 1], [1, 0]], device=device))
    product = swap.matmul(torch.tensor([[1.0], [2]], device=device))
    require(product.flatten().tolist() == [2, 1], "the sparse product is wrong")
    return _described(torch_sparse, "sparse matmul", device)


def _cluster(device: str) -> str:
    import torch_cluster

    points = torch.tensor([[0.0], [1], [10]], device=device)
    nearest = torch_cluster.knn(points, torch.tensor([[9.0]], device=device), 1)
    require(nearest[1].tolist() == [2], "knn found the wrong neighbour")
    return _described(torch_cluster, "knn", device)


def _spline_conv(device: str) -> str:
    import torch_spline_conv

    size, is_open = torch.tensor([3], device=device), torch.tensor([1], dtype=torch.uint8, device=device)
    basis, _ = torch_spline_conv.spline_basis(torch.tensor([[0.3]], device=device), size, is_open, 1)
    require(abs(float(basis.sum()) - 1) < 1e-5, "the spline basis does not sum to 1")
    return _described(torch_spline_conv, "spline_basis", device)


def _import_only(name: str, device: str) -> str:
    return f"{getattr(importlib.import_module(name), '__version__', name)}: imports"


def _cpp_extension(device: str) -> str:
    importlib.import_module("torch.utils.cpp_extension")
    return "torch.utils.cpp_extension imports"
