"""Repairs that change no package: what Python loads first, and what activation sets."""

import json
import subprocess

import pytest

from provision import api
from provision.core.errors import BadInput
from provision.core.progress import Progress
from provision.environment.journal import Journal
from provision.host.toolkits import read_toolkit
from provision.render.activation import hook_script
from provision.render.templates import Templates
from provision.repair.activation import CorrectActivation, Corrections
from tests.support import causes, natives
from tests.support.scenes import NEW_VERSIONS, OLD_VERSIONS, faults, tree
from tests.support.toolkits import make_toolkit


@pytest.mark.parametrize("cause", [causes.library_path, causes.import_order, causes.preloaded])
def test_repairs_once_and_undoes_byte_for_byte(scene, cause):
    modules, variables = cause(scene)
    own_script = scene.activation_script("export MINE=1\n")
    before, outside = tree(scene.prefix), tree(scene.outside)
    assert scene.repair_in_process(**variables) == 0
    assert scene.imports(modules, activated=True, **variables) == ""
    assert bool(scene.imports(modules, **variables)) == ("LD_PRELOAD" in variables)
    assert (own_script.read_text(), tree(scene.outside)) == ("export MINE=1\n", outside)
    repaired = tree(scene.prefix)
    assert (scene.repair_in_process(**variables), tree(scene.prefix)) == (0, repaired)
    # As any later use would, this leaves bytecode behind.
    subprocess.run([scene.python, "-c", "pass"], env={}, check=True)
    scene.undo()
    assert tree(scene.prefix) == before


def test_a_cause_behind_another_is_repaired_in_the_same_run(scene):
    modules, variables = causes.import_order(scene)
    variables["LD_PRELOAD"] = str(scene.libstdcxx(scene.outside / "old", OLD_VERSIONS)[0])
    assert scene.repair_in_process(**variables) == 0
    assert scene.imports(modules, activated=True, **variables) == ""


def test_a_fault_that_activation_hides_is_repaired_when_named(scene):
    modules, _ = causes.import_order(scene)
    good = scene.libstdcxx(scene.outside / "good", NEW_VERSIONS)[0].parent
    scene.activation_script(f"export LD_LIBRARY_PATH={good}")
    assert (faults(scene.findings()), bool(scene.imports(modules))) == ([], True)
    assert (scene.repair_in_process(*modules.split(",")), scene.imports(modules)) == (0, "")


@pytest.mark.parametrize("what", ["remains", "breaks another"])
def test_rolls_back_and_says_so(scene, what):
    causes.import_order(scene)
    natives.extension(scene.site / "other/core.so")
    picky = "import sys\nif '_provision_preload' in sys.modules: __import__('os').abort()"
    scene.write(
        scene.site / "other/__init__.py", "raise OSError('no licence')" if what == "remains" else picky
    )
    before = tree(scene.prefix)
    said = scene.repair("--yes", *(["--import", "needy,other"] if what == "remains" else []), expect=1).out
    assert "Rolled back" in said
    assert (
        "still fails: OSError: no licence" if what == "remains" else "now fails: crashed with SIGABRT"
    ) in said
    assert tree(scene.prefix) == before


def test_a_shadowed_cuda_library_with_no_activation(scene):
    base = scene.nvidia_wheel("nvjitlink", "libnvJitLink.so.12", defines=["__nvJitLinkComplete_12_4"])
    own = scene.nvidia_wheel(
        "cusparse",
        "libcusparse.so.12",
        needs=[base],
        calls=["__nvJitLinkComplete_12_4"],
        runpath="$ORIGIN/../../nvjitlink/lib",
    )
    scene.torch(needs=[own], rpath="$ORIGIN/../../nvidia/cusparse/lib")
    variables = {"LD_LIBRARY_PATH": str(natives.library(scene.outside / base.name).parent)}
    assert "undefined symbol: __nvJitLink" in scene.imports("torch", **variables)
    assert (scene.repair_in_process(**variables), scene.imports("torch", **variables)) == (0, "")
    assert scene.imports("sys; assert 'nvJitLink' not in open('/proc/self/maps').read()") == ""


def test_activation_comes_to_point_at_a_matching_toolkit(scene):
    scene.torch()
    wrong, right = make_toolkit(scene.outside / "a", "12.4"), make_toolkit(scene.outside / "it's b", "11.7")
    (right / "bin/python3").touch()
    scene.toolkits = (read_toolkit(wrong), read_toolkit(right))
    scene.activation_script(f"export CUDA_HOME={wrong} PATH={wrong}/bin:$PATH\n")
    assert scene.repair_in_process() == 0
    said = scene.user.run(
        "sh", "-c", 'echo "$CUDA_HOME"; nvcc --version; command -v python3', **scene.activated()
    ).out
    assert said.startswith(f"{right}\nCuda compilation tools, release 11.7")
    assert f"{right}/bin" not in said


def test_the_whole_of_lib_leaves_the_path_and_cuda_stays(scene):
    causes.import_order(scene)
    natives.library(scene.lib / "libcudart.so.11.0")
    natives.library(scene.lib / "libcrypto.so.3", versions={"OPENSSL_1": "a"})
    crypto = natives.library(scene.outside / "libcrypto.so.3", versions={"OPENSSL_3": "b"})
    natives.compile_c(
        scene.outside / "ssh",
        "void b(void); int main() { b(); return 0; }",
        crypto,
        *natives.search_flags(runpath="$ORIGIN"),
    )
    scene.activation_script("export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$CONDA_PREFIX/lib/\n")
    path = {"PATH": f"{scene.outside}:/usr/bin:/bin"}
    assert scene.user.run("ssh", **scene.activated(**path)).code != 0
    assert scene.repair_in_process(**path) == 0
    assert scene.user.run("ssh", **scene.activated(**path)).code == 0
    assert scene.imports("wheel_ext, needy, ctypes; ctypes.CDLL('libcudart.so.11.0')", activated=True) == ""


