"""The commands that findings suggest, for the environment that was examined."""

from provision.core.quoting import shell_command
from provision.core.remedies import Remedy, next_step
from provision.diagnose.subject import Subject


def repair_hint(subject: Subject, advice: str, *earlier_commands: str) -> Remedy:
    return Remedy(advice, *earlier_commands, next_step("repair", prefix=subject.prefix))


def pip_command(subject: Subject, *arguments: str) -> str:
    """uv makes environments without pip."""
    python = subject.installation.python
    if "pip" in subject.distributions:
        return shell_command(python, "-m", "pip", *arguments)
    action, *rest = (word for word in arguments if word != "--yes")
    return shell_command("uv", "pip", action, "--python", python, *rest)


def compile_command(subject: Subject, name: str) -> str:
    options = ("--force-reinstall", "--no-deps", "--no-cache-dir", "--no-build-isolation")
    return pip_command(subject, "install", *options, "--no-binary", name, name)


def conda_install(subject: Subject, *arguments: str) -> str:
    return shell_command("conda", "install", "-p", subject.prefix, "-c", "conda-forge", *arguments)
