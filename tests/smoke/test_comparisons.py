import pytest

from provision.smoke.standalone import comparisons, libraries
from provision.smoke.standalone.archs import DriverSupport, Fit, FitKind, cubin_for, gpu_fit, ptx_for
from provision.smoke.standalone.results import Expectations

CUDA_117 = ["sm_37", "sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86"]


@pytest.fixture
def driver(monkeypatch):
    def use(cuda=(12, 2), gpus=2):
        facts = cuda and {"version": "535.104.05", "cuda": libraries.dotted(cuda), "gpus": [{}] * gpus}
        monkeypatch.setattr(comparisons, "read_driver", lambda: facts or {"error": 12})

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return use


@pytest.mark.parametrize(
    ("arch", "gpu", "runs"),
    [
        *(
            ("sm_86", (8, 9), True),
            ("sm_86", (8, 0), False),
            ("sm_86", (9, 0), False),
            ("compute_86", (12, 0), True),
        ),
        *(("compute_86", (8, 0), False), ("sm_90a", (9, 0), True), ("compute_90a", (10, 0), False)),
        *(("sm_100f", (10, 3), True), ("compute_100f", (12, 0), False), ("sm_100a", (10, 3), False)),
    ],
)
def test_the_cubin_and_ptx_rules(arch, gpu, runs):
    assert bool(cubin_for([arch], gpu) or ptx_for([arch], gpu)) == runs


@pytest.mark.parametrize(
    ("archs", "driver_cuda", "fit"),
    [
        (["sm_80", "compute_80"], (12, 0), Fit(FitKind.MACHINE_CODE, "sm_80")),
        (["sm_80"], (11, 8), Fit(FitKind.DRIVER_TOO_OLD, "sm_80")),
        (["sm_70", "compute_70"], (12, 4), Fit(FitKind.PTX, "compute_70")),
        (["compute_70"], (12, 3), Fit(FitKind.PTX_TOO_NEW, "compute_70")),
        (["sm_90", "compute_90"], (13, 0), Fit(FitKind.NO_KERNELS)),
        ([], (13, 0), Fit(FitKind.UNKNOWN)),
    ],
)
def test_how_a_cuda_12_4_build_fits_a_gpu_and_its_driver(archs, driver_cuda, fit):
    assert gpu_fit(archs, (8, 6), DriverSupport.between(driver_cuda, (12, 4))) == fit


def test_the_arch_list_is_judged_against_the_target_with_no_gpu_present(driver):
    driver(None)
    assert comparisons.arch_list(CUDA_117, "11.7", [], Expectations(gpus=["8.9"])).status == "pass"
    failed = comparisons.arch_list(CUDA_117, "11.7", [], Expectations(gpus=["8.9", "9.0"]))
    assert (failed.status, failed.fix) == ("fail", "provision create --cuda auto --gpu 8.9 --gpu 9.0")


@pytest.mark.parametrize(("driver_cuda", "status"), [((12, 8), "pass"), ((12, 2), "fail")])
def test_ptx_needs_a_driver_as_new_as_the_build(driver, driver_cuda, status):
    driver(driver_cuda)
    assert comparisons.arch_list(["compute_86"], "12.6", [(9, 0)], Expectations()).status == status


@pytest.mark.parametrize(
    ("driver_cuda", "visible", "built_for", "expected", "status", "words"),
    [
        (None, None, "11.7", Expectations(), "skip", "no NVIDIA driver"),
        (None, None, "11.7", Expectations(require_gpu=True), "fail", "no NVIDIA driver"),
        ((12, 2), None, "13.0", Expectations(), "fail", "shows 2 GPUs, but"),
        ((12, 2), None, None, Expectations(), "fail", "a CPU build"),
        ((12, 2), None, None, Expectations(cuda="cpu"), "skip", "a CPU build"),
        ((12, 2), "", "11.7", Expectations(), "skip", "hides all"),
        ((12, 2), "10000", "11.7", Expectations(), "skip", "hides all"),
        ((12, 2), "1", "11.7", Expectations(), "fail", "cannot use any"),
    ],
)
def test_a_gpu_that_cannot_be_used(
    driver, monkeypatch, driver_cuda, visible, built_for, expected, status, words
):
    driver(driver_cuda)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    result = comparisons.no_usable_gpu(expected, built_for, "why")
    assert (result.status, words in result.detail) == (status, True)


@pytest.mark.parametrize(
    ("runtime", "status"),
    [((8, 9, 7), "pass"), ((8, 5, 0), "pass"), ((8, 2, 4), "fail"), ((9, 1, 0), "fail")],
)
def test_a_loaded_library_may_be_newer_within_its_major_version(runtime, status):
    assert libraries.compared("cuDNN", (8, 5, 0), runtime, "/somewhere").status == status


def test_a_cpu_build_where_cuda_was_locked_fails():
    assert comparisons.cuda_versions(Expectations(cuda="11.7"), None).status == "fail"
