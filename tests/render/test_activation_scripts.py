"""The scripts, in the five real shells."""

import os
import shutil
import subprocess

import pytest

from provision.core import quoting
from provision.core.quoting import InActivePrefix
from provision.render.activation import Change, env_vars_scripts, hook_script
from provision.render.templates import Templates

SHELLS = {
    "bash": ("sh", ["--norc", "-eu"]),
    "zsh": ("sh", ["-f", "-eu"]),
    "dash": ("sh", ["-eu"]),
    "fish": ("fish", ["--no-config"]),
    "tcsh": ("csh", ["-f", "-e"]),
}
NASTY = "a b'c\"d$HOME`touch pwned`$(touch pwned)!x\\ *?[a]{1,2}~;&|#é=%s\n\nsecond line\\\n"
SHELL_OWN = {"_", "SHLVL", "PWD", "OLDPWD"}


@pytest.fixture(params=SHELLS)
def shell(request, tmp_path):
    """Sources each named file in turn. Gives the variables before the first and after each."""
    kind, options = SHELLS[request.param]
    program = shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")

    def run(steps, **variables):
        lines = ["/usr/bin/env -0 > 0.env"]
        for number, step in enumerate(steps, 1):
            command = f"{'.' if kind == 'sh' else 'source'} {getattr(quoting, kind)(f'{step}.{kind}')}"
            lines += [command, f"/usr/bin/env -0 > {number}.env"]
        (tmp_path / "script").write_text("\n".join(lines) + "\n")
        start = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LANG": "C.UTF-8"} | variables
        done = subprocess.run(
            [program, *options, "script"], cwd=tmp_path, env=start, capture_output=True, text=True
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        assert not (tmp_path / "pwned").exists()
        dumps = (
            (tmp_path / f"{number}.env").read_bytes().split(b"\0")[:-1] for number in range(len(steps) + 1)
        )
        pairs = ([os.fsdecode(entry).split("=", 1) for entry in dump] for dump in dumps)
        return [{name: value for name, value in found if name not in SHELL_OWN} for found in pairs]

    return run


def install(folder, changes):
    for name, text in env_vars_scripts(Templates(), str(folder), changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "activate.d/env_vars", folder / "deactivate.d/env_vars"


def with_hooks(prefix, changes):
    install(prefix / "etc/conda", changes)
    own = prefix / "etc/provision"
    own.mkdir()
    for action in ("activate", "deactivate"):
        for kind in ("sh", "fish", "csh"):
            (own / f"{action}.{kind}").write_text(hook_script(Templates(), action, kind, prefix))
    return own / "activate", own / "deactivate"


@pytest.mark.parametrize("earlier", [None, "", "/old", NASTY], ids=["unset", "empty", "plain", "nasty"])
def test_a_round_trip_restores_everything_and_twice_adds_nothing(shell, tmp_path, earlier):
    on, off = install(
        tmp_path / "env",
        [
            Change("set", "SETTING", NASTY),
            Change("default", "ORDER", "ours"),
            Change("prepend", "LD_LIBRARY_PATH", f"/{NASTY}/lib"),
            Change("prepend", "PATH", "/cuda 11/bin"),
            Change("prepend", "PATH", "/other"),
        ],
    )
    given = {} if earlier is None else dict.fromkeys(["SETTING", "ORDER", "LD_LIBRARY_PATH"], earlier)
    before, active, again, after, once_more = shell([on, on, off, off], **given)
    assert active["SETTING"] == NASTY
    assert active["ORDER"] == ("ours" if earlier is None else earlier)
    assert active["LD_LIBRARY_PATH"] == f"/{NASTY}/lib" + (f":{earlier}" if earlier else "")
    assert active["PATH"] == f"/other:/cuda 11/bin:{before['PATH']}"
    assert again == active
    assert after == once_more == before


def test_the_users_own_copy_of_our_folder_survives(shell, tmp_path):
    on, off = install(tmp_path / "env", [Change("prepend", "PATH", "/cuda/bin")])
    before, active, _, after = shell([on, on, off], PATH="/usr/bin:/cuda/bin:/bin")
    assert active["PATH"].startswith("/cuda/bin:/usr/bin")
    assert after == before


def test_an_entry_added_meanwhile_stays(shell, tmp_path):
    on, off = install(tmp_path / "env", [Change("prepend", "PATH", "/cuda/bin")])
    theirs, _ = install(tmp_path / "other", [Change("prepend", "PATH", "/theirs")])
    assert shell([on, theirs, off])[-1]["PATH"] == "/theirs:/usr/bin:/bin"


def test_a_toolkit_that_this_node_lacks_is_not_pointed_at(shell, tmp_path):
    gone = tmp_path / "no nvcc"
    on, off = install(
        tmp_path / "env", [Change("set", "CUDA_HOME", "/x", gone), Change("prepend", "PATH", "/x", gone)]
    )
    before, active, after = shell([on, off], CUDA_HOME="/mine")
    assert before == active == after


def test_a_rendered_script_follows_the_active_prefix(shell, tmp_path):
    here = InActivePrefix()
    on, off = install(
        tmp_path / "env", [Change("set", "CUDA_HOME", here), Change("prepend", "CPATH", here / "include")]
    )
    before, active, after = shell([on, off], CONDA_PREFIX="/my env")
    assert (active["CUDA_HOME"], active["CPATH"], after) == ("/my env", "/my env/include", before)


def test_the_hook_does_what_conda_would_and_switching_leaves_nothing_behind(shell, tmp_path):
    first, second = tmp_path / "it's $HOME `x` !1 [a]*", tmp_path / "second"
    on, _ = with_hooks(first, [Change("set", "FIRST", "1"), Change("prepend", "PATH", "/cuda/bin")])
    other_on, other_off = with_hooks(second, [Change("set", "SECOND", "2")])
    before, active, again, switched, after = shell([on, on, other_on, other_off], CONDA_PREFIX="/base")
    assert (active["CONDA_PREFIX"], active["PATH"]) == (str(first), f"/cuda/bin:{first}/bin:/usr/bin:/bin")
    assert again == active
    assert ("FIRST" in switched, switched["SECOND"], switched["PATH"]) == (
        False,
        "2",
        f"{second}/bin:/usr/bin:/bin",
    )
    assert after == before
