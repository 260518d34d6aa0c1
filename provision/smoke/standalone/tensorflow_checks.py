"""TensorFlow's checks: the same rows as torch's."""

from __future__ import annotations

import ctypes
import os
import re
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy
import tensorflow as tf

from . import comparisons, libraries
from .fatbin import read_archs
from .results import Expectations, Hint, Result
from .worker import Checks, require, seconds_each

_PACKAGE = Path(tf.__file__).parent
# The relative error that each type's own rounding explains; fp32 allows for TF32.
_TYPES = {"fp32": (tf.float32, 2e-3), "fp16": (tf.float16, 5e-3)}
# Releases before 2.12 have no header with these versions.
_CUDA_11_NAMES = {"cudart": "11.0", "cufft": "10"}
_NOT_FOUND = "Activate the environment first. If the file is still missing, restore it:"


def checks(expected: Expectations) -> Checks:
    built_for = _built_for()
    yield "devices", partial(_devices, expected, built_for)
    details = [] if "devices" in expected.fatal else _gpu_details()
    gpus = [f"GPU:{index}" for index in range(len(details))]
    yield "cuda", partial(_cuda, expected, built_for)
    yield (
        "arch-list",
        partial(_arch_list, expected, built_for, [one["compute_capability"] for one in details]),
    )
    yield "cudnn", partial(_cudnn, built_for, gpus)
    yield "libdevice", partial(_libdevice, built_for, gpus)
    yield "matmul", partial(_matmul, gpus) if gpus else partial(Result, "skip", "needs a GPU")
    if not gpus:
        yield "matmul-cpu", partial(_matmul, ["CPU:0"])
        yield "convolution-cpu", partial(_convolution, ["CPU:0"])


@lru_cache(maxsize=None)
def _gpu_details() -> list[dict[str, Any]]:
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        # Otherwise it takes all the memory of a GPU that others may be using.
        tf.config.experimental.set_memory_growth(gpu, True)
    return [tf.config.experimental.get_device_details(gpu) for gpu in gpus]


def _devices(expected: Expectations, built_for: str | None) -> Result:
    names = [f"GPU:{index} {details.get('device_name')}" for index, details in enumerate(_gpu_details())]
    if not names:
        return comparisons.no_usable_gpu(expected, built_for, "it lists none")
    return Result("pass", f"{len(names)} available: {', '.join(names)}")


def _configured(name: str) -> str:
    """From the header that it was compiled with: get_build_info() no longer has the versions."""
    header = _PACKAGE / "include/third_party/gpus/cuda/cuda_config.h"
    found = header.is_file() and re.search(rf'#define TF_{name}_VERSION "([\d.]+)"', header.read_text())
    return found[1] if found else str(tf.sysconfig.get_build_info().get(f"{name.lower()}_version", ""))


def _built_for() -> str | None:
    return (
        libraries.dotted(libraries.numbers(_configured("CUDA"))[:2]) if tf.test.is_built_with_cuda() else None
    )


def _open(library: str, version: str) -> ctypes.CDLL:
    """As TensorFlow will: by name, else in NVIDIA's wheels beside it. Without a GPU it opens none itself."""
    name = f"lib{library}.so.{version}"
    try:
        return ctypes.CDLL(name)
    except OSError:
        for path in _PACKAGE.parent.glob(f"nvidia/*/lib/{name}"):
            return ctypes.CDLL(str(path))
        raise


def _cuda(expected: Expectations, built_for: str | None) -> Result:
    for library in ("cudart", "cublas", "cufft", "cusolver", "cusparse") if built_for else ():
        try:
            _open(library, _configured(library.upper()) or _CUDA_11_NAMES.get(library, "11"))
        except OSError as error:
            return Result("fail", str(error), built_for or "", hint=Hint(_NOT_FOUND))
    return comparisons.cuda_versions(expected, built_for)


def _arch_list(expected: Expectations, built_for: str | None, present: list[tuple[int, int]]) -> Result:
    files = [*_PACKAGE.glob("libtensorflow_cc.so*"), *_PACKAGE.glob("python/_pywrap_tensorflow_internal.so")]
    archs = read_archs(max(files, key=lambda path: path.stat().st_size)) if built_for else []
    return comparisons.arch_list(archs, built_for, present, expected)


