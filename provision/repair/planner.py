"""From findings to the least invasive steps. Nothing is changed here.

These facts of a finding ask for a step:
  manager, with install (specs) or reinstall (a conda package)      other packages
  preload, preload_cuda (packages)                                  libraries that Python loads first
  drop_from and drop (entries), expose, toolkit, no_user_site       a correction to activation
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from provision.backends.conditions import Conditions
from provision.core.errors import ProvisionError
from provision.core.findings import Finding
from provision.core.progress import Progress
from provision.core.specs import Manager
from provision.diagnose.subject import Subject
from provision.lockfile.model import Package
from provision.repair.activation import CorrectActivation, Corrections, cuda_libraries_in_lib
from provision.repair.preload import Preload, unshadowed
from provision.repair.step import Step

_REMEDIES = {"manager", "preload", "preload_cuda", "drop", "toolkit", "no_user_site"}


@dataclass(frozen=True)
class Treatment:
    steps: list[Step]
    mends: list[Finding]
    # Those for which no package could be had, with the reason.
    obstacles: list[tuple[Finding, ProvisionError]]

    @property
    def description(self) -> list[str]:
        return [line for step in self.steps for line in step.description]


def has_remedy(finding: Finding) -> bool:
    """A remark is acted on only where that just points at a toolkit that is already there."""
    return bool(_REMEDIES & finding.facts.keys()) and (
        finding.severity != "info" or "toolkit" in finding.facts
    )


def plan(subject: Subject, findings: Sequence[Finding], progress: Progress) -> Treatment:
    mends: list[Finding] = []
    obstacles, swaps = [], []
    # While ~/.local hides packages, the other findings may be about those; the next round sees the real ones.
    hiding = [finding for finding in findings if "no_user_site" in finding.facts]
    for finding in hiding or filter(has_remedy, findings):
        try:
            if "manager" in finding.facts:
                # Chosen again for each that joins, so that the choices agree and one obstacle stops only one.
                swaps = _package_steps(subject, [*mends, finding], progress)
            mends.append(finding)
        except ProvisionError as error:
            obstacles.append((finding, error))
    return Treatment([*swaps, *_loading_steps(subject, mends)], mends, obstacles)


def _loading_steps(subject: Subject, findings: list[Finding]) -> Iterator[Step]:
    packages = [name for one in findings for name in one.facts.get("preload_cuda", "").split(",") if name]
    runtime = any("preload" in finding.facts for finding in findings)
    if runtime or packages:
        yield Preload(subject, runtime, {package: unshadowed(subject, package) for package in packages})
    if corrections := reduce(or_, (_corrections(subject, finding) for finding in findings), Corrections()):
        yield CorrectActivation(subject.prefix, corrections)


def _corrections(subject: Subject, finding: Finding) -> Corrections:
    facts = finding.facts if subject.installation.is_conda else {}
    return Corrections(
        drops={facts["drop_from"]: facts["drop"].split(":")} if "drop" in facts else {},
        toolkit=facts.get("toolkit", ""),
        no_user_site="no_user_site" in facts,
        exposed=cuda_libraries_in_lib(subject) if "expose" in facts else [],
    )


def _wishes(findings: list[Finding], key: str) -> list[tuple[Manager, str]]:
    return [
        ("conda" if finding.facts["manager"] == "conda" else "pip", spec)
        for finding in findings
        for spec in finding.facts.get(key, "").split()
    ]


def _package_steps(subject: Subject, findings: list[Finding], progress: Progress) -> list[Step]:
    from provision.repair.conda_choice import as_package, choose_conda
    from provision.repair.locked_choice import LockedProject
    from provision.repair.swap import Swap
    from provision.repair.wheel_choice import choose_wheels

    installation, project = subject.installation, LockedProject.of(subject.prefix)
    wishes = _wishes(findings, "install")
    locked = [wish for wish in wishes if project and project.governs(*wish)]
    choice = project.choose(subject, locked, progress) if project and locked else None
    specs = {m: [wish[1] for wish in wishes if wish[0] == m and wish not in locked] for m in ("conda", "pip")}
    glibc = min(subject.host.glibc, subject.target.glibc or subject.host.glibc)
    conditions = Conditions(subject.host.platform, glibc, subject.torch.cuda if subject.torch else None)
    packages: list[Package] = [
        *(as_package(installation.conda[name]) for _, name in _wishes(findings, "reinstall")),
        *(choose_conda(installation, specs["conda"], conditions) if specs["conda"] else ()),
        *(choose_wheels(subject, specs["pip"], conditions) if specs["pip"] else ()),
        *(choice.packages if choice else ()),
    ]
    distinct = list({package.name: package for package in packages}.values())
    swaps = (
        [Swap(installation, distinct, choice.leaving if choice else (), specs["conda"])] if distinct else []
    )
    return [*swaps, *([choice.relock] if choice and choice.relock else [])]
