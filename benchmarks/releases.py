"""Times the quick commands side by side with another installation of provision, such as an older release."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import Contender, measure_alternately

THIS = Path(sys.executable).parent / "provision"
QUICK_COMMANDS = ("--help", "plan --gpu A100 --driver 550")


def compare(command: str, other: Path, folder: Path, rounds: int) -> str:
    """One row of the table."""
    print(f"{command}: ", end="", flush=True)
    contenders = {
        name: Contender([[program, *command.split()]], folder, os.environ)
        for name, program in (("this", THIS), ("other", other))
    }
    medians = measure_alternately(contenders, rounds, warm_up=True)
    ours, theirs = medians["this"].seconds, medians["other"].seconds
    return f"| `{command}` | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", metavar="OTHER_PROVISION", help="the other installation's provision command")
    parser.add_argument(
        "project",
        metavar="PROJECT",
        nargs="?",
        type=Path,
        default=Path(),
        help="a project folder whose environment is already created (default: the current folder)",
    )
    parser.add_argument("--rounds", type=int, default=15, help="timed runs of each command (default: 15)")
    parser.add_argument(
        "--no-check", action="store_true", help="time `create --no-check` instead of `create`"
    )
    arguments = parser.parse_args()
    if not (found := shutil.which(arguments.other)):
        parser.error(f"{arguments.other} is not a program.")
    if not (arguments.project / "conda-lock.yml").is_file():
        parser.error(f"{arguments.project} has no conda-lock.yml. Run `provision create` there first.")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    other = Path(found).absolute()
    # An empty folder, so that the project's recipe does not affect the plan.
    with tempfile.TemporaryDirectory() as empty:
        rows = [compare(command, other, Path(empty), arguments.rounds) for command in QUICK_COMMANDS]
    create = "create --no-check" if arguments.no_check else "create"
    rows.append(compare(create, other, arguments.project, arguments.rounds))
    print(
        f"\nMedians of {arguments.rounds} alternating runs. A ratio below 1 means that this one is faster.\n"
    )
    print("| Command | This | Other | Ratio |", "|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
