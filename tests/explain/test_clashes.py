"""What explain reads from a traceback: the two packages, the direction, and what is no environment fault."""

import io

import pytest

from provision.catalog.api_changes import api_changes, package_apis
from provision.environment.state import State, write_state
from provision.explain import explain_log
from provision.explain.examined import Examined
from provision.explain.failure import last_failure
from tests.support.logs import explain_text, explanation_of

SITE = "/data/ana/env/lib/python3.11/site-packages"


def traceback(error, *frames, own="import thing", site=SITE):
    """Each frame is a path below site-packages, and a function unless it is a module's own code."""
    lines = [
        "Traceback (most recent call last):",
        '  File "/data/ana/run.py", line 3, in <module>',
        f"    {own}",
    ]
    for frame in frames:
        path, _, function = frame.partition(" ")
        lines += [f'  File "{site}/{path}", line 9, in {function or "<module>"}', "    pass"]
    return "\n".join([*lines, error, ""])


def sides(log):
    facts = explain_text(log, {})[0].facts
    return tuple(facts.get(key) for key in ("caller", "provider", "direction", "limit"))


def install(prefix, **versions):
    site = prefix / "lib/python3.11/site-packages"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/python").touch()
    (prefix / "pyvenv.cfg").write_text("version = 3.11.7\n")
    for name, stated in versions.items():
        version, *requires = stated.split()
        (folder := site / f"{name}-{version}.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text("".join(f"Requires-Dist: {spec}\n" for spec in requires))
    return site


GONE = "ImportError: cannot import name 'cached_download' from 'huggingface_hub'"
HUB = ("diffusers", "huggingface-hub", "too-new", "huggingface-hub<0.26")


@pytest.mark.parametrize(
    ("error", "frames", "expected"),
    [
        (GONE, ["diffusers/utils/hub.py"], HUB),
        (
            "AttributeError: module 'numpy' has no attribute 'float'.",
            ["tracker/kalman.py predict", "numpy/__init__.py __getattr__"],
            ("tracker", "numpy", "too-new", "numpy<1.24"),
        ),
        (
            "AttributeError: module 'torch' has no attribute 'float8_e4m3fn'",
            ["segkit/quant.py"],
            ("segkit", "torch", "too-old", "torch>=2.1"),
        ),
        (
            "AttributeError: 'FreeTypeFont' object has no attribute 'getsize'",
            ["segkit/plots.py label"],
            ("segkit", "pillow", "too-new", "pillow<10.0"),
        ),
        (
            "TypeError: Descriptors cannot be created directly.",
            ["segkit/model_pb2.py", "google/protobuf/descriptor.py __new__"],
            ("segkit", "protobuf", "too-new", "protobuf<4.21"),
        ),
        (
            "ImportError: cannot import name 'a' from 'yaml'",
            ["segkit/io.py"],
            ("segkit", "pyyaml", "too-new", None),
        ),
        ("ModuleNotFoundError: No module named 'rich.a'", ["peft/io.py"], ("peft", "rich", "too-old", None)),
        (
            "TypeError: Accelerator.__init__() got an unexpected keyword argument 'a'",
            ["transformers/trainer.py build"],
            ("transformers", "accelerate", "too-old", None),
        ),
        (
            "ValueError: that name is taken",
            ["segkit/models.py", "registry/core.py register"],
            ("segkit", "registry", "too-new", None),
        ),
        (
            "TypeError: unsupported operand type(s) for |: 'dict' and 'dict'",
            ["segkit/io.py"],
            None,
        ),
        (
            "ImportError: cannot import name 'Mapping' from 'collections'",
            ["segkit/io.py"],
            ("segkit", "python", "too-new", "python<3.10"),
        ),
    ],
)
def test_both_sides_and_the_direction_are_named(error, frames, expected):
    log = traceback(error, *frames)
    # The frames show Python 3.11, which rules out what only older ones lack.
    assert (sides(log) if explain_text(log, {}) else None) == expected


@pytest.mark.parametrize(
    "log",
    [
        traceback(
            "AttributeError: module 'numpy' has no attribute 'arrray'", "numpy/__init__.py __getattr__"
        ),
        traceback("ImportError: cannot import name 'AutoModle' from 'transformers'"),
        traceback("ImportError: cannot import name 'load' from 'utils' (/data/ana/utils.py)"),
        traceback("ModuleNotFoundError: No module named 'models'"),
        traceback("ModuleNotFoundError: No module named 'models.unet'"),
        traceback("TypeError: TrainingArguments.__init__() got an unexpected keyword argument 'epocs'"),
        traceback("AttributeError: 'Net' object has no attribute 'fc'", "torch/nn/module.py __getattr__"),
        traceback("AttributeError: 'NoneType' object has no attribute 'shape'", "transformers/a.py forward"),
        traceback(
            "TypeError: Net.forward() got an unexpected keyword argument 'a'", "torch/module.py __call__"
        ),
        traceback("ValueError: batch_size needs to be >= 1.0", "segkit/data.py load"),
    ],
)
def test_an_error_in_the_users_own_code_is_no_environment_fault(log):
    found = explanation_of(log, {})
    assert not found.recognised
    assert found.last_error == log.splitlines()[-1]
    assert "doctor" not in str(found.next)


@pytest.mark.parametrize(
    "log",
    [
        f"Cell In[2], line 1\n----> 1 import diffusers\n"
        f"File {SITE}/diffusers/hub.py:28\n---> 28 from x import y\n{GONE}",
        f"{SITE}/diffusers/hub.py in <module>\n---> 28 from x import y\n\n{GONE}",
        f"│ {SITE}/diff │\n│ users/hub.py:28 in <module> │\n│ ❱ 28 from x import y │\n╰───╯\n{GONE}",
        f'  File "C:\\Users\\ana\\env\\Lib\\site-packages\\diffusers\\hub.py", line 2, in <module>\n{GONE}',
        traceback(GONE, "diffusers/hub.py")
        + "\nThe above exception was the direct cause of the following exception:\n\n"
        + traceback(
            "RuntimeError: Failed to import diffusers.a because of the following error:", "lazy/a.py get"
        ),
        "".join(f"[rank1]: {line}\n" for line in traceback(GONE, "diffusers/hub.py").splitlines())
        + traceback(
            "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:", "torch/run.py main"
        ),
    ],
)
def test_notebooks_boxes_windows_and_wrappers_read_alike(log):
    assert sides(log) == HUB


def test_the_error_that_ended_the_run_comes_before_one_that_it_survived():
    survived = "OSError: libcudart.so.11.0: cannot open shared object file\nloading the rest\n"
    ended = [traceback(GONE, "diffusers/hub.py"), traceback("OSError: [Errno 28] No space left on device")]
    assert [[one.code for one in explain_text(survived + log, {})] for log in ended] == [
        ["package-clash", "cuda-lib-missing"],
        ["disk-full", "cuda-lib-missing"],
    ]


def test_an_unknown_error_is_given_whole_with_its_package_and_a_step():
    found = explanation_of(traceback("RuntimeError: the table is\nempty today", "segkit/__init__.py"), {})
    assert (found.last_error, found.raised_by) == ("RuntimeError: the table is empty today", "segkit")
    assert str(found.next).endswith("provision repair -p /data/ana/env --import segkit")


def test_the_environment_gives_versions_and_a_pin(tmp_path):
    site = install(tmp_path, segkit="1.2 accelerate>=0.30", accelerate="0.21.0")
    log = traceback("ImportError: cannot import name 'a' from 'accelerate'", "segkit/io.py", site=site)
    (finding,) = explain_text(log, {})
    assert finding.summary == "accelerate 0.21.0 is too old for segkit 1.2."
    assert "python -m pip install 'accelerate>=0.30'" in finding.fix


def test_a_known_removal_is_not_blamed_where_the_installed_version_is_from_before_it(tmp_path):
    site = install(tmp_path, diffusers="0.27.2", huggingface_hub="0.20.0")
    assert "limit" not in explain_text(traceback(GONE, "diffusers/hub.py", site=site), {})[0].facts


@pytest.mark.parametrize(
    ("log", "step"),
    [
        (traceback(GONE, "diffusers/hub.py"), "--pip 'huggingface-hub<0.26'"),
        ("error: command 'gcc' failed: No such file or directory", "--add c-compiler --add cxx-compiler"),
        ("#error -- unsupported GNU version! gcc versions later than 11", "--add gxx_linux-64=11"),
    ],
)
def test_in_our_own_environment_the_advice_goes_through_the_recipe(tmp_path, log, step):
    install(tmp_path)
    write_state(State(project="/data/ana", prefix=str(tmp_path)))
    (finding,) = explain_log(io.BytesIO(log.encode()), {}, lambda _: Examined(tmp_path)).findings
    assert f"provision create --dir /data/ana {step}" in finding.fix
    assert "conda install" not in finding.fix
    assert "pip install" not in finding.fix


def test_the_library_path_is_blamed_only_with_evidence():
    def is_blamed(log, **environ):
        return "unset LD_LIBRARY_PATH" in explain_text(log, environ)[0].fix

    log = "ImportError: libtorch_cuda.so: undefined symbol: ncclCommRegister"
    assert not is_blamed(log, LD_LIBRARY_PATH="/apps/gcc/lib64")
    assert is_blamed(log, LD_LIBRARY_PATH="/apps/cuda-11.2/lib64")
    assert is_blamed("OSError: /apps/cudnn-8.2/lib/libcudnn_ops.so.8: undefined symbol: cudnnFrob")


def test_the_fix_uses_the_gpu_that_the_log_names():
    log = "GPU 0: NVIDIA GeForce RTX 4090\nAssertionError: Torch not compiled with CUDA enabled"
    assert explain_text(log, {})[0].fix.endswith("provision create --gpu 8.9")


def test_the_statement_to_reproduce_is_only_ever_an_import():
    assert last_failure(traceback(GONE, "a/b.py", own="from a import c, d")).statement == "from a import c, d"
    assert last_failure(traceback(GONE, "a/b.py", own="import a; erase()")).statement == "import a.b"
    assert last_failure(traceback("KeyError: 1", own="erase()")).statement is None


def test_each_change_is_listed_once_and_each_edit_belongs_to_one():
    listed = [(change.package, change.entry) for change in api_changes()]
    assert len(listed) == len(set(listed))
    assert {(name, entry) for name, api in package_apis().items() for entry in api.edits} <= set(listed)


def test_a_package_that_lacks_a_part_of_itself_is_reinstalled():
    (finding,) = explain_text(traceback("ImportError: cannot import name 'a' from 'peft.b'", "peft/c.py"), {})
    assert finding.code == "package-files-mixed"
    assert "--force-reinstall --no-deps peft" in finding.fix
