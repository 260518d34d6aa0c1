import pytest

from provision.host.toolkits import read_toolkit
from tests.support import natives
from tests.support.scenes import TORCH_SYMBOL, faults
from tests.support.toolkits import make_toolkit

NEWER_SYMBOL = "_ZN2at4_ops5zeros4callEv"
TO_NVIDIA = "$ORIGIN/../../nvidia"


def with_cudart(scene, **options):
    runtime = scene.nvidia_wheel("cuda_runtime", "libcudart.so.11.0")
    scene.torch(needs=[runtime], rpath=f"{TO_NVIDIA}/cuda_runtime/lib", **options)
    return runtime


def test_a_sound_stack_on_a_login_node_and_on_its_gpu(scene):
    with_cudart(scene)
    scene.torch_extension("torchvision", "0.15.2", cuda="11.0", requires=["torch (==2.0.1)"])
    scene.torch_extension("torchaudio", "2.0.2", "libtorchaudio.so")
    natives.library(scene.site / "torchaudio/libtorchaudio_ffmpeg.so", calls=[NEWER_SYMBOL])
    natives.extension(scene.site / "kernels.so", needs=[natives.library(scene.outside / "libcuda.so.1")])
    assert scene.imports("torchvision, torchaudio") == ""
    assert faults(scene.findings()) == faults(scene.findings(gpu="8.9", driver="515.43.04")) == []


@pytest.mark.parametrize(
    ("package", "file", "build", "code", "install"),
    [
        (
            "torchvision",
            "_C.so",
            {"calls": [NEWER_SYMBOL], "cuda": "11.0"},
            "torchvision-mismatch",
            "torchvision==0.15.2",
        ),
        ("torchaudio", "libtorchaudio.so", {"cuda": "99"}, "extension-abi-mismatch", "torchaudio==2.0.2"),
        ("torch_sparse", "_spmm_cuda.so", {"cuda": "99"}, "pyg-cuda-mismatch", "torch-sparse"),
        ("any_other", "ops.so", {"calls": [NEWER_SYMBOL]}, "extension-abi-mismatch", None),
    ],
)
def test_an_extension_for_another_torch(scene, package, file, build, code, install):
    with_cudart(scene)
    scene.torch_extension(package, "9.0", file, **build)
    assert scene.imports(package)
    finding = scene.only_fault(code)
    assert (finding.severity, finding.facts.get("install")) == ("error", install)


def test_operators_that_a_package_without_torch_opens_on_request_are_no_fault(scene):
    with_cudart(scene)
    natives.extension(scene.site / "shapes/core.so")
    natives.library(scene.site / "shapes/torch_ops.so", calls=[NEWER_SYMBOL])
    assert [one.severity for one in scene.findings() if one.code == "extension-abi-mismatch"] == ["info"]


def test_pyg_libs_file_lies_beside_its_package(scene):
    scene.torch()
    natives.library(scene.site / "libpyg.so", calls=[NEWER_SYMBOL])
    assert scene.only_fault("extension-abi-mismatch").facts["install"] == "pyg-lib"


def test_the_other_cxx_abi_is_named(scene):
    scene.torch()
    symbol = "_ZN3c105ErrorC2ENSt7__cxx1112basic_stringE"
    natives.extension(scene.site / "flash_attn_2_cuda.abi3.so", calls=[TORCH_SYMBOL, symbol])
    finding = scene.only_fault("extension-abi-mismatch")
    assert "_GLIBCXX_USE_CXX11_ABI=1, and torch with 0" in finding.evidence[-1]
    assert finding.facts["modules"] == "torch,flash_attn_2_cuda"


def test_pyg_for_the_cpu_is_an_error_where_there_is_a_gpu(scene):
    with_cudart(scene)
    scene.torch_extension("torch_scatter", "2.1.2", "_scatter_cpu.so")
    assert scene.only_fault("pyg-cpu-build", gpu="8.6").severity == "error"
    scene.torch_extension("torch_scatter", "2.1.2", "_scatter_cuda.so", cuda="11.0")
    assert faults(scene.findings(gpu="8.6")) == []


@pytest.mark.parametrize(
    ("build", "target", "expected"),
    [
        ({}, {"gpu": "H100"}, ["gpu-arch-not-in-build"]),
        ({}, {"gpu": "7.0"}, ["gpu-arch-not-in-build"]),
        ({"archs": ["sm_86", "compute_86"]}, {"gpu": "9.0", "driver": "535"}, []),
        ({"archs": ["sm_86", "compute_86"]}, {"gpu": "9.0", "driver": "470.57"}, ["ptx-toolchain"]),
        ({"cuda": "12.1"}, {"driver": "515.43.04"}, ["driver-too-old"]),
        ({"cuda": "12.4"}, {"driver": "525.60.13"}, []),
        ({"cuda": None}, {"gpu": "8.6"}, ["torch-cpu-build"]),
        ({"cuda": None}, {}, []),
    ],
)
def test_torch_against_the_target(scene, build, target, expected):
    scene.torch(**build)
    assert faults(scene.findings(**target)) == expected


