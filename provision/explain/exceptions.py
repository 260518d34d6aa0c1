"""Words what the last exception of a log shows: a clash, a missing package, or only where to look next."""

import sys
from collections.abc import Iterable, Sequence

from provision.catalog.api_changes import PYTHON, package_api, package_apis, packages_of_class
from provision.catalog.known_packages import known_package
from provision.catalog.modules import is_well_known
from provision.core import Finding, NextStep, Remedy, next_step, shell_command
from provision.environment.packages import release
from provision.explain.clashes import (
    Clash,
    MissingName,
    borrowed_code,
    distribution_of,
    find_clash,
    frame_owner,
    measured_limit,
)
from provision.explain.examined import Examined
from provision.explain.failure import Failure, Frame

CLASH, PYTHON_CLASH, NOT_INSTALLED = "package-clash", "python-version-clash", "package-missing"
DEEP_DOCTOR = next_step("doctor", deep=True)
MIXED = "package-files-mixed"
_LONGEST_QUOTE = 300


def exception_finding(chain: Sequence[Failure], examined: Examined) -> Finding | None:
    clashes = [(failure, clash) for failure in chain if (clash := find_clash(failure, examined))]
    if clashes:
        failure, clash = min(clashes, key=lambda pair: pair[1].change is None)
        return _clash_finding(failure, clash, examined)
    # An exception that was handled says less than the one that ended the run.
    return _missing_package(chain[0], examined) or _mixed_files(chain[0], examined)


def _quoted(failure: Failure) -> str:
    text = str(failure)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE].rpartition(' ')[0]} ..."


def _user_of(caller: str | None, frame: Frame | None, examined: Examined) -> str:
    if caller:
        return examined.described(caller)
    return borrowed_code(frame) or (f"the code in {frame.path.rpartition('/')[2]}" if frame else "the code")


def _clash_finding(failure: Failure, clash: Clash, examined: Examined) -> Finding:
    user = _user_of(clash.caller, clash.frame, examined)
    provider = "This Python" if clash.provider == PYTHON else examined.described(clash.provider)
    age = "too new" if clash.direction == "too-new" else "too old"
    facts: dict[str, object] = {"provider": clash.provider, "caller": clash.caller, "prefix": examined.prefix}
    facts |= {"direction": clash.direction, "symbol": clash.symbol, "limit": clash.limit}
    for side, name in (("provider", clash.provider), ("caller", clash.caller)):
        if name in examined.distributions:
            facts[f"{side}_version"] = examined.distributions[name].version
    return Finding(
        code=PYTHON_CLASH if clash.provider == PYTHON else CLASH,
        severity="error",
        summary=f"{provider} is {age if clash.limit else f'probably {age}'} for {user}.",
        evidence=(_quoted(failure), _reason(clash, user)),
        remedy=_python_remedy(clash, examined)
        if clash.provider == PYTHON
        else _remedy(failure, clash, examined),
        facts={name: str(value) for name, value in facts.items() if value},
        imports=failure.imports,
    )


def _reason(clash: Clash, user: str) -> str:
    name = "Python" if clash.provider == PYTHON else clash.provider
    if change := clash.change:
        if clash.symbol:
            return f"{name} {change.version} {'removed' if change.is_removal else 'added'} {clash.symbol}."
        return f"This error comes with {name} {'from' if change.is_removal else 'before'} {change.version}."
    if clash.limit:
        return f"{user} requires {clash.limit}."
    if clash.symbol:
        return f"It uses {clash.symbol}, which this release of {name} does not have."
    return (
        f"The error is raised where it calls {name}." if clash.provider != PYTHON else "Its syntax is newer."
    )


def _remedy(failure: Failure, clash: Clash, examined: Examined) -> Remedy:
    provider, caller, change = clash.provider, clash.caller, clash.change
    is_too_new = clash.direction == "too-new"
    adapted = change.adapted(caller) if change and caller else None
    edit = f"change that line to use {change.edit}" if change and change.edit else None
    other_side = (
        f"use {adapted}" if adapted else caller and f"use a{' newer' if is_too_new else 'n older'} {caller}"
    )
    pin = clash.limit or _guessed_limit(clash, examined)
    this_side = f"use {pin}" if pin else f"use a{'n older' if is_too_new else ' newer'} {provider}"
    repair = examined.repair(failure.imports)

    if package_api(provider).stack:
        # Another torch means gigabytes, and another build of every extension.
        stack = None if is_too_new else examined.distributions.get(provider)
        held = measured_limit(caller, provider, stack.version) if caller and stack else None
        ways = [f"use {held}" if held else other_side, edit, f"{this_side}, in a new environment"]
        direct = [examined.install("pip", spec) for spec in filter(None, [held or adapted])]
        return Remedy(_choices(ways, is_searched=bool(caller)), *direct, *([repair] if caller else []))
    steps: list[NextStep | str] = []
    if pin:
        steps.append(examined.install("pip", pin))
    elif not is_too_new:
        steps.append(examined.upgrade(provider))
    other_way = None
    if not clash.limit:
        age = "newer" if is_too_new else "older"
        other_way = (
            f"{'a newer' if is_too_new else 'an older'} {provider} if the code is the {age} of the two"
        )
    advice = _choices([this_side, other_side, edit, other_way], is_searched=True)
    spelling = (
        "If you wrote that line, check its spelling first. " if clash.frame and not (caller or change) else ""
    )
    return Remedy(spelling + advice, *steps, repair)


def _choices(ways: Iterable[str | None], is_searched: bool) -> str:
    text = ", or ".join(filter(None, ways))
    search = " repair searches for the smallest change that works." if is_searched else ""
    return f"{text[0].upper()}{text[1:]}.{search}"


