"""The packages that go with a build."""

from collections.abc import Iterator
from dataclasses import replace

from provision.catalog import DEFAULT_FRAMEWORK, Build, Catalog, Source, library_facts
from provision.catalog.model import DeviceMatch, TiedPackage
from provision.core import BadInput, Manager, Version, conda_name, conflicting_options, pip_name
from provision.plan.candidates import Option, Request
from provision.plan.compiler import compiler_pins
from provision.plan.model import Pin
from provision.plan.pyg import PygChoice, pyg_pins
from provision.plan.routes import Route
from provision.recipe.model import Recipe


def reject_contradictions(request: Request) -> None:
    recipe, catalog = request.recipe, request.catalog
    sharing = {build.framework for build in catalog.builds if build.beside_torch}
    first, *others = recipe.frameworks or [""]
    clashing = [name for name in others if first != DEFAULT_FRAMEWORK or name not in sharing]
    if recipe.wants_pyg and first != "torch":
        clashing = ["PyG, which needs torch"]
    if clashing:
        summary = f"The request is for {first or 'no framework'}, and also for {clashing[0]}."
        evidence = ["Each needs CUDA libraries of its own version."] if first else []
        fix = "Make one project for each with --dir, or remove one from the flags and provision.yml."
        if first in sharing and recipe.wants_pyg:
            fix = f"To have torch beside {first}, add --torch auto."
        raise BadInput(summary, evidence, code="conflicting-options", fix=fix)
    flags = {
        name: f"--{framework} and --cuda"
        for framework in recipe.frameworks or [DEFAULT_FRAMEWORK]
        for name in catalog.frameworks[framework].planned_names
    }
    flags["python"] = "--python"
    named = {conda_name(spec): spec for spec in recipe.add} | {pip_name(spec): spec for spec in recipe.pip}
    for name, spec in named.items():
        if name in flags:
            summary = f"'{spec}' cannot be added by hand: the rest of the stack is chosen to match it."
            raise conflicting_options(summary, f"Remove it, and use {flags[name]} instead.")


def pins_for(request: Request, option: Option, pyg: PygChoice | None) -> tuple[Pin, ...]:
    recipe, build, python = request.recipe, option.build, option.python
    planned = (
        Pin("python", "conda", f"python={python}"),
        Pin("pip", "conda", "pip"),
        *(_framework_pins(request, build) if build.framework else _bare_pins(build)),
        *_cuda_libraries(build),
        *_second_framework(request, option),
        *(pyg_pins(pyg, build, python, request.target, request.catalog) if pyg else ()),
        *compiler_pins(recipe, build, request.catalog),
        *_known_pins(request, build),
        *(pin for route in option.routes for pin in _needed_by(route, build, recipe)),
    )
    # A PyG that the recipe names replaces the planner's; its extensions stay.
    named = {"torch-geometric"} & {pip_name(spec) for spec in recipe.pip if len(spec) > len(pip_name(spec))}
    from_conda = [route for route in option.routes if route.kind == "conda-forge"]
    moved = {route.wanted.name for route in from_conda}
    return (
        *{pin.name: pin for pin in planned if pin.name not in named}.values(),
        *(Pin(conda_name(spec), "conda", spec, requested=True) for spec in recipe.add),
        *(
            Pin(one.wanted.name, "conda", one.spec, "built for this torch.", requested=True)
            for one in from_conda
        ),
        *(
            _requested_wheel(spec, build, request.catalog)
            for spec in recipe.pip
            if pip_name(spec) not in moved
        ),
    )


def _bare_pins(build: Build) -> Iterator[Pin]:
    if build.cuda:
        spec = f"cuda-toolkit[cublas,cudart,cufft,curand,cusolver,cusparse,nvrtc]=={build.cuda}.*"
        yield Pin("cuda-toolkit", "pip", spec, "NVIDIA's wheels of the CUDA libraries.")


def _second_framework(request: Request, option: Option) -> Iterator[Pin]:
    if len(request.recipe.frameworks) > 1 and (other := request.beside(option.build, option.python)):
        why = f"the newest that shares the CUDA libraries of torch {option.build.version}."
        yield Pin(other.framework, "pip", f"{other.wheel or other.framework}=={other.version}", why)
        yield from (pin for pin in _known_pins(request, other) if pin.reason)


def _needed_by(route: Route, build: Build, recipe: Recipe) -> Iterator[Pin]:
    why = f"{route.wanted.name} needs it, and does not bring it along."
    own = {*map(conda_name, recipe.add), *map(pip_name, recipe.pip)}
    specs = route.build.needs if route.build else ()
    yield from (Pin(conda_name(spec), "conda", spec, why) for spec in specs if conda_name(spec) not in own)
    if build.cuda and build.cuda.major > 10 and build.source != Source.CONDA_FORGE:
        names = (library_facts().wheel_of(one, build.cuda.major) for one in route.wanted.row.libraries)
        planned = {*own, *map(pip_name, build.needs.get("pip", ()))}
        yield from (Pin(name, "pip", name, why) for name in names if name not in planned)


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
    device = "cuda" if build.cuda else "cpu"
    # Up to torchvision 0.11.1, the device came last in the build string.
    is_old = version and name == "torchvision" and Version.parse(version) < Version.parse("0.11.2")
    spec = f"{package.conda}={series}={'*' if is_old else ''}{device}*"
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
