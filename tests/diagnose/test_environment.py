import os
import subprocess

import pytest

from tests.support import causes, natives
from tests.support.projects import STACK, create
from tests.support.scenes import faults, tree
from tests.support.world import PYTHON


def test_a_file_for_a_newer_glibc(scene):
    libc = natives.library(scene.outside / "libc.so.6", versions={"GLIBC_2.27": "newer"})
    natives.extension(scene.site / "built_elsewhere.so", needs=[libc], calls=["newer"])

    def evidence(glibc):
        return " ".join(
            line for f in scene.findings(glibc=glibc) if f.code == "glibc-too-old" for line in f.evidence
        )

    assert "built_elsewhere.so needs GLIBC_2.27" in evidence("2.17")
    assert "built_elsewhere" not in evidence("2.27")


def test_an_executable_stack_matters_from_glibc_2_41(scene):
    natives.extension(scene.site / "old.so", flags=["-z", "execstack"])
    assert "exec-stack" not in faults(scene.findings(glibc="2.40"))
    assert scene.only_fault("exec-stack", glibc="2.41").facts["modules"] == "old"
    assert faults(scene.findings(glibc="2.42", GLIBC_TUNABLES="glibc.rtld.execstack=2")) == []


def test_the_user_site_hides_the_environment(scene):
    (scene.prefix / "pyvenv.cfg").unlink()
    scene.distribution("numpy", "1.26.4")
    scene.distribution("numpy", "2.2.0", site=scene.user.home / f".local/lib/python{PYTHON}/site-packages")
    assert scene.only_fault("user-site-shadows").evidence == ("numpy 2.2.0 is imported instead of 1.26.4.",)
    scene.write("conda-meta/state", '{"env_vars": {"PYTHONNOUSERSITE": "1"}}')
    assert faults(scene.findings()) == []


def test_pip_over_a_conda_package(scene):
    core = natives.extension(scene.site / "scipy/core.so")
    scene.record("scipy", "1.11.0", scene.distribution("scipy", "1.11.0", [core], installer="conda"))
    scene.record("pip", "24.0", scene.distribution("pip", "24.0", installer="conda"))
    scene.distribution("pip", "25.0")
    assert faults(scene.findings()) == []
    scene.distribution("scipy", "1.14.0", [natives.extension(core, defines=["newer"])])
    assert (
        "scipy 1.11.0, and pip installed scipy 1.14.0" in scene.only_fault("conda-pip-duplicate").evidence[0]
    )


def test_a_library_that_changed_and_kept_its_size(scene):
    path = natives.library(scene.lib / "libz.so.1", defines=["aaaa"])
    scene.record("libzlib", "1.3", [path])
    assert faults(scene.findings()) == []
    path.write_bytes(path.read_bytes().replace(b"aaaa", b"bbbb"))
    assert "SHA-256" in scene.only_fault("library-modified").evidence[0]


@pytest.mark.parametrize(
    ("line", "harm"),
    [
        ("export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/opt/x", "an empty entry"),
        ("export PATH=/opt/x", "throws away"),
        ("export CUDA_VISIBLE_DEVICES=3", "scheduler"),
        ("set -eu", "set -e"),
        ("[ -d /nowhere ] || exit 1", "exit"),
        ("export LD_LIBRARY_PATH=/opt/x${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}", None),
        ("set -e; export PATH=$(some-program):$PATH; set +e", None),
    ],
)
def test_an_activation_script_that_does_harm(scene, line, harm):
    scene.activation_script(line)
    if harm:
        assert harm in scene.only_fault("activation-script-harmful").evidence[0]
    else:
        assert faults(scene.findings()) == []


def test_the_whole_of_lib_on_the_path_breaks_ssh(scene):
    crypto = natives.library(
        scene.outside / "libcrypto.so.3", versions={"OPENSSL_3.0.0": "a", "OPENSSL_3.2.0": "b"}
    )
    ssh = natives.compile_c(
        scene.outside / "ssh",
        "void b(void); int main() { b(); }",
        crypto,
        *natives.search_flags(runpath="$ORIGIN"),
    )
    natives.library(scene.lib / crypto.name, versions={"OPENSSL_3.0.0": "a"})
    assert subprocess.run([ssh], env={"LD_LIBRARY_PATH": str(scene.lib)}, capture_output=True).returncode
    scene.activation_script('export LD_LIBRARY_PATH="$CONDA_PREFIX/lib/"')
    findings = scene.findings(PATH=str(scene.outside))
    assert (
        "ssh cannot start" in next(f for f in findings if f.code == "env-libs-break-system-tools").evidence[1]
    )