@pytest.mark.parametrize(
    ("build", "target", "expected"),
    [
        ({}, {"gpu": "A100", "driver": "450.80.02"}, ["driver-too-old"]),
        ({}, {"gpu": "H100", "driver": "525.60.13"}, []),
        ({}, {"gpu": "5.2"}, ["gpu-arch-not-in-build"]),
        ({}, {"gpu": "12.0", "driver": "525.60.13"}, ["ptx-toolchain"]),
        ({"cuda": ""}, {"gpu": "A100"}, []),
        ({"cuda": None}, {"gpu": "A100"}, ["tensorflow-cpu-build"]),
    ],
)
def test_tensorflow_against_the_target(scene, build, target, expected):
    scene.tensorflow(**build)
    assert faults(scene.findings(**target)) == expected


def test_tensorflows_cuda_may_be_only_in_its_header(scene):
    scene.tensorflow(cuda="")
    header = scene.site / "tensorflow/include/third_party/gpus/cuda/cuda_config.h"
    scene.write(header, '#define TF_CUDA_VERSION "12.5.1"\n')
    finding = scene.only_fault("driver-too-old", driver="470.57")
    assert (finding.severity, "CUDA 12.5" in finding.summary) == ("error", True)
    assert str(finding.remedy.steps[0]) == "provision plan --with-tensorflow --cuda auto --driver 470.57"


def test_tensorflow_beside_torch_is_at_most_a_warning(scene):
    scene.torch()
    scene.tensorflow()
    assert scene.only_fault("driver-too-old", gpu="A100", driver="515.43.04").severity == "warning"
    scene.tensorflow(cuda=None)
    assert faults(scene.findings(gpu="A100", driver="515.43.04")) == []


def test_an_extension_without_code_for_the_gpu(scene):
    with_cudart(scene)
    scene.torch_extension("my_ops", "1.0", cuda="11.0", code=natives.fat_binary(["sm_75"]))
    assert "TORCH_CUDA_ARCH_LIST=8.6 " in scene.only_fault("gpu-arch-not-in-build", gpu="8.6").fix


def test_a_missing_wheel_is_named_by_torchs_own_pin(scene):
    with_cudart(
        scene, requires=["nvidia-cuda-runtime-cu11 (==11.7.99) ; platform_system == 'Linux'"]
    ).unlink()
    assert "libcudart.so.11.0" in scene.imports("torch")
    assert scene.only_fault("cuda-lib-missing").facts["install"] == "nvidia-cuda-runtime-cu11==11.7.99"


def test_a_missing_library_is_a_fault_only_if_the_package_cannot_do_without(scene):
    natives.extension(scene.site / "pkg/dnn.so", needs=[natives.library(scene.outside / "libcudnn.so.7")])
    scene.write(scene.site / "pkg/__init__.py")
    assert faults(scene.findings()) == []
    scene.write(scene.site / "pkg/__init__.py", "from pkg import dnn\n")
    assert scene.only_fault("cuda-lib-missing").severity == "error"


def test_a_shadowing_library_is_an_error_only_when_it_lacks_something(scene):
    own = scene.nvidia_wheel("nccl", "libnccl.so.2", defines=["ncclCommSplit"])
    scene.torch(needs=[own], calls=["ncclCommSplit"], runpath=f"{TO_NVIDIA}/nccl/lib")
    variables = {"LD_LIBRARY_PATH": str(scene.outside)}
    for defines, severity in ((["ncclSend"], "error"), (["ncclSend", "ncclCommSplit"], "warning")):
        natives.library(scene.outside / own.name, defines=defines)
        assert bool(scene.imports("torch", **variables)) == (severity == "error")
        assert scene.only_fault("cuda-lib-shadowed", **variables).severity == severity


def test_a_toolkit_on_the_path_that_loses_is_no_fault(scene):
    natives.library(scene.outside / with_cudart(scene).name, defines=["other"])
    assert faults(scene.findings(LD_LIBRARY_PATH=str(scene.outside))) == []


