"""The rules of visibility and of choice, on machines that are plain values."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.gpus.devices import Gpu, GpuSnapshot, Process
from provision.gpus.selection import GpuRequest, Kernels, candidates, why_busy
from provision.gpus.view import view_of
from provision.host.target import parse_size


def card(index, **fields):
    usual = Gpu(index, None, f"GPU-a{index}", "A100", "8.0", 1000, 2000, 0, ())
    return replace(usual, **fields)


def machine(*gpus, driver="535.1", cuda="12.2"):
    uuids = tuple(f"GPU-a{index}" for index in sorted({gpu.index for gpu in gpus}))
    return GpuSnapshot(gpus, uuids, Version.parse(driver), Version.parse(cuda))


def numbered(view):
    shown = sorted((gpu for gpu in view.gpus if gpu.visible_index is not None), key=lambda g: g.visible_index)
    return [gpu.mig or gpu.index for gpu in shown]


def chosen(on, wanted=None, kernels=None, **variables):
    return [
        gpu.index
        for gpu in candidates(wanted or GpuRequest(), kernels or Kernels(), on, view_of(on, variables))
    ]


FOUR = machine(*map(card, range(4)))
SPLIT = (card(0), *(card(1, mig=mig, uuid=f"MIG-b{n}") for n, mig in enumerate(("1/0", "1/1", "2/0"))))


@pytest.mark.parametrize(
    ("value", "order", "mistake"),
    [
        ("3,1", [3, 1], ""),
        ("0,2,-1,1", [0, 2], "'-1' names no GPU"),
        ("1,4", [1], "'4' names no GPU"),
        ("1,1", [], "listed twice"),
        ("", [], "empty value"),
        ("GPU-a2,GPU-a0", [2, 0], ""),
        ("GPU-a", [], "names no GPU"),
        ("MIG-b", [], "names no MIG instance"),
        ("10000", [], "job has no GPU"),
    ],
)
def test_the_variable_is_followed_and_its_mistakes_are_told(value, order, mistake):
    view = view_of(FOUR, {"CUDA_VISIBLE_DEVICES": value})
    assert numbered(view) == order
    assert [mistake in told for told in view.mistakes] == [True] * bool(mistake)


@pytest.mark.parametrize(
    ("driver", "value", "order"),
    [
        ("535.1", "MIG-b2,MIG-b0", ["2/0"]),
        ("570.1", "MIG-b2,MIG-b0,MIG-b1", ["2/0", "1/0"]),
        ("450.1", "MIG-GPU-a1/1/1", ["1/1"]),
        ("535.1", "0", [0]),
    ],
)
def test_mig_instances_are_numbered_as_the_driver_does(driver, value, order):
    assert numbered(view_of(machine(*SPLIT, driver=driver), {"CUDA_VISIBLE_DEVICES": value})) == order


def test_numbers_are_unsure_only_for_mixed_gpus_in_cudas_own_order():
    mixed = machine(card(0, name="T4"), card(1))
    assert "export CUDA_DEVICE_ORDER=PCI_BUS_ID" in view_of(mixed, {}).doubts[0]
    assert not view_of(FOUR, {}).doubts
    assert not view_of(mixed, {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}).doubts
    assert not view_of(mixed, {"CUDA_VISIBLE_DEVICES": "GPU-a1"}).doubts


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=8), st.data())
def test_the_choice_is_the_visible_gpus_freest_first(free, data):
    visible = data.draw(st.lists(st.sampled_from(range(len(free))), min_size=1, unique=True))
    on = machine(*(card(index, free_mib=mib) for index, mib in enumerate(free)))
    ranked = chosen(on, CUDA_VISIBLE_DEVICES=",".join(map(str, visible)))
    assert sorted(ranked) == sorted(visible)
    assert [free[index] for index in ranked] == sorted((free[index] for index in visible), reverse=True)


@pytest.mark.parametrize(
    ("variables", "allowed"),
    [
        ({"SLURM_JOB_GPUS": "1,2", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}, [1, 2]),
        ({"SLURM_JOB_GPUS": "1,2", "SLURM_STEP_GPUS": "2"}, [2]),
        # Under a cgroup, the job's four GPUs are all that NVML shows.
        ({"SLURM_JOB_GPUS": "2,3,6,7", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}, [0, 1, 2, 3]),
        ({"_CONDOR_AssignedGPUs": "GPU-a3, GPU-a1"}, [1, 3]),
        ({"_CONDOR_AssignedGPUs": "CUDA2"}, [2]),
    ],
)
def test_a_schedulers_assignment_is_never_left(variables, allowed):
    assert chosen(FOUR, **variables) == allowed


def test_gpus_with_kernels_come_first_and_ptx_needs_a_driver_that_compiles_it():
    cards = card(0, capability="9.0", free_mib=2000), card(1), card(2, capability="6.1")
    build = Kernels(("sm_80", "compute_80"), Version.parse("12.1"))
    assert chosen(machine(*cards), kernels=build) == [1, 0]
    assert chosen(machine(*cards, cuda="12.0"), kernels=build) == [1]
    assert chosen(machine(*cards)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("on", "wanted", "variables", "told"),
    [
        (FOUR, GpuRequest(5), {}, "requested 5, found 4"),
        (
            FOUR,
            GpuRequest(ids=("1", "2")),
            {"CUDA_VISIBLE_DEVICES": "1"},
            "GPU 2: CUDA_VISIBLE_DEVICES='1' hides",
        ),
        (FOUR, GpuRequest(ids=("1", "GPU-a1")), {}, "given twice"),
        (FOUR, GpuRequest(ids=("7",)), {}, "names no GPUs"),
        (FOUR, GpuRequest(min_free_mib=4096, wait=True), {}, "2.0 GiB in total"),
        (FOUR, GpuRequest(), {"SLURMD_NODENAME": "n1"}, "Slurm did not give it"),
        (machine(card(0)), GpuRequest(), {"_CONDOR_AssignedGPUs": "10000"}, "HTCondor did not give it"),
        (machine(*SPLIT), GpuRequest(2), {}, "MIG instance cannot work together"),
        (machine(card(0, compute_mode="prohibited")), GpuRequest(), {}, "disabled computing"),
    ],
)
def test_what_waiting_cannot_fix_is_refused_with_reasons(on, wanted, variables, told):
    with pytest.raises(BadInput) as refusal:
        chosen(on, wanted, **variables)
    assert told in " ".join([refusal.value.summary, *refusal.value.evidence])


def test_an_exclusive_gpu_is_busy_with_one_process():
    assert not why_busy(card(0, compute_mode="exclusive"), GpuRequest())
    taken = card(0, compute_mode="exclusive", processes=(Process(7, 1, None, None),))
    assert "process 7" in why_busy(taken, GpuRequest())


def test_sizes_need_a_unit():
    assert [parse_size(text) for text in ("20G", "1.5gib", "500 MB")] == [20480, 1536, 500]
    for text in ("20", "", "-1G", "G", "1e9G"):
        with pytest.raises(BadInput) as refusal:
            parse_size(text)
        assert refusal.value.code == "invalid-value"
