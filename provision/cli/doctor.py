"""doctor and repair: find the faults of any environment, and mend them."""

import gc
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from provision.cli.options import Folder, Json, Stack, Where

if TYPE_CHECKING:
    from provision.host.target import Target


@dataclass(frozen=True)
class Machine:
    target: Annotated[
        list[Path] | None,
        Option("--target", metavar="FILE", help="Judge for the machine that `probe --json` described."),
    ] = None
    gpu: Annotated[
        list[str] | None, Option("--gpu", metavar="8.6|NAME", help="Judge for this GPU. Repeatable.")
    ] = None
    driver: Annotated[
        str | None, Option("--driver", metavar="VERSION", help="Judge for this NVIDIA driver.")
    ] = None
    glibc: Annotated[str | None, Option("--glibc", metavar="VERSION", help="Judge for this glibc.")] = None

    def over(self, here: "Target") -> "Target":
        """Target files describe other machines whole; single flags only correct this one."""
        from provision.cli.choices import typed_target
        from provision.host import target as targets

        typed = typed_target(Stack(gpu=self.gpu, driver=self.driver, glibc=self.glibc))
        described = [targets.read_target_file(path) for path in self.target or ()]
        return typed.over(targets.common_target(described) if described else here)


def doctor(where: Where, machine: Machine, folder: Folder = None, as_json: Json = False) -> None:
    """Find the faults of any conda environment or venv, without running it."""
    # A short run that makes many objects and no garbage: collecting would take a tenth of its time.
    gc.disable()
    from provision.cli import choices, output
    from provision.cli.findings import harmless, show_findings
    from provision.core.findings import has_error
    from provision.diagnose.doctor import diagnose
    from provision.diagnose.machine import probe_outside

    prefix = choices.existing_prefix(where, folder, or_active=True)
    host = probe_outside(prefix)
    findings = diagnose(prefix, host, machine.over(host.target), os.environ)
    if as_json:
        output.show_json({"prefix": str(prefix), "findings": [finding.as_json() for finding in findings]})
    else:
        show_findings(findings)
        counts = {word: sum(one.severity == word for one in findings) for word in ("error", "warning")}
        faults = " and ".join(f"{count} {word}{'s' * (count > 1)}" for word, count in counts.items() if count)
        output.say(harmless(f"{faults or 'No faults found'} in {prefix}."))
    raise typer.Exit(int(has_error(findings)))


def repair(
    where: Where,
    machine: Machine,
    folder: Folder = None,
    imports: Annotated[
        list[str] | None, Option("--import", metavar="A,B", help="The imports that fail, in their order.")
    ] = None,
    log: Annotated[
        Path | None, Option("--log", metavar="FILE", help="A log that shows them.", readable=False)
    ] = None,
    cuda_home: Annotated[
        Path | None, Option("--cuda-home", metavar="DIR", help="A CUDA toolkit that is not found otherwise.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take the last repair back.")] = False,
    force: Annotated[bool, Option("--force", help="Undo even over files that have changed since.")] = False,
    as_json: Json = False,
) -> None:
    """Mend what doctor finds, verify it by importing, and keep a way back."""
    from provision.cli import choices, repair
    from provision.core.errors import BadInput
    from provision.environment.installation import Installation
    from provision.host.limits import fit_helpers, read_limits

    fit_helpers(read_limits())
    installation = Installation.at(choices.existing_prefix(where, folder, or_active=True))
    if undo and (imports or log or cuda_home):
        raise BadInput("--undo takes a whole repair back, and mends nothing.", fix="Give it alone.")
    if force and not undo:
        raise BadInput(
            "--force only has a meaning with --undo.", fix="To repair without a question, use --yes."
        )
    dialogue = repair.Dialogue(dry_run=dry_run, yes=yes, as_json=as_json)
    if undo:
        return repair.undo(installation.prefix, dialogue, force=force)
    case = repair.open_case(installation, machine, choices.split_commas(imports), log, cuda_home)
    raise typer.Exit(repair.mend(case, dialogue))
