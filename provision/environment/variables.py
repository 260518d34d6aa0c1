"""The variables that activating an environment gives, from its real scripts."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from provision.core.errors import BadInput, WorkFailed
from provision.environment.state import read_state
from provision.render.activation import hook_script
from provision.render.templates import Templates

# The shell sets these for itself.
_SHELL_OWN = ("SHLVL", "_", "PWD", "OLDPWD")


def require_ready(prefix: Path) -> None:
    """Anyone's environment will do, but ours only when it is finished and where it was made."""
    if not os.path.isdir(prefix / "bin"):
        raise BadInput(
            f"There is no environment at {prefix}.",
            fix="Make it with `provision create`; `provision list` shows those that exist.",
        )
    state = read_state(prefix)
    if state and not state.ready:
        raise BadInput(
            f"The environment at {prefix} was not finished.",
            fix=f"Finish it, in {state.project}: provision create",
        )
    if state and not (os.path.exists(state.prefix) and os.path.samefile(state.prefix, prefix)):
        raise BadInput(
            f"The environment at {prefix} was made at {state.prefix}, and its files still point there.",
            fix="Install it again from the cache, in its project: provision create",
        )


def activated_variables(prefix: Path, before: Mapping[str, str]) -> dict[str, str]:
    script = hook_script(Templates(), "activate", "sh", prefix)
    # bash where there is one: packages' scripts assume it.
    shell = shutil.which("bash") or "/bin/sh"
    done = subprocess.run(
        [shell, "-c", f"{{\n{script}\n}} >&2\ncommand -p env -0"],
        env={**before, **stored_variables(prefix)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    said = done.stderr.decode(errors="replace")
    if done.returncode or b"\0" not in done.stdout:
        raise WorkFailed(
            f"A script in {prefix / 'etc/conda/activate.d'} ended the shell.",
            said.splitlines()[-10:],
            fix="Correct that script: it is sourced, so it must `return`, not `exit`.",
        )
    pairs = (os.fsdecode(entry).partition("=") for entry in done.stdout.split(b"\0") if entry)
    after = {name: value for name, _, value in pairs if name not in _SHELL_OWN}
    return after | {name: before[name] for name in _SHELL_OWN if name in before}


def stored_variables(prefix: Path) -> dict[str, str]:
    """Those of `conda env config vars`, and of packages."""
    variables: dict[str, str] = {}
    for path in (*sorted((prefix / "etc/conda/env_vars.d").glob("*.json")), prefix / "conda-meta" / "state"):
        with suppress(OSError, ValueError, AttributeError):
            stored = json.loads(path.read_bytes())
            stored = stored.get("env_vars", {}) if path.name == "state" else stored
            variables |= {name: str(value) for name, value in stored.items() if value != "***unset***"}
    return variables
