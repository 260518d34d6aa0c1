"""Every package's compiled files are read against the target, with or without a framework."""

import pytest

from provision.binaries.gpu_code import read_gpu_code
from tests.support import natives


def kernels(scene, path, *archs, ptx=(0, 0), needs=()):
    scene.write(scene.site / path.partition("/")[0] / "__init__.py")
    return natives.library(scene.site / path, code=natives.fat_binary(archs, ptx=ptx), needs=needs)


def verdicts(scene, **target):
    return [(one.code, one.severity) for one in scene.findings(**target) if one.severity != "info"]


@pytest.mark.parametrize(
    ("ptx", "cuda"), [((7, 7), "11.7"), ((8, 4), "12.4"), ((8, 8), "12.9"), ((9, 0), "13.0")]
)
def test_the_cuda_of_ptx_and_code_for_one_gpu_only_are_read(scene, ptx, cuda):
    code = read_gpu_code(kernels(scene, "pkg/libk.so", "sm_90a", "compute_80", ptx=ptx))
    assert (code.archs, str(code.ptx_cuda)) == (["sm_90a", "compute_80"], cuda)


def test_a_gpu_package_with_no_code_for_the_target_fails_and_an_optional_one_warns(scene):
    kernels(scene, "search_gpu/libsearch.so", "sm_70", "sm_80")
    kernels(scene, "xgboost/libxgboost.so", "sm_80")
    assert verdicts(scene, gpu="A100") == []
    assert verdicts(scene, gpu="H100") == [
        ("gpu-arch-not-in-build", "error"),
        ("gpu-arch-not-in-build", "warning"),
    ]


def test_a_part_for_other_gpus_is_no_alarm_and_one_with_too_new_ptx_warns(scene):
    kernels(scene, "engine/libmain.so", "sm_80", "sm_90")
    kernels(scene, "engine/libhopper.so", "sm_90a")
    kernels(scene, "engine/libattention.so", "sm_80", "compute_80", ptx=(8, 8))
    assert verdicts(scene, gpu="A100", driver="550") == verdicts(scene, gpu="H100", driver="575") == []
    assert verdicts(scene, gpu="H100", driver="550") == [("ptx-toolchain", "warning")]


def test_a_plugin_for_another_cuda_is_found_though_nothing_imports_it(scene):
    own = scene.nvidia_wheel("cublas", "libcublas.so.12")
    other = natives.library(scene.outside / "libcublas.so.14")
    kernels(scene, "runtime_gpu/libprovider.so", "sm_90", needs=[other])
    assert verdicts(scene) == [("cuda-lib-missing", "error")]
    kernels(scene, "runtime_gpu/libprovider12.so", "sm_90", needs=[own])
    assert verdicts(scene) == []


def test_the_driver_is_checked_with_no_framework(scene):
    kernels(scene, "arrays/libcore.so", "sm_90", needs=[scene.nvidia_wheel("cu13", "libcudart.so.13")])
    assert verdicts(scene, gpu="H100", driver="550") == [("driver-too-old", "error")]
    assert verdicts(scene, gpu="H100", driver="580") == []


def test_jax_gets_the_frameworks_checks_and_its_own(scene):
    for name, version in (("jax", "0.8.0"), ("jaxlib", "0.8.0")):
        scene.write(scene.site / f"{name}-{version}.dist-info/METADATA")
        scene.write(scene.site / name / "__init__.py")
    assert verdicts(scene, gpu="H100") == [("jax-cpu-build", "error")]
    scene.write(scene.site / "jax_plugins/xla_cuda13/__init__.py")
    scene.write(scene.site / "jax_cuda13_plugin-0.7.2.dist-info/METADATA")
    assert verdicts(scene, gpu="H100", driver="550") == [
        ("driver-too-old", "error"),
        ("jax-plugin-mismatch", "error"),
    ]
