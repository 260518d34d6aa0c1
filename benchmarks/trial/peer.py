"""Installs a repository as its README would say: micromamba for a conda file, and uv for the rest."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from trial.hosts import is_conda_file
from trial.offline import UV, guarded
from trial.session import Attempt, Finished

_DEFAULT_PYTHON = "3.11"
_README_PYTHON = re.compile(r"python\W{0,6}(3\.\d+)", re.IGNORECASE)
_LEAST_PYTHON = re.compile(r"requires-python\W+(3\.\d+)")
# They exist only on PyTorch's and NVIDIA's channels, so they go with those.
_OTHER_CHANNELS = re.compile(r"(pytorch-cuda|pytorch-mutex|cpuonly)\b")


def install_with_peer(attempt: Attempt) -> Finished:
    """Returns the step that failed, or the last."""
    for command in _commands(attempt.checkout, attempt.prefix):
        done = attempt.run(*command, variables=guarded(attempt.variables) if command[0] == UV else None)
        if done.code:
            break
    return done


def _commands(checkout: Path, prefix: Path) -> Iterator[list[str | Path]]:
    create: list[str | Path] = ["micromamba", "create", "--yes", "--no-rc", "--prefix", prefix]
    create += ["--override-channels", "--channel", "conda-forge"]
    install: list[str | Path] = [UV, "pip", "install", "--python", prefix / "bin" / "python"]
    conda_files = filter(is_conda_file, checkout.glob("[!.]*.y*ml"))
    if conda_file := min(conda_files, key=lambda path: ("cpu" in path.name, len(path.name)), default=None):
        entries = yaml.safe_load(conda_file.read_text())["dependencies"]
        specs = (one.rpartition("::")[2] for one in entries if isinstance(one, str))
        yield [*create, *(spec for spec in specs if not _OTHER_CHANNELS.match(spec))]
        # micromamba would hand these to pip, whose builds could not be kept off the network.
        if wheels := [line for one in entries if isinstance(one, dict) for line in one["pip"] or ()]:
            (checkout / "peer.txt").write_text("\n".join(wheels))
            yield [*install, "-r", "peer.txt"]
        return
    readme = "".join(path.read_text(errors="replace") for path in checkout.glob("[Rr][Ee][Aa][Dd]*.md"))
    project = "".join(path.read_text() for path in checkout.glob("pyproject.toml"))
    named = _README_PYTHON.search(readme)
    if named and (least := _LEAST_PYTHON.search(project)):
        named = max(named, least, key=lambda found: int(found[1][2:]))
    yield [*create, f"python={named[1] if named else _DEFAULT_PYTHON}", "pip"]
    if (checkout / "requirements.txt").exists():
        yield [*install, "-r", "requirements.txt"]
    if not (checkout / "requirements.txt").exists() or re.search(r"pip3? install (-e )?\.", readme):
        yield [*install, *([] if "install ." in readme else ["-e"]), "."]
