"""doctor."""

import gc

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import EnvironmentFlags, Folder, JobFlags, Json, TargetFlags, given, switch


def doctor(
    where: EnvironmentFlags,
    target: TargetFlags,
    job: JobFlags,
    dir: Folder = None,
    deep: bool = switch("Also import every installed package."),
    json: Json = False,
) -> None:
    """Find the problems of any conda environment or venv."""
    # A short run that makes many objects and no garbage: collecting would take a tenth of its time.
    gc.disable()

    result = progress.call(api.doctor, dir=dir, deep=deep, via=job.for_api(), **given(where, target))
    if json:
        output.show_json(result.as_json())
    else:
        output.show_findings(result.findings)
        counts = {word: sum(one.severity == word for one in result.findings) for word in ("error", "warning")}
        found = " and ".join(f"{n} {word if n == 1 else f'{word}s'}" for word, n in counts.items() if n)
        output.say(f"{found or 'No problems found'} in {result.prefix}.")
    raise typer.Exit(int(result.failed))