def _guessed_limit(clash: Clash, examined: Examined) -> str | None:
    """One series away from the installed version, in the likely direction."""
    installed = examined.distributions.get(clash.provider)
    version = release(installed.version) if installed else None
    if version is None:
        return None
    if clash.direction == "too-new":
        return f"{clash.provider}<{version.series}"
    return f"{clash.provider}>={version.major}.{version.minor + 1}"


def _python_remedy(clash: Clash, examined: Examined) -> Remedy:
    version = clash.change.version if clash.change else None
    is_too_new = clash.direction == "too-new"
    wanted = version and (f"{version.major}.{version.minor - 1}" if is_too_new else str(version))
    python = f"Python {wanted} or {'older' if is_too_new else 'newer'}" if wanted else "a newer Python"
    package = clash.caller and f"use a{' newer' if is_too_new else 'n older'} {clash.caller}"
    steps: list[NextStep | str] = [next_step("create", python=wanted)] if wanted else []
    if clash.symbol.startswith("distutils"):
        package = "install setuptools, which has a copy of distutils"
        steps.insert(0, examined.install("pip", "setuptools"))
    elif clash.caller:
        steps.insert(0, examined.upgrade(clash.caller) if is_too_new else examined.repair(()))
    return Remedy(_choices([package, f"use {python}"], is_searched=False), *steps)


def _missing_package(failure: Failure, examined: Examined) -> Finding | None:
    missing = MissingName.of(failure)
    if missing is None or not missing.is_whole_package or missing.module in sys.stdlib_module_names:
        return None
    name, frame = distribution_of(missing.module), failure.raised_in
    caller = frame_owner(frame, examined)
    # Any other name may be one of the user's own folders. A stranger on PyPI could have taken it.
    is_known = is_well_known(name)
    if not (is_known or caller or borrowed_code(frame)):
        return None
    if name in examined.distributions:
        summary = f"{name} is installed in {examined.prefix}, but the Python that ran does not find it."
        step = next_step(
            "run", "--", "python", "-c", f"import {missing.module}", prefix=examined.prefix or False
        )
        remedy = Remedy("Activate that environment, or start the program through run:", step)
    elif package_api(name).stack or known_package(name).needs_planning:
        summary = f"{name} is not installed, and {_user_of(caller, frame, examined)} imports it."
        advice = "It must be the build for your torch and CUDA, which pip alone does not choose. create does:"
        remedy = Remedy(advice, next_step("create", pip=name != "torch" and name))
    else:
        summary = f"{name} is not installed, and {_user_of(caller, frame, examined)} imports it."
        check = "" if is_known else f" Check first that {name} is its name on PyPI."
        advice = f"Install it with the Python that runs the program.{check}"
        remedy = Remedy(advice, examined.install("pip", name))
    facts = {"package": name} | ({"caller": caller} if caller else {})
    return Finding(NOT_INSTALLED, "error", summary, (_quoted(failure),), remedy, facts, failure.imports)


def _mixed_files(failure: Failure, examined: Examined) -> Finding | None:
    """No release fails to import a part of itself."""
    missing, frame = MissingName.of(failure), failure.raised_in
    if not (missing and missing.module and frame and frame.is_importing and frame.module):
        return None
    if frame.module.partition(".")[0] != missing.module.partition(".")[0]:
        return None
    name = distribution_of(frame.module, examined)
    summary = f"{examined.described(name)} lacks a part of itself: two releases are probably mixed."
    advice = (
        "In a notebook, restart the kernel: it still holds the earlier release. Otherwise uninstall it, and"
        " any package that installs the same module, and install it again. doctor lists such packages."
    )
    spec = examined.described(name).replace(" ", "==")
    reinstall = shell_command("python", "-m", "pip", "install", "--force-reinstall", "--no-deps", spec)
    steps = filter(
        None, [examined.other_command(reinstall), next_step("doctor", prefix=examined.prefix or False)]
    )
    remedy = Remedy(advice, *steps)
    return Finding(MIXED, "error", summary, (_quoted(failure),), remedy, {"package": name}, failure.imports)


def unknown_error_remedy(failure: Failure, examined: Examined, *, is_alone: bool) -> Remedy:
    """A step for an exception whose cause is not known. `is_alone` if the log shows no other error."""
    frame, missing = failure.raised_in, MissingName.of(failure)
    package = frame_owner(frame, examined)
    if missing and missing.is_whole_package:
        advice = (
            f"If {missing.module} is a folder of your project, run from the folder above it, or add that to"
        )
        return Remedy(f"{advice} PYTHONPATH. If it is a package, install it.")
    if failure.imports:
        advice = "An import should not fail. repair reproduces this one, and searches for versions that work:"
        return Remedy(advice, examined.repair(failure.imports))
    provider = None
    if missing:
        owners = packages_of_class(missing.owner.partition(".")[0])
        provider = distribution_of(missing.module) if missing.module else next(iter(owners), None)
    if provider in package_apis() and provider != PYTHON:
        advice = (
            f"Check the spelling. If it is right, the code was written for another release of {provider}:"
        )
        return Remedy(advice, examined.repair(()))
    if package:
        advice = (
            f"Check what your code passes to {package}, and search its issue tracker for the message. If"
            " this code worked before, or is someone else's, try the packages of the day that it last worked:"
        )
        return Remedy(advice, next_step("create", as_of="YYYY-MM-DD"))
    if not is_alone:
        return Remedy("It may follow from an earlier error in the log. Fix that one first.")
    if frame and not borrowed_code(frame):
        return Remedy(f"Nothing points to the environment. Look at the last frame, in {frame.path}.")
    return Remedy(
        "Give the whole traceback if there is one. This imports every installed package:", DEEP_DOCTOR
    )
