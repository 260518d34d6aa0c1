"""What `run` and `check` do with an image."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from provision.api.options import PathLike
from provision.cluster import jobs
from provision.core import SILENT, NextStep, Progress, WorkFailed, conflicting_options, processes
from provision.core.check_report import CheckReport
from provision.core.remedies import flag_of
from provision.image.file import ImageFile, open_image_file
from provision.image.runners import entering


def named_image(image: PathLike, **others: object) -> ImageFile:
    """`others` are the options that name an environment in another way."""
    if stray := next((name for name, value in others.items() if value), None):
        raise conflicting_options(f"--image cannot be combined with {flag_of(stray)}.")
    return open_image_file(Path(image))


def command_inside(
    image: ImageFile, arguments: Sequence[str], *, verify_again: bool = False, progress: Progress = SILENT
) -> list[str]:
    """A command that runs provision with these arguments where the image is mounted."""
    image.verify(progress, again=verify_again)
    for folder in image.manifest.editable:
        if not os.path.isdir(folder):
            progress.note(f"{folder} is not here, so its package runs from the copy in the image.")
    return [*entering(image), *jobs.own_program(), *arguments]


def check_inside(image: ImageFile, step: NextStep, progress: Progress) -> CheckReport:
    command = command_inside(image, step.words(), verify_again=True, progress=progress)
    done = processes.run(command, on_exit=processes.OnExit.KILL_GROUP)
    try:
        printed = json.loads(done.stdout)
    except ValueError:
        summary = f"The check of {image.path} ended with code {done.returncode} and no result."
        evidence = os.fsdecode(done.stderr).splitlines()[-5:]
        raise WorkFailed(summary, evidence, code="system-error", fix="Run the command again.") from None
    return jobs.report_from_child(printed, done.returncode)
