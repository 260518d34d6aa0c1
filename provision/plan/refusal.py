"""Says why no stack fits, and finds the nearest request that has one."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from provision.catalog import Build, Source
from provision.core import BadInput, Version
from provision.core.remedies import OptionValue, Remedy, retry_with
from provision.plan.candidates import Request
from provision.plan.compatibility import Conflict

Options = dict[str, OptionValue]


def refuse(request: Request) -> BadInput:
    if not request.builds():
        summary = f"The catalog has no {request.recipe.framework} build for {request.recipe.target.platform}."
        advice = "Add its wheel to a torch environment with --pip, or use NVIDIA's container for it."
        return no_stack_fits(Conflict(summary, ()), advice)
    conflict = _conflict(request)
    if options := _nearest(request):
        return no_stack_fits(conflict, "", options)
    return _unsupported_target(request, conflict)


def no_stack_fits(conflict: Conflict, advice: str, options: Options | None = None) -> BadInput:
    fix = Remedy(advice, retry_with(**options)) if options else advice
    return BadInput(conflict.summary, conflict.facts, code="no-stack-fits", fix=fix)


def _conflict(request: Request) -> Conflict:
    if asked := request.asked_builds():
        return min((list(request.conflicts(build)) for build in asked), key=len)[0]
    recipe, builds = request.recipe, request.builds()
    variant = {"cpu": "the CPU", "auto": "CUDA"}.get(str(recipe.cuda), f"CUDA {recipe.cuda}")
    framework = builds[0].framework or "CUDA library"
    with_cuda = [build for build in builds if request.has_asked_cuda(build)]
    with_version = [build for build in builds if request.has_asked_version(build)]
    if not with_cuda:
        summary = f"There is no {framework} build for {variant} on {builds[0].platform}."
        return Conflict(summary, (f"Builds exist for CUDA {cuda_list(builds)}.",))
    if not with_version:
        series = ", ".join(map(str, sorted({build.version.series for build in builds})))
        return Conflict(f"There is no {framework} {recipe.framework_version}.", (f"Releases: {series}.",))
    subject = f"{framework} {recipe.framework_version}" if recipe.framework_version else framework
    both = [build for build in with_cuda if request.has_asked_version(build)]
    if not both:
        fact = f"It exists for CUDA {cuda_list(with_version)}."
        return Conflict(f"{subject} was not built for {variant}.", (fact,))
    sources = [source for source in Source if any(build.source == source for build in both)]
    facts = [f"It is on {' and '.join(source.label for source in sources)}."]
    for source in Source:
        if source.wheel_index and source not in request.sources and source in (*sources, recipe.source):
            facts.append(source.wheel_index.turned_off)
    return Conflict(f"{subject} for {variant} is not available from {source_list(request)}.", tuple(facts))


def source_list(request: Request) -> str:
    sources = [request.recipe.source] if request.recipe.source else request.sources
    return " or ".join(source.label for source in sources)


def cuda_list(builds: list[Build]) -> str:
    return ", ".join(map(str, sorted({build.cuda for build in builds if build.cuda})))


def _nearest(request: Request) -> Options:
    """The fewest changes that give a stack. A CUDA request is never turned into a CPU one."""
    recipe = request.recipe
    # In the order in which a user would change them.
    free: dict[str, Any] = {
        "source": None,
        "without": recipe.without | set(request.companions),
        "python": None,
        **dict.fromkeys(reversed(recipe.frameworks)),
        "features": recipe.features | {"nvcc"} if recipe.wants_pyg else recipe.features,
        "cuda": "cpu" if recipe.cuda == "cpu" else "auto",
    }
    movable = [choice for choice in free if recipe.choice(choice) != free[choice]]
    for count in range(1, len(movable) + 1):
        for moved in combinations(movable, count):
            relaxed = request.with_choices(**{choice: free[choice] for choice in moved})
            if builds := relaxed.fitting_builds():
                closest = min(builds, key=lambda build: _distance(request, build))
                return _options(request, relaxed, closest, moved)
    return {}


def _distance(request: Request, build: Build) -> tuple[bool, float, float]:
    """PyPI first, because it is the source that every site reaches."""
    recipe = request.recipe
    cuda_gap = _gap(recipe.cuda, build.cuda) if isinstance(recipe.cuda, Version) and build.cuda else 0
    asked = recipe.framework_version
    return build.source != Source.PYPI, cuda_gap, _gap(asked, build.version) if asked else 0


def _gap(asked: Version, offered: Version) -> float:
    return abs((asked.major - offered.major) * 20 + asked.minor - offered.minor)


def _options(request: Request, relaxed: Request, build: Build, moved: tuple[str, ...]) -> Options:
    asked_python = request.recipe.python
    values = {
        "source": build.source.value,
        "without": ",".join(name for name in request.companions if name not in build.companions),
        "python": min(relaxed.pythons(build), key=lambda python: _gap(asked_python or python, python)),
        **dict.fromkeys(request.recipe.frameworks[1:], "auto"),
        build.framework: build.version,
        "cuda": build.cuda,
    }
    options: Options = {choice: str(values[choice]) for choice in moved if choice in values}
    return options | {"with_nvcc": True} if "features" in moved else options


def _unsupported_target(request: Request, conflict: Conflict) -> BadInput:
    """No choice of stack helps, so say which fact about the target would have to change."""
    target = request.recipe.target

    def needed(**choices: Any) -> Options | None:
        """The further options that give a stack with these choices, or None if there is none."""
        changed = request.with_choices(**choices)
        return {} if changed.fitting_builds() else _nearest(changed) or None

    for gpu in reversed(target.gpus) if len(target.gpus) > 1 else ():
        if (options := needed(target=replace(target, gpus=(gpu,)))) is not None:
            summary = f"No single build runs on {' and '.join(map(str, target.gpus))} here."
            advice = "Make one environment for each kind of GPU, each with its own --dir."
            options = {"gpu": str(gpu.capability), **options}
            return no_stack_fits(replace(conflict, summary=summary), advice, options)
    advice = "No build in the catalog runs on this target. To work on the CPU:"
    if target.driver and needed(target=replace(target, driver=None)) is not None:
        advice = (
            "No CUDA build runs on this driver and GPU. If the GPU's machine has a newer driver, "
            "give it with --driver; otherwise ask the administrator for one. Until then:"
        )
    elif target.glibc and needed(target=replace(target, glibc=None)) is not None:
        return no_stack_fits(conflict, "Use a container with a newer glibc, such as Apptainer's.")
    if (options := needed(cuda="cpu")) is None:
        return no_stack_fits(conflict, "No build in the catalog runs on this target.")
    return no_stack_fits(conflict, advice, {"cuda": "cpu", **options})
