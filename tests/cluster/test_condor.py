"""--via condor. HTCondor's real client reads the job files and the event logs; the pool is a stand-in."""

import signal

import pytest

from provision.cluster.condor import read_events
from provision.cluster.model import Phase
from tests.support import condor_pool as pool
from tests.support.background import read_until, started
from tests.support.prefixes import bare_prefix

VIA = ("--via", "condor")
HELD = pool.event(
    12, "Job was held.", "Job has gone over cgroup memory limit of 128 megabytes.", "Code 34 Subcode 0"
)
ABORTED = pool.event(9, "Job was aborted.", "via condor_rm (by user alice)")
ENDED = pool.terminated("(1) Normal termination (return value 3)")
SIGNALLED = pool.terminated("(0) Abnormal termination (signal 11)")


@pytest.fixture
def condor(user, gpu_machine):
    if not pool.client("condor_submit"):
        pytest.skip("HTCondor's client is not installed: run .ci/schedulers")
    programs = user.root / "programs"
    pool.install(programs)
    node = gpu_machine("535.104.05", "12.2", ("Tesla T4", "7.5"), ("NVIDIA A40", "8.6"))
    node["POOL_DRIVER"] = node.pop("LD_LIBRARY_PATH")
    user.variables |= pool.VARIABLES | node | {"PATH": f"{programs}:{user.variables['PATH']}"}
    return programs


def test_the_real_condor_submit_reads_the_printed_file_as_it_is_meant(user, condor):
    flags = "--account", "lab.vision", "--gpu-type", "A10", "--time", "2h", "--mem", "16G", "--gpus", "2"
    raw = "--via-option", "+WantGPULab = true", "--via-option", "request_memory = 20000"
    printed = user.provision(
        "run", "-p", bare_prefix(user), *VIA, *flags, *raw, "--dry-run", "--", "ls", "a\nqueue 9"
    ).out
    (user.folder / "job.sub").write_text(printed)
    read = user.run(pool.client("condor_submit"), "-dry-run", "-", "job.sub")
    assert (read.code, "1 job(s) dry-run" in read.out, read.err) == (0, True, "")
    ad = pool.class_ad(read.out)
    keys = ("RequestGPUs", "AcctGroup", "AllowedExecuteDuration", "RequestMemory", "WantGPULab")
    assert [ad[key] for key in keys] == ["2", "lab.vision", "7200", "20000", "true"]
    assert ad["RequireGPUs"] == 'regexp("A10($|[^0-9])",DeviceName,"i")'


def test_plan_learns_the_nodes_gpus(user, condor):
    ran = user.provision("plan", *VIA, "--json")
    assert "driver 535.104.05 and Tesla T4 (sm_75), NVIDIA A40 (sm_86)" in ran.err
    assert ran.json["cuda"].startswith("12.")


def test_run_keeps_to_its_slots_gpu_and_passes_text_and_the_exit_code(user, condor):
    text = 'it\'s "$(Cluster)" $$([1]) %\n'
    script = 'printf "%s|" "$1" "$PWD" "$CUDA_VISIBLE_DEVICES" "$OWN"; exit 7'
    command = ("--gpus", "1", "--", "sh", "-c", script, "", text)
    ran = user.provision("run", "-p", bare_prefix(user), *VIA, *command, expect=7, OWN="kept")
    assert ran.out == f"{text}|{user.folder}|1|kept|"
    assert "physical GPU 1 is cuda:0" in ran.err


def test_a_held_job_gives_the_reason_and_is_removed(user, condor):
    told = user.provision("probe", *VIA, expect=3, POOL_EVENT=HELD).err
    assert "gone over cgroup memory limit" in told
    assert "--mem" in told
    assert (condor / "removed").read_text() == "41\n"


def test_a_rejection_is_condor_submits_own(user, condor):
    told = user.provision("probe", *VIA, "--via-option", "requirements = ((", expect=2).err
    assert "Parse error" in told


def test_ctrl_c_removes_the_job(user, condor):
    with started(user, "probe", *VIA, POOL_EVENT="") as process:
        read_until(process.stderr, "HTCondor job 41 waits: idle")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (condor / "removed").read_text() == "41\n"


@pytest.mark.parametrize(
    ("events", "phase", "code", "detail"),
    [
        (pool.EXECUTING, Phase.RUNNING, 0, "on gpu7.example.org"),
        (pool.EXECUTING + ENDED, Phase.FINISHED, 3, ""),
        (pool.EXECUTING + ENDED[:-4], Phase.RUNNING, 0, ""),
        (pool.EXECUTING + SIGNALLED, Phase.KILLED, 139, "signal 11"),
        (pool.EXECUTING + pool.event(4, "Job was evicted."), Phase.WAITING, 0, "evicted"),
        (HELD + pool.event(13, "Job was released."), Phase.WAITING, 0, "released"),
        (ABORTED.replace("2026-01-02", "01/02"), Phase.KILLED, 0, "by user alice"),
        (
            ABORTED.replace("2026-01-02 03:04:05", "2026-01-02T03:04:05.123Z"),
            Phase.KILLED,
            0,
            "by user alice",
        ),
        (pool.event(9, "Job was aborted.", cluster=42), Phase.WAITING, 0, "idle"),
    ],
)
def test_the_event_log(events, phase, code, detail):
    status = read_events(pool.SUBMITTED + events, pool.CLUSTER)
    assert (status.phase, status.code, detail in status.detail) == (phase, code, True)


@pytest.mark.parametrize("ending", [ENDED, SIGNALLED, HELD + ABORTED])
def test_htcondor_itself_reads_the_logs_that_these_tests_write(user, condor, ending):
    (user.folder / "events").write_text(pool.SUBMITTED + pool.EXECUTING + ending)
    assert "All jobs done" in user.run(pool.client("condor_wait"), "-wait", "5", "events").out


def test_a_hold_for_disk_in_a_log_kept_in_utc():
    held = pool.event(12, "Job was held.", "Job has exceeded allocated disk (1.00 MB).")
    status = read_events(held.replace("03:04:05", "03:04:05Z"), pool.CLUSTER)
    assert status.detail.startswith("Job was held.")
    assert "request_disk" in status.remedy.advice
