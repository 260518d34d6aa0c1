"""export and pack."""

import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from provision import api
from provision.cli.options import Folder, Json
from provision.core.remedies import next_step


class Format(str, Enum):
    EXPLICIT = "explicit"
    REQUIREMENTS = "requirements"


def export(
    format: Annotated[
        Format,
        Option("--format", help="explicit: the conda packages. requirements: the wheels, with hashes."),
    ] = Format.EXPLICIT,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    platform: Annotated[
        str | None,
        Option("--platform", metavar="PLATFORM", help="One of the lock's. Default: this machine's."),
    ] = None,
    dir: Folder = None,
) -> None:
    """Write the lock as an explicit conda list, or as a requirements.txt with hashes."""
    from provision.cli import progress
    from provision.cli.output import say

    file = None if output == Path("-") else output
    result = progress.call(api.export, format.value, output=file, platform=platform, dir=dir)
    if result.path:
        say(f"Wrote {result.path}.", errors=True)
    else:
        sys.stdout.write(result.text)


def pack(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: provision-pack.tar.")
    ] = None,
    platform: Annotated[
        str | None, Option("--platform", metavar="NAME", help="Default: this machine's.")
    ] = None,
    dir: Folder = None,
    json: Json = False,
) -> None:
    """Write one archive with every locked package, for `create --from` with no network."""
    from rich import filesize

    from provision.cli import progress
    from provision.cli.output import say, show_json, show_steps

    result = progress.call(api.pack, output=output, platform=platform, dir=dir)
    if json:
        return show_json(result.as_json())
    say(f"Wrote {result.path} ({filesize.decimal(result.size)}). On the other machine:")
    # As text, because this machine's --dir does not apply there.
    show_steps(str(next_step("create", from_=result.path.name)))
