import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.projects import STACK, create


def stock_large_packages(world):
    filler = f"# {os.urandom(6_000_000).hex()}"
    world.wheel("large-wheel", "1.0", code=filler)
    world.conda("pip", "26.0", {"share/filler": filler}, ["python"])


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "named"), [((), []), (("--verbose",), ["large-wheel", "pip"])])
def test_a_log_gets_the_steps_and_only_a_verbose_one_gets_each_download(user, world, flags, named):
    stock_large_packages(world)
    said = create(user, *STACK, "--pip", "large-wheel", *flags).err
    assert sorted(re.findall(r"downloaded (\S+) \([\d.]+ MB, [\d.]+ .B/s\)", said)) == named
    assert "Installing " in said
    assert not re.search("[\x1b\r]", said)


@pytest.mark.slow
def test_a_terminal_gets_bars_with_bytes_and_speed(user, world):
    stock_large_packages(world)
    world.seconds_per_megabyte = 0.1
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "provision", "create", "--no-check", *STACK, "--pip", "large-wheel"]
    process = subprocess.Popen(
        command, cwd=user.folder, env=user.variables | {"TERM": "xterm"}, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while block := reader.read(2**16):
            shown += block
    assert process.wait() == 0
    plain = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())
    assert set(re.findall(r"(\S+) +[━╸╺]+ +[\d.]+/[\d.]+ MB +(?:\?|[\d.]+ .B/s)", plain)) == {
        "pip",
        "large-wheel",
    }


@pytest.mark.slow
def test_a_successful_create_ends_in_a_summary_and_verbose_shows_the_table(user, dated_world):
    dated_world.wheel("fine", "1.0")
    dated_world.wheel("for-gpus", "1.0", code="raise OSError('libcuda.so.1: cannot open shared object file')")
    short = user.provision("create", *STACK, "--pip", "fine", "--pip", "for-gpus").out
    assert re.search(r"^Ready: .*\nPassed: .*fine.*\nNot tried here: .*for-gpus", short, re.MULTILINE)
    assert len(short.splitlines()) <= 10
    assert "Compiling" not in short
    long = user.provision("create", "--verbose", "-p", "other").out
    assert re.search(r"^for-gpus +skip +it needs a GPU", long, re.MULTILINE)
