"""Writes an environment's bytecode, for users who will not be allowed to write it themselves."""

from pathlib import Path

from provision.core import processes, settings
from provision.environment.installation import Installation


def compile_bytecode(prefix: Path, jobs: int) -> None:
    """Packages ship templates and files for other Pythons that do not compile, so its exit code says
    nothing."""
    installation = Installation(prefix)
    options = ["-I", "-W", "ignore", "-m", "compileall", "-qq", f"-j{jobs}"]
    command: list[str | Path] = [installation.python, *options, *installation.python_folders]
    processes.run(command, env=settings.child_environment(), on_exit=processes.OnExit.KILL_GROUP)
