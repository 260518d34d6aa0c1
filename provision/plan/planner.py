"""Ranks the stacks that satisfy a recipe, and explains each."""

from collections.abc import Iterator
from dataclasses import replace

from provision.catalog import Build
from provision.core import BadInput
from provision.plan.candidates import Option, Request
from provision.plan.compatibility import at_least, machine_code, runs_from_ptx
from provision.plan.compiler import nvcc_origin
from provision.plan.model import Plan
from provision.plan.package_refusal import refuse_packages, reject_namesakes
from provision.plan.package_warnings import package_warnings
from provision.plan.packages import pins_for, reject_contradictions
from provision.plan.pyg import PygChoice, wheels_glibc
from provision.plan.refusal import refuse
from provision.smoke.standalone.archs import ptx_for


def rank_plans(request: Request) -> Iterator[Plan]:
    """Returns at least one plan, best first. If no stack fits, it raises at once."""
    if request.recipe.cuda == "auto" and not request.recipe.target.gpus:
        raise BadInput(
            "No GPU was found here, so provision cannot choose a CUDA version.",
            ["That is normal on a login node."],
            code="target-unknown",
            fix="Add --gpu A100 to name the GPU that will run it (and --driver VERSION, if you know it), "
            "--cuda 12.6 to name a CUDA version, or --cuda cpu for no GPU.",
        )
    reject_contradictions(request)
    reject_namesakes(request)
    if not (options := request.options()):
        builds = request.fitting_builds()
        raise refuse_packages(request, builds) if builds else refuse(request)
    # Compiling takes minutes, so an older torch with prebuilt extensions comes before a newer one without.
    return (
        plan
        for compiling in (False, True)
        for option in options
        for pyg in request.pyg(option.build, option.python)
        if compiling == (pyg is not None and pyg.route == "source")
        for plan in _with_later_libraries(_plan(request, option, pyg), request)
    )


def _with_later_libraries(plan: Plan, request: Request) -> Iterator[Plan]:
    """conda-forge's builds accept later libraries of their CUDA major, and a mirror may have only those."""
    yield plan
    cuda = plan.build.cuda
    exact = next((pin for pin in plan.pins if pin.name == "cuda-version" and not pin.requested), None)
    if cuda and exact and "nvcc" not in request.recipe.features:
        spec = f"cuda-version>={cuda},<{cuda.major + 1}"
        later = replace(exact, spec=spec, reason="later libraries also run this build.")
        yield replace(plan, pins=tuple(later if pin is exact else pin for pin in plan.pins))


def _plan(request: Request, option: Option, pyg: PygChoice | None) -> Plan:
    build, route = option.build, pyg.route if pyg else None
    floors = [
        one.build.glibc for one in option.routes if one.kind != "pypi" and one.build and one.build.glibc
    ]
    floors += [wheels_glibc(build, request.catalog)] if route == "index" else []
    pinned = {name: version for one in option.routes for name, version in one.companions.items()}
    companions = {name: pinned.get(name, own) for name, own in build.companions.items()}
    if floors or pinned:
        build = replace(build, glibc=max([build.glibc, *floors]), companions=companions)
    option = replace(option, build=build)
    reasons = [*_reasons(request, option, prebuilt=route not in (None, "source"))]
    reasons += [str(one) for one in option.routes if one.kind != "pypi" or one.build]
    warnings = (*_warnings(request, build), *package_warnings(request, option))
    pins = pins_for(request, option, pyg)
    return Plan(build, option.python, pins, tuple(reasons), warnings, route, option.routes)


def _reasons(request: Request, option: Option, *, prebuilt: bool) -> Iterator[str]:
    recipe, target, build, python = request.recipe, request.recipe.target, option.build, option.python
    kind = "build with prebuilt PyG extensions" if prebuilt else "build"
    if choosing := [
        one.wanted.name for one in option.routes if one.build or one.wanted.cuda or one.companions
    ]:
        kind += f" for {', '.join(choosing)}"
    yield f"{build} is the newest {kind} that fits the request{' and the target' if target.gpus else ''}."
    if build.cuda:
        for gpu in target.gpus if build.framework else ():
            if cubin := machine_code(build, gpu):
                yield f"{gpu} runs its {cubin} kernels ({build.basis})."
        release = request.catalog.cuda_release(build.cuda)
        if target.driver and at_least(target.driver, release.driver):
            yield f"Driver {target.driver} runs CUDA {build.cuda}."
        elif target.driver:
            yield (
                f"Driver {target.driver} runs CUDA {build.cuda} by minor-version compatibility "
                f"(from {release.driver_floor}); only compiling PTX would need {release.driver}."
            )
    if not recipe.python and recipe.cutoff:
        yield f"Of its Pythons ({build.pythons}), {python} best suits packages of {recipe.cutoff}."
    elif not recipe.python:
        yield f"Python {python} is the best supported of those that it has ({build.pythons})."


def _warnings(request: Request, build: Build) -> Iterator[str]:
    target, catalog = request.recipe.target, request.catalog
    if build.basis == "assumed":
        yield f"{build} is newer than the catalog. The check after installing will show whether it works."
    for workaround in catalog.workarounds_for(build, target.glibc):
        yield f"Activation sets {workaround.variable}={workaround.value}: {workaround.reason}"
    if not build.cuda:
        return
    if nvcc_origin(request.recipe, build, catalog, use_archives=request.use_vendors) == "machine":
        yield f"conda-forge has no nvcc for CUDA {build.cuda}, so --with-nvcc needs a toolkit on the machine."
    for gpu in target.gpus:
        first = family.cuda.first if (family := catalog.gpus.get(gpu.capability)) else None
        needed = catalog.cuda[first].driver if first and first in catalog.cuda else None
        if needed and target.driver and target.driver.major < needed.major:
            yield f"Driver {target.driver} is older than {gpu}, which came with {needed}. Check --driver."
        if machine_code(build, gpu):
            if first and build.cuda < first:
                yield (
                    f"{gpu} is newer than CUDA {build.cuda}. Most things run on it, but FFTs, or kernels "
                    f"that are compiled at run time, fail. CUDA {first} is the first that knows it."
                )
            continue
        if runs_from_ptx(build, gpu, target, catalog):
            yield (
                f"No build has kernels for {gpu}. "
                f"The driver will compile {ptx_for(build.archs, gpu.numbers)} "
                "on first use, which can take many minutes, and may fail. The check on that GPU will show."
            )
        else:
            yield f"{gpu} is newer than the catalog. The check on that GPU will show whether this build runs."
    if not target.driver:
        floor = catalog.cuda_release(build.cuda).driver_floor
        yield f"The target's driver is unknown; this needs {floor} or newer. Give --driver to check that."
    if not target.gpus and build.framework:
        archs = " ".join(build.archs)
        yield f"The target's GPU is unknown; this has kernels for {archs}. Give --gpu to check that."
