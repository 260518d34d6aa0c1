"""Says why a package fits none of the stacks, and what to ask for instead."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from provision.catalog import Build
from provision.catalog.import_rules import import_rules
from provision.catalog.vendors import VENDOR_VARIABLE
from provision.core import BadInput, NextStep, Remedy, Version, first_lines, retry_with, shell_command
from provision.plan.candidates import Option, Request
from provision.plan.compatibility import driver_support
from provision.plan.routes import Router, Wanted
from provision.smoke.standalone.archs import DriverSupport


class PackageRefused(BadInput):
    package = ""
    # The requirement that would compile it, where only git has its source.
    from_git = ""


def reject_namesakes(request: Request) -> None:
    for wanted in request.wanted:
        if (namesake := wanted.row.namesake) and "://" not in wanted.spec and wanted.is_requested:
            raise PackageRefused(
                f"PyPI's {wanted.name} is not NVIDIA's: it is {namesake.what}.",
                code="wrong-package",
                fix=f"For NVIDIA's, use {shell_command('--pip', namesake.line)} instead.",
            )


def refuse_packages(request: Request, builds: list[Build], *, is_locked: bool = False) -> PackageRefused:
    """`builds` would do without the packages. The best comes first."""
    routers = [request.router(build, python) for build in builds for python in request.pythons(build)]
    hopeless = [one for one in request.wanted if not any(router.route(one) for router in routers)]
    router = routers[0]
    culprits = hopeless[:1] or [one for one in request.wanted if not router.route(one)]
    wanted = culprits[0]
    label = f"'{wanted.spec}'" if wanted.is_requested else f"{wanted.name}, which your packages need,"
    others = [one.name for one in request.wanted if one not in culprits and not hopeless]
    stack = f"the locked {router.build}" if is_locked else str(router.build)
    if len(builds) > 1 and not is_locked:
        stack += f", or with any other stack that suits {', '.join(others) or 'the request and the target'}"
    refusal = PackageRefused(
        f"{label} cannot be installed with {stack}.",
        _reasons(request, router, wanted),
        code="package-does-not-fit",
        fix=_remedy(request, router, wanted),
    )
    refusal.package, refusal.from_git = wanted.name, _from_git(router, wanted)
    return refusal


def _reasons(request: Request, router: Router, wanted: Wanted) -> Iterator[str]:
    driver, cuda = request.recipe.target.driver, wanted.cuda and Version.parse(f"{wanted.cuda}.0")
    if obstacle := router.obstacle(wanted):
        yield obstacle
        if cuda and driver_support(cuda, driver, request.catalog) is DriverSupport.NONE:
            floor = request.catalog.cuda_release(cuda).driver_floor
            yield f"CUDA {wanted.cuda} needs driver {floor} or newer, and the target has {driver}."
        return
    builds = [one for one in wanted.row.builds if one.versions.overlaps(wanted.specifier)]
    misfits = ((one, router.misfit(one)) for one in builds)
    lines = (
        f"{one.distribution or wanted.name}{one.versions.specifier} {why}." for one, why in misfits if why
    )
    yield from first_lines(lines, 3)
    if wanted.row.source and router.build.cuda not in wanted.row.source.cuda:
        yield f"Compiling it needs {wanted.row.source.cuda}."
    elif wanted.row.source:
        releases = wanted.row.source.releases_for(router.build.version)
        if not releases.overlaps(wanted.specifier):
            yield f"Only {wanted.name}{releases.specifier} compiles against {router.build}."
    if not request.use_vendors and any(one.file or one.page for one in builds):
        yield f"{VENDOR_VARIABLE}=none turns off its maker's wheels."


def _remedy(request: Request, router: Router, wanted: Wanted) -> Remedy:
    if option := nearest_option(request):
        return Remedy(f"{option.build} suits it:", retry_for(request, option))
    cuda = router.build.cuda
    if cuda and wanted.cuda and (renamed := for_cuda(wanted.spec, cuda.major)):
        return Remedy(f"Use {shell_command('--pip', renamed)} instead.")
    if line := _from_git(router, wanted):
        return Remedy(f"To compile it, name its repository or a copy of it: {shell_command('--pip', line)}")
    if wanted.specifier and request.with_choices(pip=(wanted.name,)).options():
        return Remedy(f"Another release of it fits. Use --pip {wanted.name}, with no version.")
    return Remedy("Leave it out, or make this environment for another machine with --gpu and --driver.")


def _from_git(router: Router, wanted: Wanted) -> str:
    source = wanted.row.source
    return (
        f"{wanted.name} @ {source.address()}" if source and source.git and not router.obstacle(wanted) else ""
    )


def for_cuda(spec: str, major: int) -> str:
    """The same package for another CUDA, without its version. Empty if its name does not follow CUDA's."""
    wanted = Wanted(spec)
    if re.search(r"cu(da)?\d\d", wanted.extras):
        extras = re.sub(r"(cu(?:da)?)\d+", rf"\g<1>{major}", wanted.extras)
        return f"{wanted.name}[{extras}]"
    for pattern, template in import_rules().renamed_by_cuda.items():
        if found := re.fullmatch(pattern, wanted.name):
            return found.expand(template.format(major=major))
    return wanted.row.same_files


def nearest_option(request: Request, *, prebuilt: bool = False) -> Option | None:
    """With as few of the user's choices given up as possible. The CPU stays the CPU, and CUDA stays CUDA."""
    recipe = request.recipe
    free: dict[str, Any] = {"source": None, "python": None, "cuda": "cpu" if recipe.cuda == "cpu" else "auto"}
    free |= {recipe.framework: None} if recipe.framework else {}
    movable = [key for key in free if recipe.choice(key) != free[key]]
    for count in range(len(movable) + 1):
        for moved in combinations(movable, count):
            options = request.with_choices(**{key: free[key] for key in moved}).options()
            if options and not (prebuilt and options[0].compiles):
                return options[0]
    return None


def retry_for(request: Request, option: Option) -> NextStep:
    build, recipe = option.build, request.recipe
    options = {build.framework: str(build.version)} if build.framework else {}
    options |= {"cuda": str(build.cuda or "cpu")}
    options |= {"python": str(option.python)} if recipe.python not in (None, option.python) else {}
    options |= {"source": build.source.value} if recipe.source not in (None, build.source) else {}
    return retry_with(**options)
