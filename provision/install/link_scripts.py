"""Runs a conda package's post-link and pre-unlink scripts, as conda would."""

from pathlib import Path
from typing import Literal

from provision.core import processes, settings
from provision.core.errors import WorkFailed
from provision.environment.variables import activated_variables, script_shell
from provision.host.limits import limit_variables


def run_link_script(prefix: Path, record_file: Path, action: Literal["post-link", "pre-unlink"]) -> None:
    name, version, build = record_file.stem.rsplit("-", 2)
    script = prefix / "bin" / f".{name}-{action}.sh"
    if not script.is_file():
        return
    variables = activated_variables(prefix, limit_variables() | settings.child_environment()) | {
        "PREFIX": str(prefix),
        "PKG_NAME": name,
        "PKG_VERSION": version,
        "PKG_BUILDNUM": build.rpartition("_")[2],
    }
    done = processes.run(
        [script_shell(), script],
        cwd=prefix,
        env=variables,
        stderr=processes.STDOUT,
        on_exit=processes.OnExit.KILL_GROUP,
    )
    messages = prefix / ".messages.txt"
    output = (done.stdout + (messages.read_bytes() if messages.exists() else b"")).decode(errors="replace")
    messages.unlink(missing_ok=True)
    # As in conda, a package is removed even if its pre-unlink script fails.
    if done.returncode and action == "post-link":
        raise WorkFailed(
            f"The post-link script of {name} {version} failed with exit code {done.returncode}.",
            output.strip().splitlines()[-10:],
            code="link-script-failed",
            fix=f"Fix the error above and run the command again, or choose another version of {name}.",
        )
