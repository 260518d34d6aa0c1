import fcntl
from contextlib import ExitStack

import pytest

from provision.core.errors import BadInput, WorkFailed
from provision.core.remedies import next_step
from provision.environment.ownership import is_own, require_ready
from provision.environment.prefix_lock import lock_prefix
from provision.environment.state import State, write_state


@pytest.mark.parametrize(
    ("made_by", "made_at", "project", "prefix", "remembered", "expected"),
    [
        pytest.param("a", "envs/x", "a", "envs/x", False, True, id="the same project"),
        pytest.param("a", "envs/x", "", "envs/x", False, False, id="a project above the prefix"),
        pytest.param("a", "envs/x", "", "envs/x", True, False, id="one above that remembers it"),
        pytest.param("gone", "envs/x", "", "envs/x", False, False, id="one above, after the owner moved"),
        pytest.param("gone", "gone/env", "", "b/env", False, False, id="one above, after both moved"),
        pytest.param("gone", "gone/env", "b", "b/env", False, True, id="moved together"),
        pytest.param("a", "a/env", "b", "b/env", False, True, id="copied together"),
        pytest.param("a", "envs/x", "b", "b/env", True, True, id="the environment was copied in"),
        pytest.param("gone", "envs/x", "b", "envs/x", True, True, id="only the project moved"),
        pytest.param("a", "envs/x", "b", "envs/x", True, False, id="only the project was copied"),
    ],
)
def test_who_owns_an_environment(tmp_path, made_by, made_at, project, prefix, remembered, expected):
    (tmp_path / "a").mkdir()
    state = State(str(tmp_path / made_by), str(tmp_path / made_at))
    last_used = tmp_path / (prefix if remembered else "elsewhere")
    assert is_own(tmp_path / prefix, state, tmp_path / project, last_used) == expected


def test_a_missing_or_unfinished_environment_gives_the_next_step(tmp_path):
    with pytest.raises(BadInput) as missing:
        require_ready(tmp_path)
    assert (missing.value.code, missing.value.remedy.steps[0]) == (
        "environment-not-found",
        next_step("create"),
    )
    (tmp_path / "bin").mkdir()
    write_state(State("/project", str(tmp_path)))
    with pytest.raises(BadInput) as unfinished:
        require_ready(tmp_path)
    assert unfinished.value.remedy.steps == (next_step("create", dir="/project", prefix=tmp_path),)


def test_a_lock_file_that_is_deleted_between_open_and_flock_does_not_give_two_holders(tmp_path, monkeypatch):
    first, flock = ExitStack(), fcntl.flock
    first.enter_context(lock_prefix(tmp_path, leave_no_trace=True))

    def flock_after_the_first_holder_left(file, operation):
        first.close()
        flock(file, operation)

    monkeypatch.setattr(fcntl, "flock", flock_after_the_first_holder_left)
    with lock_prefix(tmp_path), pytest.raises(WorkFailed) as third, lock_prefix(tmp_path):
        pass
    assert third.value.code == "environment-busy"


def test_a_lock_can_leave_no_trace(tmp_path):
    with lock_prefix(tmp_path, leave_no_trace=True):
        pass
    assert list(tmp_path.iterdir()) == []
    with lock_prefix(tmp_path):
        (tmp_path / "etc/provision/busy").write_text("an earlier run")
    with lock_prefix(tmp_path, leave_no_trace=True):
        pass
    assert (tmp_path / "etc/provision/busy").read_text() == "an earlier run"