def test_a_part_of_cudnn_that_is_opened_later_can_be_shadowed(scene):
    scene.nvidia_wheel("cudnn", "libcudnn_ops.so.9", "9.5.1")
    scene.torch(
        needs=[scene.nvidia_wheel("cudnn", "libcudnn.so.9", "9.5.1", runpath="$ORIGIN")],
        rpath=f"{TO_NVIDIA}/cudnn/lib",
    )
    old = natives.library(
        scene.outside / "libcudnn_ops.so.9.1.0", soname="libcudnn_ops.so.9", defines=["old"]
    )
    old.with_name("libcudnn_ops.so.9").symlink_to(old.name)
    assert scene.only_fault("cudnn-mismatch", LD_LIBRARY_PATH=str(scene.outside)).severity == "error"


def test_wheel_families_that_overwrite_each_other(scene):
    own = scene.nvidia_wheel("nccl", "libnccl.so.2", "2.14.3", defines=["ncclOlder", "ncclOther"])
    scene.torch(needs=[own], calls=["ncclOlder"], rpath=f"{TO_NVIDIA}/nccl/lib")
    scene.nvidia_wheel("nccl", "libnccl.so.2", "2.27.5", "cu12", defines=["ncclNewer"])
    finding = scene.only_fault("cuda-lib-shadowed")
    assert (finding.severity, finding.facts["install"]) == ("error", "nvidia-nccl-cu11==2.14.3")


def test_mkl_without_ijit(scene):
    scene.torch(calls=["iJIT_NotifyEvent"])
    scene.record("mkl", "2025.0.0")
    assert "iJIT_NotifyEvent" in scene.imports("torch")
    assert scene.only_fault("mkl-ijit").facts["install"] == "mkl<2024.1"


def test_numpy_2_under_a_file_for_numpy_1(scene):
    scene.distribution("numpy", "2.2.0")
    names = 'const char *names[] = {"_ARRAY_API", "numpy.core.multiarray", %s};'
    check = '"module compiled against ABI version"'
    natives.extension(scene.site / "old_pybind11.so", names % 0)
    natives.extension(scene.site / "both.so", names % f'{check}, "numpy._core._multiarray_umath"')
    assert faults(scene.findings()) == []
    natives.extension(scene.site / "older.so", names % check)
    assert scene.only_fault("numpy-abi").facts == {"modules": "older", "manager": "pip", "install": "numpy<2"}
    scene.distribution("jax", "0.9", requires=["numpy>=2.0"])
    assert "install" not in scene.only_fault("numpy-abi").facts


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("stubs/libcuda.so", {"driver": "535"}, ["libcuda-stub"]),
        ("compat/libcuda.so.520.61.05", {"driver": "535.104.05"}, ["driver-library-mismatch"]),
        (
            "compat/libcuda.so.550.54.15",
            {"driver": "470.57", "gpu": "RTX 3090"},
            ["forward-compat-unsupported"],
        ),
        ("compat/libcuda.so.550.54.15", {"driver": "470.57", "gpu": "A100"}, []),
        ("nvidia/libcuda.so.535.104.05", {"driver": "535"}, []),
    ],
)
def test_a_libcuda_on_the_path(scene, file, target, expected):
    scene.torch(cuda="12.1")
    copy = natives.library(scene.outside / file, soname="libcuda.so.1")
    copy.with_name("libcuda.so.1").symlink_to(copy.name)
    assert faults(scene.findings(**target, LD_LIBRARY_PATH=str(copy.parent))) == expected


def test_a_mismatched_nvcc_is_as_severe_as_its_use(scene):
    scene.torch()
    home = make_toolkit(scene.outside / "cuda", "12.4")
    on_path = {"PATH": f"{home}/bin:/usr/bin"}
    assert [f.severity for f in scene.findings(**on_path) if f.code == "nvcc-torch-mismatch"] == ["info"]
    assert scene.only_fault("nvcc-torch-mismatch", CUDA_HOME=str(home)).severity == "warning"
    scene.toolkits = (read_toolkit(make_toolkit(scene.outside / "older", "11.8")),)
    scene.distribution("deepspeed", "0.14")
    finding = scene.only_fault("nvcc-torch-mismatch", **on_path)
    assert (finding.severity, finding.facts) == ("error", {"toolkit": str(scene.outside / "older")})
    scene.only_fault("cuda-home-malformed", CUDA_HOME=f":{home}")
    scene.only_fault("nvcc-missing", CUDA_HOME="/gone")


def test_a_host_compiler_that_the_environments_nvcc_refuses(scene):
    scene.torch()
    make_toolkit(scene.user.root / "kit", "11.7").joinpath("bin/nvcc").rename(scene.prefix / "bin/nvcc")
    compiler = scene.write(scene.outside / "g++", "#!/bin/sh\necho 13\n")
    compiler.chmod(0o755)
    assert "gxx=11" in scene.only_fault("host-gcc-too-new", CXX=str(compiler)).fix
