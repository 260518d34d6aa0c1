"""The packages that go with a build."""

from collections.abc import Iterator
from dataclasses import replace

from provision.catalog import FRAMEWORKS, Build, Catalog, Source
from provision.catalog.model import DeviceMatch, TiedPackage
from provision.core import BadInput, Manager, Version, conda_name, conflicting_options, pip_name
from provision.plan.candidates import Request
from provision.plan.compiler import compiler_pins
from provision.plan.model import Pin
from provision.plan.pyg import PygChoice, pyg_pins


def reject_contradictions(request: Request) -> None:
    recipe, framework = request.recipe, request.recipe.framework
    others = [
        name for name in FRAMEWORKS if name != framework and name in (*recipe.versions, *recipe.features)
    ]
    if recipe.wants_pyg and framework != "torch":
        others = ["PyG, which needs torch"]
    if others:
        summary = f"The request is for {framework}, and also for {others[0]}."
        evidence = ["Each needs CUDA libraries of its own version."]
        fix = "Make one project for each with --dir, or remove one from the flags and provision.yml."
        raise BadInput(summary, evidence, code="conflicting-options", fix=fix)
    flags = dict.fromkeys(request.catalog.frameworks[framework].planned_names, f"--{framework} and --cuda")
    flags["python"] = "--python"
    named = {conda_name(spec): spec for spec in recipe.add} | {pip_name(spec): spec for spec in recipe.pip}
    for name, spec in named.items():
        if name in flags:
            summary = f"'{spec}' cannot be added by hand: the rest of the stack is chosen to match it."
            raise conflicting_options(summary, f"Remove it, and use {flags[name]} instead.")


def pins_for(request: Request, build: Build, python: Version, pyg: PygChoice | None) -> tuple[Pin, ...]:
    recipe = request.recipe
    planned = (
        Pin("python", "conda", f"python={python}"),
        Pin("pip", "conda", "pip"),
        *_framework_pins(request, build),
        *_cuda_libraries(build),
        *(pyg_pins(pyg, build, python, request.catalog) if pyg else ()),
        *compiler_pins(recipe, build, request.catalog),
        *_known_pins(request, build),
    )
    # A PyG that the recipe names replaces the planner's; its extensions stay.
    named = {"torch-geometric"} & {pip_name(spec) for spec in recipe.pip if len(spec) > len(pip_name(spec))}
    return (
        *{pin.name: pin for pin in planned if pin.name not in named}.values(),
        *(Pin(conda_name(spec), "conda", spec, requested=True) for spec in recipe.add),
        *(_requested_wheel(spec, build, request.catalog) for spec in recipe.pip),
    )


def _cuda_libraries(build: Build) -> Iterator[Pin]:
    why = f"{build.framework} {build.version} needs it, and does not bring it along."
    yield from (Pin(conda_name(spec), "conda", spec, why) for spec in build.needs.get("conda", ()))
    yield from (Pin(pip_name(spec), "pip", spec, why) for spec in build.needs.get("pip", ()))


def _framework_pins(request: Request, build: Build) -> Iterator[Pin]:
    framework, cuda = request.catalog.frameworks[build.framework], build.cuda
    if build.source == Source.CONDA_FORGE:
        patterns = framework.conda_builds
        variant = patterns["cuda"].format(major=cuda.major, minor=cuda.minor) if cuda else patterns["cpu"]
        why = "without the build string the solver may pick another variant, and say nothing."
        yield Pin(framework.name, "conda", f"{framework.conda}={build.version}={variant}", why)
    else:
        why = f"this version on {build.source.label} is the {f'CUDA {cuda}' if cuda else 'CPU'} build."
        spec = build.wheel_spec(build.wheel or framework.name, str(build.version))
        yield Pin(framework.name, "pip", spec, why, index=build.source.wheel_index)
    yield from (_tied_pin(request.catalog.tied[name], build) for name in request.companions)
    if cuda and build.source == Source.CONDA_FORGE:
        name = "cuda-version" if cuda.major >= 12 else "cudatoolkit"
        yield Pin(name, "conda", f"{name}={cuda}", f"keeps the CUDA libraries at {framework.name}'s version.")


def _tied_pin(package: TiedPackage, build: Build) -> Pin:
    """Takes a tied package from the same source as its framework."""
    name, version = package.name, package.version_for(build)
    if build.source != Source.CONDA_FORGE:
        why = f"the release that loads under {build.framework} {build.version}." if version else ""
        spec = build.wheel_spec(name, version) if version else name
        return Pin(name, "pip", spec, why, index=build.source.wheel_index)
    series = f"{Version.parse(version).series}.*" if version else "*"
    if package.conda_device != DeviceMatch.BUILD_STRING:
        return Pin(name, "conda", f"{package.conda}={series}")
    spec = f"{package.conda}={series}={'cuda*' if build.cuda else 'cpu*'}"
    return Pin(name, "conda", spec, "its operators must be built for the same device.")


def _requested_wheel(spec: str, build: Build, catalog: Catalog) -> Pin:
    """A tied package follows the framework. Companions and PyG's extensions have flags for that instead."""
    name = pip_name(spec)
    package = catalog.tied.get(name)
    follows = (
        package and package.framework == build.framework and not (package.default or package.maker_index)
    )
    if not package or not follows or not package.has_route(build.source, build):
        return Pin(name, "pip", spec, requested=True)
    if len(spec) == len(name):
        return replace(_tied_pin(package, build), requested=True)
    return Pin(name, "pip", spec, requested=True, index=build.source.wheel_index)


def _known_pins(request: Request, build: Build) -> Iterator[Pin]:
    # Any conda package may depend on NumPy, so then conda must install it.
    shared: Manager = "conda" if build.source == Source.CONDA_FORGE or request.recipe.add else "pip"
    known = [
        pin
        for pin in request.catalog.pins
        if pin.concerns(build)
        if pin.gpus is None
        or (build.cuda and any(gpu.capability in pin.gpus for gpu in request.recipe.target.gpus))
    ]
    for pin in known:
        manager: Manager = shared if pin.manager == "either" else "conda" if pin.manager == "conda" else "pip"
        yield Pin(pin.name, manager, pin.name + pin.spec, pin.reason)
    if all(pin.name != "numpy" for pin in known):
        yield Pin("numpy", shared, "numpy")
