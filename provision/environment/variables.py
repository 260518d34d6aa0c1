"""Runs an environment's activation scripts, and returns the variables that they set."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from provision.core import WorkFailed, processes
from provision.core.text import read_object
from provision.render.activation import hook_script
from provision.render.templates import Templates

# The shell sets these for itself.
_SHELL_OWN = ("SHLVL", "_", "PWD", "OLDPWD")


def script_shell() -> str:
    """bash if it is installed, because packages' scripts assume it."""
    return shutil.which("bash") or "/bin/sh"


def activated_variables(prefix: Path, before: Mapping[str, str]) -> dict[str, str]:
    script = hook_script(Templates(), "activate", "sh", prefix)
    command = [script_shell(), "-c", f"{{\n{script}\n}} >&2\ncommand -p env -0"]
    done = processes.run(command, env={**before, **stored_variables(prefix)})
    if done.returncode or b"\0" not in done.stdout:
        summary = f"A script in {prefix / 'etc/conda/activate.d'} ended the shell."
        evidence = done.stderr.decode(errors="replace").splitlines()[-10:]
        fix = "Correct that script: it is sourced, so it must `return`, not `exit`."
        raise WorkFailed(summary, evidence, code="activation-failed", fix=fix)
    pairs = (os.fsdecode(entry).partition("=") for entry in done.stdout.split(b"\0") if entry)
    after = {name: value for name, _, value in pairs if name not in _SHELL_OWN}
    return after | {name: before[name] for name in _SHELL_OWN if name in before}


def stored_variables(prefix: Path) -> dict[str, str]:
    """The variables that packages and `conda env config vars` have stored."""
    sources = [
        *map(read_object, sorted((prefix / "etc/conda/env_vars.d").glob("*.json"))),
        read_object(prefix / "conda-meta" / "state").get("env_vars"),
    ]
    pairs = (pair for source in sources if isinstance(source, dict) for pair in source.items())
    return {name: str(value) for name, value in pairs if value != "***unset***"}
