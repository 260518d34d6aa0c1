import json
import sys

import pytest

from provision.host.limits import Limits, compile_jobs, read_limits

GIB = 2**30


@pytest.mark.parametrize(
    ("membership", "written"),
    [
        (
            "0::/user.slice/user-7.slice/session-1.scope",
            {
                "user.slice/user-7.slice/memory.max": 2 * GIB,
                "user.slice/user-7.slice/session-1.scope/memory.max": "max",
            },
        ),
        (
            "4:memory:/users/7\n3:cpu,cpuacct:/",
            {"memory/users/7/memory.limit_in_bytes": 2 * GIB, "memory/memory.limit_in_bytes": 2**63 - 4096},
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_a_cgroups_cap_is_found_on_any_group_above_ours(tmp_path, membership, written):
    (tmp_path / "cgroup").write_text(membership)
    for name, value in written.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert read_limits(tmp_path, tmp_path).memory == 2 * GIB


@pytest.mark.parametrize(
    ("limits", "threads"),
    [
        (Limits(), 16),
        (Limits(address_space=GIB), 1),
        (Limits(memory=4 * GIB), 4),
        (Limits(processes=128), 2),
        (Limits(processes=20), 1),
    ],
)
def test_threads_follow_the_tightest_limit_and_not_the_cores(monkeypatch, limits, threads):
    monkeypatch.setattr("os.cpu_count", lambda: 128)
    assert limits.threads == threads


@pytest.mark.parametrize(
    ("limits", "downloads"),
    [(Limits(memory=2 * 2**30), 4), (Limits(address_space=GIB // 2), 1), (Limits(memory=GIB // 4), 1)],
)
def test_fewer_conda_packages_are_unpacked_at_once_under_a_cap(limits, downloads):
    assert limits.conda_downloads == downloads


@pytest.mark.skipif(sys.platform != "linux", reason="limits are read on Linux only")
def test_under_a_cap_only_the_children_get_the_variables_and_the_users_own_win(user, world):
    code = """
import json, os
from pathlib import Path
from provision.backends import uv
from provision.backends.rattler_client import RattlerWorker
before = dict(os.environ)
with RattlerWorker() as worker:
    worker.channel_host
    lines = Path(f"/proc/{worker.pid}/environ").read_text().split("\\0")
given = dict(line.split("=", 1) for line in lines if line)
print(json.dumps([given, uv.environment(), before == os.environ]))
"""
    capped = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", sys.executable]
    ran = user.run(*capped, "-c", code, RAYON_NUM_THREADS="3")
    assert ran.code == 0, ran.err
    *children, unchanged = json.loads(ran.out)
    wanted = {"MALLOC_ARENA_MAX": "1", "TOKIO_WORKER_THREADS": "1", "MAX_JOBS": "1", "RAYON_NUM_THREADS": "3"}
    assert all(wanted.items() <= variables.items() for variables in children)
    assert unchanged


@pytest.mark.parametrize(
    ("free", "files", "jobs"),
    [(200, {}, 11), (200, {"memory.max": 20 * 2**30}, 2), (200, {"cpu.max": "300000 100000"}, 3), (4, {}, 1)],
)
def test_a_build_gets_the_jobs_that_memory_and_the_cgroup_allow(tmp_path, monkeypatch, free, files, jobs):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    (tmp_path / "self").mkdir()
    for name, text in {"meminfo": f"MemAvailable: {free * 2**20} kB", "self/cgroup": "0::/", **files}.items():
        (tmp_path / name).write_text(str(text))
    assert compile_jobs(9, tmp_path, tmp_path) == jobs
