"""Writes an environment's bytecode, for users who will not be allowed to write it themselves."""

from pathlib import Path

from provision.core import processes, settings


def compile_bytecode(prefix: Path, jobs: int) -> None:
    """Packages ship templates and files for other Pythons that do not compile, so its exit code says
    nothing."""
    folders = {folder.resolve() for folder in prefix.glob("lib/python3.*")}
    options = ["-I", "-W", "ignore", "-m", "compileall", "-qq", f"-j{jobs}"]
    command: list[str | Path] = [prefix / "bin" / "python", *options, *folders]
    processes.run(command, env=settings.child_environment(), on_exit=processes.OnExit.KILL_GROUP)
