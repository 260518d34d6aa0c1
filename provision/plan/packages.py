"""The packages that go with a build."""

from collections.abc import Iterator

from provision.catalog import Build, Source
from provision.core.errors import BadInput
from provision.core.specs import Manager, conda_name, pip_name
from provision.core.versions import Version, cuda_tag
from provision.plan.candidates import Request
from provision.plan.compiler import compiler_pins
from provision.plan.model import Pin
from provision.plan.pyg import PygChoice, pyg_pins


def reject_contradictions(request: Request) -> None:
    recipe, framework = request.recipe, request.recipe.framework
    if framework != "torch" and (recipe.wants_pyg or recipe.torch):
        raise BadInput(
            f"The request is for {framework}, "
            f"and also for {'PyG, which needs torch' if recipe.wants_pyg else 'torch'}.",
            ["Each needs CUDA libraries of its own version."],
            fix="Make one project for each, with --dir; "
            "or take one of the two out of the flags and provision.yml.",
        )
    flags = dict.fromkeys(request.catalog.frameworks[framework].planned_names, f"--{framework} and --cuda")
    flags["python"] = "--python"
    named = [
        *((conda_name(spec), spec) for spec in recipe.add),
        *((pip_name(spec), spec) for spec in recipe.pip),
    ]
    for name, spec in named:
        if name in flags:
            raise BadInput(
                f"'{spec}' cannot be added by hand: the rest of the stack is chosen to match it.",
                fix=f"Take it out, and use {flags[name]} instead.",
            )


def pins_for(request: Request, build: Build, python: Version, pyg: PygChoice | None) -> tuple[Pin, ...]:
    recipe = request.recipe
    ours = (
        Pin("python", "conda", f"python={python}"),
        Pin("pip", "conda", "pip"),
        *(_conda_torch(request, build) if build.source == Source.CONDA_FORGE else _wheels(request, build)),
        *_cuda_libraries(build),
        *(pyg_pins(pyg, build, python, request.catalog) if pyg else ()),
        *compiler_pins(recipe, build, request.catalog),
        *_known_pins(request, build),
    )
    # A PyG that the recipe names takes the place of ours; its extensions stay.
    named = {"torch-geometric"} & {pip_name(spec) for spec in recipe.pip if len(spec) > len(pip_name(spec))}
    return (
        *{pin.name: pin for pin in ours if pin.name not in named}.values(),
        *(Pin(conda_name(spec), "conda", spec, requested=True) for spec in recipe.add),
        *(Pin(pip_name(spec), "pip", spec, requested=True) for spec in recipe.pip),
    )


def _cuda_libraries(build: Build) -> Iterator[Pin]:
    why = f"{build.framework} {build.version} needs it, and does not bring it along."
    yield from (Pin(conda_name(spec), "conda", spec, why) for spec in build.needs.get("conda", ()))
    yield from (Pin(pip_name(spec), "pip", spec, why) for spec in build.needs.get("pip", ()))


def _wheels(request: Request, build: Build) -> Iterator[Pin]:
    variant = f"CUDA {build.cuda}" if build.cuda else "CPU"

    def wheel(name: str, version: str | None, reason: str) -> Pin:
        tagged = build.source == Source.PYTORCH and name not in build.untagged
        tag = f"+{cuda_tag(build.cuda)}" if tagged else ""
        project = build.wheel if name == build.framework and build.wheel else name
        return Pin(name, "pip", f"{project}=={version}{tag}" if version else project, reason)

    yield wheel(
        build.framework, str(build.version), f"this version on {build.source.label} is the {variant} build."
    )
    for name in request.companions:
        version = build.companions[name]
        yield wheel(name, version, f"the release that loads under torch {build.version}." if version else "")


def _conda_torch(request: Request, build: Build) -> Iterator[Pin]:
    variant = f"cuda{build.cuda.major}{build.cuda.minor}*" if build.cuda else "cpu*"
    why = "without the build string the solver may pick another variant, and say nothing."
    yield Pin("torch", "conda", f"pytorch={build.version}={variant}", why)
    for name in request.companions:
        version = build.companions[name]
        series = f"{Version.parse(version).series}.*" if version else "*"
        if name == "torchvision":
            kind = "cuda*" if build.cuda else "cpu*"
            yield Pin(
                name, "conda", f"{name}={series}={kind}", "its operators must be built for the same device."
            )
        else:
            yield Pin(name, "conda", f"{name}={series}")
    if build.cuda and build.cuda.major >= 12:
        yield Pin(
            "cuda-version",
            "conda",
            f"cuda-version={build.cuda}",
            "keeps the CUDA libraries at torch's version.",
        )
    elif build.cuda:
        yield Pin(
            "cudatoolkit",
            "conda",
            f"cudatoolkit={build.cuda}",
            "keeps the CUDA libraries at torch's version.",
        )


def _known_pins(request: Request, build: Build) -> Iterator[Pin]:
    # Once conda packages are in play they may bring NumPy along, so conda has to own it.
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
