"""Activation scripts are read, not run; bash tells what reading them must give."""

import os
import random
import subprocess

import pytest

from provision.diagnose.shell.interpreter import Shell
from provision.render.activation import Change, env_vars_scripts
from provision.render.templates import Templates
from tests.support.natives import require

SCRIPTS = [
    "export L=$L:$P/lib/",
    'export L="$P/lib${L:+:$L}" # a comment',
    "OLD=${L-none}; export OLD\nunset L",
    "A=1\nexport B=$A C='$A' \"D=$A b\" E=a\\ b",
    "export L+=:~/x H=~/y",
    'if [ -d /nowhere ]; then export A=1; elif [ -n "$L" ]; then export A=2; else export A=3; fi',
    '[[ ":$L:" != *":/one:"* && -d / ]] && export L=/one:$L || export A=kept',
    'case ":$L:" in\n *:/one:*|x) ;;\n (*) export L=/one ;;\nesac',
    'add() { export L="$1:$L"; }\nfunction other { return; export A=1; }\nadd "/a b"; other',
    'for d in a "b c" $P; do [ "$d" = a ] && continue; export L=$L:$d; done',
    'export A=${P##*/} B=${P%/*} C="${L#*:}" D=${L%%:*}',
    "cat >/dev/null <<-'END'\nexport A=1\n\tEND\nexport B=2 2>/dev/null",
    "(export A=1); true | export B=1; A=2 true\nexport C=\\\n3",
    "test -z $L || return\nexport A=1",
    'i=0; while [ $i -lt 3 ]; do i=$((i + 1)); export A="$A$i"; done',
    env_vars_scripts(
        Templates(),
        "x",
        [Change("prepend", "L", "/two"), Change("default", "A", "it's"), Change("set", "P", "$x")],
    )["activate.d/env_vars.sh"],
]


def read(path, text, before):
    path.unlink(missing_ok=True)
    path.write_text(text)
    shell = Shell(before)
    shell.source(str(path))
    return shell


@pytest.mark.parametrize("before", [{}, {"L": "/one:/two"}])
@pytest.mark.parametrize("text", SCRIPTS, ids=range(len(SCRIPTS)))
def test_agrees_with_bash(tmp_path, text, before):
    require("bash")
    before = {"P": "/some/env", "HOME": "/home/me", "PATH": "/usr/bin:/bin", **before}
    shell = read(tmp_path / "script.sh", text, before)
    done = subprocess.run(
        ["bash", "-c", ". ./script.sh; env -0"], env=before, cwd=tmp_path, capture_output=True
    )
    pairs = (entry.partition("=") for entry in os.fsdecode(done.stdout).split("\0") if entry)
    assert shell.exported == {name: value for name, _, value in pairs if name not in ("_", "PWD", "SHLVL")}


@pytest.mark.parametrize(
    "text",
    ["while true; do :; done", "f() { f; }; f", '. "$BASH_SOURCE"', "A=x; while :; do A=$A$A; done", "if 'x"],
)
def test_a_script_without_an_end_is_given_up(tmp_path, text):
    assert read(tmp_path / "script.sh", text, {}).unreadable == [str(tmp_path / "script.sh")]


def test_garbled_scripts_are_followed_or_given_up(tmp_path):
    chance, given_up = random.Random(1), 0
    for _ in range(600):
        characters = list("\n".join(chance.sample(SCRIPTS[:-2], 2)))
        for _ in range(3):
            characters[chance.randrange(len(characters))] = chance.choice(["", *"\"'`$(){}[]\\;&|<>#*=\n\0é"])
        given_up += bool(read(tmp_path / "script.sh", "".join(characters), {"L": "/a:/b"}).unreadable)
    assert 0 < given_up < 600
