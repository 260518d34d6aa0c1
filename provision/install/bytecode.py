"""Writes an environment's bytecode, for users who will not be allowed to write it themselves."""

from pathlib import Path

from provision.core import processes, settings
from provision.environment.installation import Installation
from provision.host.limits import limit_variables


def compile_bytecode(prefix: Path, jobs: int) -> None:
    """The exit code is ignored: packages ship templates and files for other Pythons that never compile."""
    installation = Installation(prefix)
    options = ["-I", "-W", "ignore", "-m", "compileall", "-qq", f"-j{jobs}"]
    command: list[str | Path] = [installation.python, *options, *installation.python_folders]
    variables = limit_variables() | settings.child_environment()
    processes.run(command, env=variables, on_exit=processes.OnExit.KILL_GROUP)