def test_bad_files_are_reported_and_the_rest_is_still_checked(scene):
    causes.too_old(scene)
    (scene.site / "cut.abi3.so").write_bytes((scene.site / "needy.so").read_bytes()[:900])
    (scene.site / "loop.so").symlink_to("loop.so")
    (scene.site / "circle").symlink_to(".")
    os.mkfifo(scene.site / "pipe.so")
    os.mkfifo(scene.site / "pipe.pth")
    scene.write(scene.site / "pkg/libc.so", "GROUP ( libc.so.6 )")
    scene.write("conda-meta/broken-1-0.json", '{"files": 3, "paths_data": {"paths": [1]')
    scene.write("conda-meta/odd-1-0.json", '{"files": 3, "paths_data": {"paths": [1, {"_path": 2}]}}')
    findings = scene.findings()
    assert faults(findings) == ["libstdcxx-env-too-old", "unreadable-file"]
    assert [os.path.basename(line.partition(":")[0]) for line in findings[1].evidence] == [
        "cut.abi3.so",
        "loop.so",
        "pipe.so",
    ]


def test_a_python_that_is_gone(scene):
    scene.python.unlink()
    scene.python.symlink_to("/opt/unloaded-module/bin/python")
    assert "/opt/unloaded-module" in scene.only_fault("python-broken").evidence[0]


def test_an_editable_install_is_examined(scene):
    causes.absent(scene)
    scene.write(scene.outside / "project/mine/__init__.py")
    (scene.site / "needy.so").rename(scene.outside / "project/mine/needy.so")
    scene.write(scene.site / "easy-install.pth", f"{scene.outside}/project\n")
    assert scene.only_fault("libstdcxx-missing").facts["modules"] == "mine.needy"


def test_the_command_runs_nothing_of_an_active_environment_and_writes_nothing(scene):
    scene.torch()
    trap = f"#!/bin/sh\n# release 12.4, V12.4.99\ntouch {scene.prefix}/ran\n"
    scene.python.unlink()
    for name in ("python", "nvcc", "g++"):
        scene.write(f"bin/{name}", trap).chmod(0o755)
    scene.activation_script(f"{trap}export A=$(touch {scene.prefix}/ran)")
    before = tree(scene.prefix)
    active = {
        "CONDA_PREFIX": str(scene.prefix),
        "CUDA_HOME": str(scene.prefix),
        "PATH": f"{scene.prefix}/bin:/bin",
    }
    answer = scene.user.provision("doctor", "--json", "--gpu", "H100", expect=1, **active).json
    assert [one["code"] for one in answer["findings"]] == ["gpu-arch-not-in-build", "nvcc-torch-mismatch"]
    assert tree(scene.prefix) == before


def test_a_name_stays_text_in_the_output_and_in_the_command(scene):
    causes.absent(scene)
    odd = scene.prefix.rename(scene.prefix.with_name("[red]it's $(x)\n\x1b[2J"))
    printed = scene.user.provision("doctor", "-p", odd, expect=1).out
    assert "\x1b" not in printed
    assert "[red]it's" in printed
    line = next(line for line in printed.splitlines() if line.startswith("  provision repair"))
    assert scene.user.run("bash", "-c", f'provision() {{ printf %s "$3"; }}; {line}').out == str(odd)


@pytest.mark.parametrize(
    ("nvml_error", "code", "severity"),
    [("18", "driver-library-mismatch", "error"), ("9", "no-driver", "info")],
)
def test_a_driver_that_does_not_start(scene, gpu_machine, nvml_error, code, severity):
    scene.torch()
    machine = gpu_machine("535.104.05", "12.2", ("NVIDIA A100", "8.0")) | {"FAKE_NVML_INIT_RC": nvml_error}
    ran = scene.user.provision("doctor", "-p", scene.prefix, "--json", expect=severity == "error", **machine)
    assert (code, severity) in [(one["code"], one["severity"]) for one in ran.json["findings"]]


def test_exit_codes(scene, gpu_machine):
    scene.torch()
    machine = gpu_machine("535.104.05", "12.2", ("NVIDIA A100", "8.0"))
    ran = scene.user.provision("doctor", "-p", scene.prefix, CUDA_HOME="/gone", **machine)
    assert ran.out.splitlines()[-1] == f"1 warning in {scene.prefix}."
    assert "no environment" in scene.user.provision("doctor", "-p", scene.outside, expect=2).err


def test_a_numpy_without_metadata_on_the_python_path_is_found(user, world):
    create(user, *STACK)
    (user.folder / "numpy").mkdir()
    (user.folder / "numpy/__init__.py").write_text("raise ImportError")
    findings = user.provision("doctor", "--json", expect=1, PYTHONPATH=str(user.folder)).json["findings"]
    assert "pythonpath-shadows" in [finding["code"] for finding in findings]
