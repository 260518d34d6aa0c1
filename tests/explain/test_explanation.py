import shlex
from pathlib import Path

import pytest

from provision.catalog import load_catalog
from provision.core.remedies import next_step
from provision.core.versions import Version
from provision.host.target import Target, parse_driver
from provision.plan.candidates import Request
from provision.recipe.model import Recipe
from tests.support.logs import explain_text, explanation_of

SITE = "/envs/gnn/lib/python3.11/site-packages"
CHECKPOINT = (
    "RuntimeError: Attempting to deserialize object on CUDA device 3 but torch.cuda.device_count() is {}."
)
OLD_LIBRARY = "ImportError: /lib64/libstdc++.so.6: version `CXXABI_1.3.9' not found\n"


def out_of_memory(tried=1, free=0.5, allocated=22, cached=0.5):
    return (
        f"CUDA out of memory. Tried to allocate {tried} GiB. GPU 0 has a total capacity "
        f"of 24 GiB of which {free} GiB is free. Of the allocated memory {allocated} GiB is allocated by "
        f"PyTorch, and {cached} GiB is reserved by PyTorch but unallocated."
    )


def only(log, **environ):
    (finding,) = explain_text(log, environ)
    return finding


def frame(file, function="<module>"):
    return f'  File "{file}", line 1, in {function}\n'


@pytest.mark.parametrize(
    ("lines", "codes"),
    [
        (
            ["ncclSystemError", "exitcode: -9", out_of_memory()],
            ["cuda-oom", "host-oom-killed", "nccl-system-error"],
        ),
        (["No CUDA GPUs are available", "CUDA unknown error"], ["cuda-unknown-error", "no-visible-gpu"]),
        (
            ["bash: /envs/a/lib/libtinfo.so.6: no version information available", out_of_memory()],
            ["cuda-oom", "env-libs-break-system-tools"],
        ),
        (["UserWarning: version `GLIBC_2.29' not found", out_of_memory()], ["cuda-oom", "glibc-too-old"]),
        (["[WARNING] version `GLIBC_2.29' not found", out_of_memory()], ["cuda-oom", "glibc-too-old"]),
        (
            ["A module that was compiled using NumPy 1.x cannot be run", "Killed"],
            ["host-oom-killed", "numpy-abi"],
        ),
        (
            ["UserWarning: CUDA unknown error", "Error: No CUDA GPUs are available"],
            ["cuda-unknown-error", "no-visible-gpu"],
        ),
        (["UserWarning: [Errno 28]", out_of_memory(), "OSError: [Errno 28]"], ["disk-full", "cuda-oom"]),
        (["cudaErrorInsufficientDriver", "cudaErrorStubLibrary"], ["libcuda-stub", "driver-too-old"]),
        # An exact match hides a hint, unless the hint names its cause.
        (["Error: CUDA Toolkit not found", out_of_memory()], ["cuda-oom"]),
        (
            ["No CUDA GPUs are available", "Error: The NVIDIA driver is outdated"],
            ["driver-too-old", "no-visible-gpu"],
        ),
        (["Could not find TensorRT", "No space left on device"], ["disk-full"]),
        (
            [
                frame(f"{SITE}/a.py"),
                frame("/u/.local/lib/python3.11/site-packages/b.py"),
                "_ARRAY_API not found",
            ],
            ["user-site-shadows", "numpy-abi"],
        ),
    ],
)
def test_the_root_cause_comes_first(lines, codes):
    assert [finding.code for finding in explain_text("\n".join(lines), {})] == codes


def test_the_traceback_gives_the_prefix_and_the_failed_imports():
    log = (
        f"Traceback (most recent call last):\n{frame('/envs/old/lib/python3.9/site-packages/other.py')}"
        f"Traceback (most recent call last):\n{frame('<frozen runpy>', '_run_code')}"
        f"{frame(f'{SITE}/app/main.py')}"
        f"{frame(f'{SITE}/scipy/sparse/__init__.py')}{frame(f'{SITE}/scipy/sparse/_base.py')}"
        f"{frame(f'{SITE}/lazy/hooks.py', 'load')}{frame('/envs/gnn/lib/python3.11/sqlite3/__init__.py')}"
    )
    finding = only(log + OLD_LIBRARY)
    assert (finding.facts["prefix"], finding.facts["modules"]) == ("/envs/gnn", "scipy.sparse,sqlite3")
    assert finding.fix.endswith("\nprovision repair -p /envs/gnn --import scipy.sparse,sqlite3")
    assert finding.imports == ("scipy.sparse", "sqlite3")
    assert finding.remedy.steps == (next_step("repair", prefix="/envs/gnn", import_="scipy.sparse,sqlite3"),)


def test_the_environment_of_an_error_counts_before_that_of_a_warning():
    warning = "/envs/b/lib/python3.11/site-packages/c.py:1: An issue occurred while importing 'pyg-lib'. "
    warning += "Disabling its usage\n"
    error = f"Traceback (most recent call last):\n{frame(f'{SITE}/a.py')}{out_of_memory()}"
    assert explanation_of(warning, {}).prefix == Path("/envs/b")
    assert explanation_of(warning + error, {}).prefix == Path("/envs/gnn")
    assert explanation_of(out_of_memory(), {}).prefix is None


