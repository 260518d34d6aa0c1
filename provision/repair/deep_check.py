"""`doctor --deep`: imports every installed package, and runs the catalog's exercise where there is one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from provision.check.probe import ProbeFailure
from provision.core import Finding, Progress, Remedy, Severity, join_truncated, next_step, pip_name, redact
from provision.core.findings import SEVERITIES
from provision.diagnose.requirements import InstalledNeeds
from provision.diagnose.subject import Subject
from provision.repair.bench import Bench, with_bytecode_folder
from provision.repair.reported import IMPORT_FAILS


def with_failing_imports(findings: list[Finding], subject: Subject, progress: Progress) -> list[Finding]:
    """Adds one finding for each error, however many packages fail with it, unless its cause is among them."""
    with with_bytecode_folder(subject.installation, subject.environ) as environ:
        bench = Bench(replace(subject, environ=environ))
        site = subject.installation.site
        names = [name for name, one in subject.distributions.items() if one.folder.parent == site]
        # pip, once imported, changes how setuptools loads.
        owners = {test: name for name in sorted(names, key="pip".__eq__) for test in bench.tests_of(name)}
        progress.step(f"Importing {len(set(owners.values()))} packages")
        by_error: dict[str, dict[str, ProbeFailure]] = {}
        failed: set[str] = set()
        for test, failure in bench.failing(owners):
            if owners[test] not in failed:
                by_error.setdefault(failure.error, {})[test] = failure
                failed.add(owners[test])
    errors = [one for one in findings if one.severity == "error"]
    explained = {
        pip_name(name.partition(".")[0])
        for one in errors
        for name in (one.facts.get("package", ""), *one.imports[-1:])
    }
    found = _findings(subject, by_error, owners)
    more = (one for one in found if explained.isdisjoint(map(pip_name, (one.facts["package"], *one.imports))))
    return sorted([*findings, *more], key=lambda finding: SEVERITIES.index(finding.severity))


def _findings(
    subject: Subject, by_error: dict[str, dict[str, ProbeFailure]], owners: dict[str, str]
) -> Iterator[Finding]:
    required = {need.name for need in InstalledNeeds(subject).all}
    for error, failures in by_error.items():
        failure, names = next(iter(failures.values())), [owners[test] for test in failures]
        modules = tuple(test.split()[1] for test in failures)
        is_for_elsewhere = failure.needs_a_gpu and not subject.host.driver.version
        # A dependency that its users load only for an optional feature, or on another system.
        is_unused = required.issuperset(names) and re.search(r"No module named '\w+'|[Ww]indows|macOS", error)
        severity: Severity = "error"
        remedy = Remedy(
            "Search for versions that work:", next_step("repair", prefix=subject.prefix, import_=modules[0])
        )
        if is_for_elsewhere or is_unused:
            severity = "info"
            remedy = (
                Remedy("Run it on a node with a GPU.")
                if is_for_elsewhere
                else Remedy("That matters only if you use it.")
            )
        verb = "import" if any("\n" not in test for test in failures) else "pass our test"
        who = join_truncated(str(subject.distributions[name]) for name in names)
        summary = f"{who} {'does' if len(names) == 1 else 'do'} not {verb}."
        yield Finding(
            IMPORT_FAILS, severity, summary, (redact(error),), remedy, {"package": names[0]}, modules[:1]
        )