@pytest.mark.parametrize("program", ["bash", "dash", "zsh", "fish", "tcsh"])
def test_every_shell_drops_entries_and_puts_them_back(scene, program):
    natives.require(program)
    odd, shell = "/opt/it's $a (b)", {"fish": "fish", "tcsh": "csh"}.get(program, "sh")
    drops = {"LD_PRELOAD": ["libdl.so.2"], "LD_LIBRARY_PATH": [odd, str(scene.lib)]}
    CorrectActivation(scene.prefix, Corrections(drops, no_user_site=True)).apply(
        Journal.begin(scene.prefix), Progress()
    )
    for action in ("activate", "deactivate"):
        scene.write(scene.user.folder / action, hook_script(Templates(), action, shell, scene.prefix))
    scripts = scene.prefix / "etc/conda/activate.d"
    source = "." if shell == "sh" else "source"
    steps = [
        "env > 0",
        f"{source} ./activate",
        f"{source} {scripts}/zz-provision-repair.{shell}",
        "env > 1",
        f"{source} ./deactivate",
        "env > 2",
    ]
    before = {"LD_PRELOAD": "libm.so.6 libdl.so.2", "LD_LIBRARY_PATH": f"/a:{odd}:{scene.lib}:/b"}
    ran = scene.user.run(
        program, scene.write(scene.user.folder / "script", "\n".join([*steps, ""])), **before
    )
    assert (ran.code, ran.err) == (0, "")
    first, active, last = (
        dict(line.partition("=")[::2] for line in (scene.user.folder / n).read_text().splitlines())
        for n in "012"
    )
    assert [active[name] for name in (*before, "PYTHONNOUSERSITE")] == ["libm.so.6", "/a:/b", "1"]
    assert last == first | {"LD_LIBRARY_PATH": f"/a:{odd}:/b"}


def test_undo_keeps_later_work_unless_forced(scene):
    causes.import_order(scene)
    before = tree(scene.prefix)
    scene.repair_in_process()
    edited = scene.write(scene.site / "_provision_preload.py", "# mine\n")
    with pytest.raises(BadInput) as refused:
        scene.undo()
    assert refused.value.code == "changed-since-repair"
    assert edited.read_text() == "# mine\n"
    scene.undo(force=True)
    assert tree(scene.prefix) == before


def test_what_needs_root_or_code_gets_instructions(scene):
    scene.torch()
    scene.torch_extension("mine", "1.0", calls=["_ZN2at5newerEv"])
    before = tree(scene.prefix)
    assert "--no-build-isolation --no-binary mine mine" in scene.repair("--yes", expect=1).out
    assert tree(scene.prefix) == before


def test_a_failure_with_no_known_cause_is_not_called_healthy(scene):
    scene.write(scene.site / "plain.py", "1 / 0")
    assert "ZeroDivisionError" in scene.repair("--yes", "--import", "plain", expect=1).out


def test_the_workflow_reports_in_values_and_prints_nothing(scene, capsys, monkeypatch):
    _, variables = causes.preloaded(scene)
    monkeypatch.setenv("LD_PRELOAD", variables["LD_PRELOAD"])
    before, seen = tree(scene.prefix), []
    planned = api.repair(prefix=scene.prefix, dry_run=True, preview=seen.append)
    declined = api.repair(prefix=scene.prefix, confirm=lambda proposal: False)
    assert [(one.status, one.exit_code) for one in (planned, declined)] == [("planned", 1), ("declined", 1)]
    assert (faults(seen[0].findings), seen[0].changes) == (["libstdcxx-preload"], planned.changes)
    assert (planned.left_for_user, tree(scene.prefix)) == ((), before)
    done = api.repair(prefix=scene.prefix)
    assert (done.status, done.exit_code, done.needs_reactivation) == ("repaired", 0, True)
    assert list(done.as_json()) == ["prefix", "status", "changes", "findings", "verified", "failures"]
    undone = scene.undo()
    assert undone.as_json() == {"prefix": str(scene.prefix), "status": "undone", "changes": [*done.changes]}
    assert (undone.earlier_repair_remains, scene.undo().status) == (False, "unchanged")
    assert capsys.readouterr() == ("", "")


def test_the_command_asks_and_reads_a_log(scene):
    modules, _ = causes.import_order(scene)
    before = tree(scene.prefix)
    planned = scene.repair("--dry-run", "--json", expect=1).json
    assert (planned["status"], len(planned["changes"])) == ("planned", 1)
    assert "--yes" in scene.repair(expect=1).out
    assert "not a module" in scene.repair("--import", "os;x", expect=2).err
    assert tree(scene.prefix) == before
    script = scene.write(scene.user.folder / "train.py", "import wheel_ext\nimport needy\n")
    log = scene.write(scene.user.folder / "train.log", scene.user.run(scene.python, script).err)
    answer = json.loads(scene.repair("--log", log, "--json", stdin="y\n").out)
    assert (answer["status"], scene.imports(modules)) == ("repaired", "")
    assert answer["verified"][0].startswith("`import needy` works")
