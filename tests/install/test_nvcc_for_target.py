import pytest

from provision.install.nvcc_for_target import for_target


def gencodes(*names):
    return [f"-gencode=arch=compute_{name},code=sm_{name}" for name in names]


@pytest.mark.parametrize(
    ("own", "target", "compiled"),
    [
        ("53 62 70 72 80 87 90", "9.0", "90"),
        ("53 62 70 72 80 87 90", "8.0 8.6 8.9", "80"),
        ("37 50 60 75", "9.0", "90"),
        ("60 70 80", "7.5", "75"),
        ("60 70 80", "7.0 12.0", "70 120"),
        ("80 90", "7.5 8.6", "80"),
        ("80 90a", "9.0", "90a"),
        ("90 100f", "10.3", "100f"),
        ("90 100a", "10.3", "103"),
    ],
)
def test_a_build_compiles_for_the_target_alone(own, target, compiled):
    given = ["-c", "a.cu", *gencodes(*own.split()), "--threads", "4"]
    assert for_target(given, target.split()) == ["-c", "a.cu", *gencodes(*compiled.split())]


@pytest.mark.parametrize("flags", [gencodes("90a"), gencodes("120"), ["-arch=native"], ["-O3"]])
def test_kernels_for_other_gpus_are_not_forced_onto_the_target(flags):
    assert for_target(flags, ["10.0"]) == flags


@pytest.mark.parametrize(
    "flags",
    [
        "-gencode arch=compute_61,code=sm_61",
        "--generate-code=arch=compute_61,code=[sm_61,compute_61]",
        "-gencode=arch=compute_90,code=compute_90",
        "-arch sm_61",
        "--gpu-architecture=compute_61 --gpu-code=sm_61",
    ],
)
def test_each_spelling_of_an_architecture_is_read(flags):
    ptx = "-gencode=arch=compute_90,code=compute_90"
    assert for_target(flags.split(), ["9.0+PTX"]) == [*gencodes(90), ptx]
