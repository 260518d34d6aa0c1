"""export and pack."""

import sys
from enum import Enum
from pathlib import Path

from provision import api
from provision.cli import progress
from provision.cli.options import Folder, Json, option
from provision.cli.output import say, show_json, show_steps
from provision.core import next_step


class Format(str, Enum):
    EXPLICIT = "explicit"
    REQUIREMENTS = "requirements"
    PYLOCK = "pylock"
    DOCKERFILE = "dockerfile"
    APPTAINER = "apptainer"


def export(
    format: Format = option(
        None,
        "explicit: the conda packages. requirements, pylock: the wheels. The others: a container.",
        default=Format.EXPLICIT,
    ),
    output: Path | None = option("FILE", "Default: standard output."),
    base: str | None = option("IMAGE", "The container's Debian or Ubuntu base. Default: Debian's slim one."),
    platform: str | None = option("PLATFORM", "One of the lock's. Default: this machine's."),
    dir: Folder = None,
) -> None:
    """Write the lock for conda, pip, uv, Docker or Apptainer."""

    file = None if output == Path("-") else output
    result = progress.call(api.export, format.value, output=file, base=base, platform=platform, dir=dir)
    if result.path:
        say(f"Wrote {result.path}.", errors=True)
    else:
        sys.stdout.write(result.text)


class PackFormat(str, Enum):
    TAR = "tar"
    SQUASHFS = "squashfs"


def pack(
    format: PackFormat = option(
        None, "tar: the packages. squashfs: the installed environment.", default=PackFormat.TAR
    ),
    output: Path | None = option("FILE", "Default: provision-pack.tar, or provision-env.sqsh."),
    platform: str | None = option("NAME", "Default: this machine's."),
    dir: Folder = None,
    json: Json = False,
) -> None:
    """Put the environment into one archive or image."""
    from rich import filesize

    result = progress.call(api.pack, format=format.value, output=output, platform=platform, dir=dir)
    if json:
        return show_json(result.as_json())
    size = filesize.decimal(result.size)
    # The steps are text, because this machine's --dir does not apply to them.
    if format is PackFormat.TAR:
        say(f"Wrote {result.path} ({size}). On the other machine:")
        show_steps(str(next_step("create", from_=result.path.name)))
    else:
        say(f"Wrote {result.path} ({size}, with {result.files:,} files inside). To check it, and to use it:")
        uses = next_step("check", image=result.path), next_step("run", "--", "python", image=result.path)
        show_steps(*map(str, uses))
