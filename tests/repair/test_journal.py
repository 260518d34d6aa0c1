import itertools
import json
import os
import signal
import sys

import pytest

from provision.core.errors import BadInput, WorkFailed
from provision.environment.journal import Journal, journals
from provision.repair.executor import lock_for_repair
from tests.support import causes
from tests.support.scenes import faults, tree

_CHANGING = ("os.link", "os.rename", "os.remove", "os.rmdir", "os.mkdir")


@pytest.fixture
def prefix(tmp_path):
    prefix = tmp_path / "env"
    for name in ("etc/provision/keep", "lib/a.so.1", "old/deep/b.py", "old/deep/__pycache__/b.pyc"):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(name)
    (prefix / "lib/a.so").symlink_to("a.so.1")
    (prefix / "old").chmod(0o750)
    os.link(prefix / "lib/a.so.1", tmp_path / "cached")
    return prefix


def change(prefix):
    journal = Journal.begin(prefix)
    journal.write({prefix / name: "new" for name in ("lib/a.so.1", "lib/a.so", "new/deep/c.py")})
    journal.replace({}, [prefix / "old/deep/b.py", prefix / "old/deep/__pycache__/b.pyc"])
    journal.finish(["Changed."])


def undo(prefix):
    for journal in journals(prefix):
        journal.undo()


def killed_at(moment, work, prefix):
    """Whether the work was still going on at that change to the file system."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert status in (0, signal.SIGKILL)
        return bool(status)
    counter = itertools.count()
    sys.addaudithook(
        lambda event, _: (
            event in _CHANGING and next(counter) == moment and os.kill(os.getpid(), signal.SIGKILL)
        )
    )
    try:
        work(prefix)
        os._exit(0)
    finally:
        os._exit(1)


def without_our_folder(files):
    return {path: value for path, value in files.items() if not path.endswith("/repairs")}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("work", [change, undo])
def test_a_kill_at_any_moment_can_be_undone(prefix, work):
    before = tree(prefix.parent)
    for moment in itertools.count():
        if work is undo:
            change(prefix)
        was_killed = killed_at(moment, work, prefix)
        undo(prefix)
        assert without_our_folder(tree(prefix.parent)) == before, moment
        if not was_killed:
            break
    assert moment > 10


def test_never_writes_through_a_hard_link_and_leaves_no_empty_package(prefix):
    change(prefix)
    assert ((prefix / "lib/a.so.1").read_text(), (prefix.parent / "cached").read_text()) == (
        "new",
        "lib/a.so.1",
    )
    assert not (prefix / "old").exists()
    undo(prefix)
    assert (prefix / "lib/a.so.1").samefile(prefix.parent / "cached")


@pytest.mark.parametrize("path", ["../cached", "out/cached"])
def test_refuses_a_path_that_leads_outside(prefix, path):
    (prefix / "out").symlink_to("..")
    with pytest.raises(BadInput) as raised:
        Journal.begin(prefix).replace({}, [prefix / "lib/a.so.1", prefix / path])
    assert raised.value.code == "outside-environment"
    assert (prefix / "lib/a.so.1").samefile(prefix.parent / "cached")


@pytest.mark.parametrize(
    ("text", "code"), [(json.dumps({"version": 2}), "format-too-new"), ("{", "file-damaged")]
)
def test_a_journal_that_cannot_be_trusted_is_left_alone(prefix, text, code):
    change(prefix)
    (journals(prefix)[0].folder / "journal.json").write_text(text)
    before = tree(prefix)
    with pytest.raises(BadInput) as raised:
        undo(prefix)
    assert (raised.value.code, tree(prefix)) == (code, before)


def test_one_repair_at_a_time(prefix):
    with lock_for_repair(prefix), pytest.raises(WorkFailed) as raised, lock_for_repair(prefix):
        pass
    assert raised.value.code == "environment-busy"


def test_the_next_repair_first_takes_back_one_that_was_cut_short(scene):
    modules, _ = causes.import_order(scene)
    Journal.begin(scene.prefix).write({scene.site / "needy.so": "half"})
    assert faults(scene.findings())[0] == "repair-interrupted"
    assert (scene.repair_in_process(), scene.imports(modules)) == (0, "")


def test_later_work_is_noticed_even_after_a_repair_that_never_finished(prefix):
    Journal.begin(prefix).write({prefix / "lib/a.so.1": "new"})
    assert journals(prefix)[0].changed_since() == []
    (prefix / "lib/a.so.1").write_text("installed since")
    assert journals(prefix)[0].changed_since() == [prefix / "lib/a.so.1"]