def test_a_notebooks_traceback_gives_them_too():
    log = "File ~/envs/a/lib/python3.11/site-packages/pandas/__init__.py:22\n---> 22 import x\n" + OLD_LIBRARY
    assert (
        only(log, HOME="/home/ana").facts.items()
        >= {"prefix": "/home/ana/envs/a", "modules": "pandas"}.items()
    )


def test_the_systems_python_is_no_environment():
    assert "prefix" not in only(frame("/usr/lib/python3.11/sqlite3/__init__.py") + OLD_LIBRARY).facts


@pytest.mark.parametrize(
    "prefix", ["/my envs/a", "/envs/$HOME;id", "/envs/{modules}[[x]]", "/envs/it's (new)", "/a --yes"]
)
def test_text_from_the_log_is_one_word_of_a_command(prefix):
    finding = only(frame(f"{prefix}/lib/python3.11/site-packages/a.py") + OLD_LIBRARY)
    assert finding.fix.splitlines()[-1].startswith(shlex.join(["provision", "repair", "-p", prefix]))
    assert finding.remedy.steps[-1].options.items() <= {"prefix": prefix, "import_": "a"}.items()


def test_text_from_the_log_is_quoted_in_another_programs_command():
    finding = only("No such file or directory: '/usr/cuda:/opt/my $cuda;id/bin/nvcc'")
    assert finding.remedy.steps == ("export CUDA_HOME='/opt/my $cuda;id'", next_step("doctor"))


def test_passwords_are_not_repeated():
    finding = only("https://ana:secret@example.org/x.whl: No space left on device")
    assert "secret" not in str(finding)


@pytest.mark.parametrize(
    "log",
    [
        "OSError: https://example.org/x.whl?token=SECRET failed: No space left on device",
        "OSError: No space left on device: '/cache/x.whl?a=1&sig=SECRET'",
        "Error: No such file or directory: '/usr/cuda:/opt/cuda?token=SECRET/bin/nvcc'",
        frame("/envs/a?token=SECRET/lib/python3.11/site-packages/a.py") + OLD_LIBRARY,
        # Long lines are shortened in the middle of the URL.
        f"OSError: No space left on device{' x' * 108} https://ana:SECRET{'0' * 40}@example.org/x.whl",
        f"OSError: https://example.org/x.whl?token={'SECRET' * 40}:[Errno 28]",
    ],
    ids=range(6),
)
def test_no_part_of_the_answer_repeats_a_token(log):
    explanation = explanation_of(log, {})
    assert explanation.recognised
    assert explanation.last_error
    assert "SECRET" not in repr(explanation)


@pytest.mark.parametrize(("visible", "count", "place"), [("3", 1, "cuda:0"), ("1,3", 2, "cuda:1")])
def test_a_checkpoint_is_mapped_to_the_same_physical_gpu(visible, count, place):
    finding = only(CHECKPOINT.format(count), CUDA_VISIBLE_DEVICES=visible)
    assert f"{place} is physical GPU 3" in finding.evidence[1]
    assert f'map_location="{place}"' in finding.fix
    assert "another setting" not in str(finding.evidence)


def test_a_shell_that_disagrees_with_the_log_is_pointed_out():
    assert "another setting" in str(only(CHECKPOINT.format(1), CUDA_VISIBLE_DEVICES="0,1").evidence)


@pytest.mark.parametrize(
    ("logged", "environ", "physical"),
    [
        ("", {}, "0"),
        ("", {"CUDA_VISIBLE_DEVICES": "3"}, "3"),
        ("LOCAL_RANK: 0 - CUDA_VISIBLE_DEVICES: [5,6]\n", {"CUDA_VISIBLE_DEVICES": "3"}, "5"),
    ],
)
def test_out_of_memory_names_the_physical_gpu(logged, environ, physical):
    evidence = " ".join(only(logged + out_of_memory(), **environ).evidence)
    assert f"GPU 0 is physical GPU {physical}" in evidence
    assert "map_location" in evidence


@pytest.mark.parametrize(
    ("log", "advice"),
    [
        (out_of_memory(), "Lower the batch size"),
        (out_of_memory(tried=80), "larger than the whole GPU"),
        (out_of_memory(allocated=2), "choose a free GPU"),
        (out_of_memory(allocated=14, cached=8), "expandable_segments"),
        (frame(f"{SITE}/torch/serialization.py", "load") + out_of_memory(), "inside torch.load"),
    ],
)
def test_the_advice_follows_from_who_holds_the_memory(log, advice):
    fix = only(log).fix
    assert advice in fix
    assert ("expandable_segments" in fix) == (advice == "expandable_segments")


@pytest.mark.parametrize(("found", "driver"), [(11040, "470.42.01"), (12020, "535.54.03"), (12080, "570.26")])
def test_the_stack_offered_for_an_old_driver_runs_on_it(found, driver):
    command = only(f"The NVIDIA driver on your system is too old (found version {found})").fix.splitlines()[
        -1
    ]
    recipe = Recipe(
        cuda=Version.parse(command.removeprefix("provision create --cuda ")),
        target=Target(driver=parse_driver(driver)),
    )
    assert Request(recipe, load_catalog()).fitting_builds()


def test_the_command_that_reloads_the_driver_is_valid_shell():
    assert "`rmmod nvidia_uvm && modprobe nvidia_uvm`" in only("CUDA unknown error").fix


def test_no_stack_is_offered_where_none_exists():
    fix = only("GeForce GT 710 with CUDA capability sm_30 is not compatible").fix
    assert "No build" in fix
    assert "provision create" not in fix