def _cudnn(built_for: str | None, gpus: list[str]) -> Result:
    if not built_for:
        return Result("skip", "a CPU build")
    compiled = libraries.numbers(_configured("CUDNN"))
    try:
        code = _open("cudnn", str(compiled[0])).cudnnGetVersion()
    except OSError as error:
        return Result("fail", str(error), libraries.dotted(compiled), hint=Hint(_NOT_FOUND))
    major, rest = divmod(code, 10000 if code >= 90000 else 1000)
    library = libraries.compared(
        "cuDNN", compiled, (major, *divmod(rest, 100)), libraries.loaded("libcudnn")[0]
    )
    if library.status != "pass":
        return library
    work = _convolution(gpus) if gpus else Result("skip", "running it needs a GPU")
    return replace(library, status=work.status, detail=f"{library.detail}; {work.detail}")


def _libdevice(built_for: str | None, gpus: list[str]) -> Result:
    """XLA needs it for the first optimizer step, long after the import has worked."""
    if not built_for:
        return Result("skip", "a CPU build")
    flag = re.search(
        r"""--xla_gpu_cuda_data_dir=(?:"((?:\\.|[^"])*)"|'([^']*)'|(\S+))""", os.environ.get("XLA_FLAGS", "")
    )
    named = [re.sub(r"\\(.)", r"\1", flag[1]) if flag[1] else flag[2] or flag[3]] if flag else []
    # From 2.14 it also looks in the wheel by itself.
    beside = [_PACKAGE.parent / "nvidia/cuda_nvcc"] if libraries.numbers(tf.__version__) >= (2, 14) else []
    paths = [Path(home, "nvvm/libdevice/libdevice.10.bc") for home in (*named, *beside, "/usr/local/cuda")]
    found = next((path for path in paths if path.is_file()), None)
    if not found:
        hint = Hint(f"XLA_FLAGS must name its folder. {_NOT_FOUND}")
        return Result("fail", "XLA will not find libdevice.10.bc", hint=hint)
    for gpu in gpus:
        with tf.device(gpu):
            value = float(tf.function(tf.math.log1p, jit_compile=True)(tf.constant(1.0)))
        require(abs(value - 0.693147) < 1e-4, f"XLA computed log(2) as {value}")
    return Result("pass", f"{found}{'; XLA compiles with it' if gpus else ''}")


def _error(result: object, reference: object) -> float:
    return float(
        numpy.linalg.norm(numpy.asarray(result, "float64") - reference) / numpy.linalg.norm(reference)
    )


def _matmul(devices: list[str]) -> Result:
    left, right = numpy.random.default_rng(0).standard_normal((2, 256, 256))
    lines = []
    for device in devices:
        for name in ["fp32"] if device == "CPU:0" else _TYPES:
            dtype, tolerance = _TYPES[name]
            a, b = (matrix.astype(dtype.as_numpy_dtype) for matrix in (left, right))
            with tf.device(device):
                product = tf.matmul(a, b)
                error = _error(product, a.astype("float64") @ b.astype("float64"))
                require(
                    product.device.endswith(device), f"the product was made on {product.device}, not {device}"
                )
                require(error <= tolerance, f"{device} {name}: off by {error:.1e} from float64")
                lines.append(
                    f"{device} {name} {_teraflops(256 if device == 'CPU:0' else 4096, dtype):.3g} TFLOP/s"
                )
    return Result("pass", "; ".join(lines), on_gpu=devices != ["CPU:0"])


def _teraflops(size: int, dtype: object) -> float:
    matrix = tf.cast(tf.random.normal((size, size)), dtype)
    return 2 * size**3 / seconds_each(lambda: tf.matmul(matrix, matrix), 10) / 1e12


def _convolution(devices: list[str]) -> Result:
    for device in devices:
        with tf.device(device):
            sums = tf.nn.conv2d(tf.ones((1, 8, 8, 4)), tf.ones((3, 3, 4, 2)), 1, "VALID").numpy()
        require(bool(numpy.allclose(sums, 36, rtol=1e-3)), f"a convolution on {device} gave wrong sums")
    return Result("pass", f"a convolution on {', '.join(devices)} gives the right sums")
