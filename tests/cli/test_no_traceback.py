"""Shells, accounts and streams that are broken, and errors that nobody foresaw."""

import re
import sys
from pathlib import Path

from tests.support import nvml


def with_prelude(user, code, *arguments):
    return user.run(sys.executable, "-c", f"{code}\nfrom provision.cli import main; main()", *arguments)


def test_an_unforeseen_error_gets_one_line_and_a_log_without_secrets(user):
    code = "import provision.environment.prefixes as p\np.our_environments = lambda: {}['https://me:hunter22@example.org']"
    ran = with_prelude(user, code, "list")
    log = Path(re.search(r"/\S+\.log", ran.err)[0])
    text = log.read_text()
    log.unlink()
    assert (ran.code, ran.error_code, len(ran.err.splitlines())) == (3, "internal-error", 2)
    assert ("Traceback" in text, "hunter22" in text + ran.err) == (True, False)


def test_an_account_with_no_home(user):
    del user.variables["HOME"]
    code = "import pwd\npwd.getpwuid = lambda uid: {}[uid]"
    assert with_prelude(user, code, "list").code == 0
    ran = with_prelude(user, code, "lock", "--cuda", "12.8")
    assert (ran.error_code, "PROVISION_CACHE_DIR" in ran.err) == ("not-writable", True)


def test_output_to_a_full_disk(user):
    ran = user.run("sh", "-c", "provision probe --json >/dev/full")
    assert (ran.code, ran.error_code, "Traceback" in ran.err) == (3, "disk-full", False)


def test_modules_on_the_users_python_path_hide_none_of_ours(user):
    for name in ("random", "yaml"):
        (user.folder / f"{name}.py").write_text("raise ImportError")
    assert user.run("provision", "plan", "--cuda", "12.8", PYTHONPATH=":").code == 0


def test_calls_that_an_old_driver_lacks_leave_only_their_fields_unknown(user, gpu_machine, tmp_path):
    missing = [f"nvmlDeviceGetComputeRunningProcesses_v{number}" for number in (2, 3)]
    library = nvml.build_library(tmp_path, [*missing, "nvmlDeviceGetUtilizationRates"])
    machine = nvml.machine_variables(library, "440.33.01", "10.2", ("Tesla V100", "7.0"))
    (gpu,) = user.provision("gpus", "--json", **machine).json["gpus"]
    assert (gpu["name"], gpu["processes"], gpu["load_percent"]) == ("Tesla V100", None, None)
