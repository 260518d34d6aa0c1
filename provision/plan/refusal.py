"""Says why no stack fits, and finds the nearest request that has one."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from provision.catalog import Build, Source
from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.plan.candidates import Request
from provision.plan.compatibility import Conflict


def refuse(request: Request) -> BadInput:
    if not request.builds():
        return BadInput(
            f"The catalog has no {request.recipe.framework} build for {request.recipe.target.platform}.",
            fix="Add its wheel to a torch environment with --pip, or use NVIDIA's container for it.",
        )
    conflict = _conflict(request)
    if changes := _nearest(request):
        return BadInput(conflict.summary, conflict.facts, retry_with=changes)
    return _hopeless_target(request, conflict)


def _conflict(request: Request) -> Conflict:
    if asked := request.asked_builds():
        return min((list(request.conflicts(build)) for build in asked), key=len)[0]
    recipe, builds = request.recipe, request.builds()
    variant = {"cpu": "the CPU", "auto": "CUDA"}.get(str(recipe.cuda), f"CUDA {recipe.cuda}")
    framework = builds[0].framework
    with_cuda = [build for build in builds if request.has_asked_cuda(build)]
    with_version = [build for build in builds if request.has_asked_version(build)]
    if not with_cuda:
        return Conflict(
            f"There is no {framework} build for {variant} on {builds[0].platform}.",
            (f"Builds exist for CUDA {_cudas(builds)}.",),
        )
    if not with_version:
        series = sorted({build.version.series for build in builds})
        return Conflict(
            f"There is no {framework} {recipe.framework_version}.",
            (f"Releases: {', '.join(map(str, series))}.",),
        )
    subject = f"{framework} {recipe.framework_version}" if recipe.framework_version else framework
    both = [build for build in with_cuda if request.has_asked_version(build)]
    if not both:
        return Conflict(
            f"{subject} was not built for {variant}.", (f"It exists for CUDA {_cudas(with_version)}.",)
        )
    sources = [source for source in Source if any(build.source == source for build in both)]
    facts = [f"It is on {' and '.join(source.label for source in sources)}."]
    if Source.PYTORCH not in request.sources and Source.PYTORCH in (*sources, recipe.source):
        facts.append("PROVISION_TORCH_INDEX=none leaves PyTorch's index out.")
    where = recipe.source.label if recipe.source else "the sources in use"
    return Conflict(f"{subject} for {variant} cannot be had from {where}.", tuple(facts))


def _cudas(builds: list[Build]) -> str:
    return ", ".join(map(str, sorted({build.cuda for build in builds if build.cuda})))


def _nearest(request: Request) -> dict[str, str]:
    """The fewest changes that give a stack. A CUDA request is never turned into a CPU one."""
    recipe = request.recipe
    # In the order in which a user would give them up.
    free: dict[str, Any] = {
        "source": None,
        "without": recipe.without | set(request.companions),
        "python": None,
        recipe.framework: None,
        "features": recipe.features | {"nvcc"} if recipe.wants_pyg else recipe.features,
        "cuda": "cpu" if recipe.cuda == "cpu" else "auto",
    }
    movable = [choice for choice in free if recipe.choice(choice) != free[choice]]
    for count in range(1, len(movable) + 1):
        for moved in combinations(movable, count):
            relaxed = replace(
                request, recipe=recipe.with_choices(**{choice: free[choice] for choice in moved})
            )
            if builds := relaxed.fitting_builds():
                return _flags(
                    request, relaxed, min(builds, key=lambda build: _distance(request, build)), moved
                )
    return {}


def _distance(request: Request, build: Build) -> tuple[bool, float, float]:
    """PyPI first, because it is the source that every site reaches."""
    recipe = request.recipe
    cuda_gap = _gap(recipe.cuda, build.cuda) if isinstance(recipe.cuda, Version) and build.cuda else 0
    asked = recipe.framework_version
    return build.source != Source.PYPI, cuda_gap, _gap(asked, build.version) if asked else 0


def _gap(asked: Version, offered: Version) -> float:
    return abs((asked.major - offered.major) * 20 + asked.minor - offered.minor)


def _flags(request: Request, relaxed: Request, build: Build, moved: tuple[str, ...]) -> dict[str, str]:
    asked_python = request.recipe.python
    values = {
        "source": build.source.value,
        "without": ",".join(name for name in request.companions if name not in build.companions),
        "python": min(relaxed.pythons(build), key=lambda python: _gap(asked_python or python, python)),
        build.framework: build.version,
        "cuda": build.cuda,
    }
    flags = {f"--{choice}": str(values[choice]) for choice in moved if choice in values}
    return flags | {"--with-nvcc": ""} if "features" in moved else flags


def _hopeless_target(request: Request, conflict: Conflict) -> BadInput:
    """No choice of stack helps, so say which fact about the target would have to change."""
    target = request.recipe.target

    def needed(**changes: Any) -> dict[str, str] | None:
        """The flags that would give a stack on a target with other facts."""
        changed = replace(request, recipe=replace(request.recipe, target=replace(target, **changes)))
        return {} if changed.fitting_builds() else _nearest(changed) or None

    def fits(**changes: Any) -> bool:
        return needed(**changes) is not None

    for gpu in reversed(target.gpus) if len(target.gpus) > 1 else ():
        if (flags := needed(gpus=(gpu,))) is not None:
            return BadInput(
                f"No single build runs on {' and '.join(map(str, target.gpus))} here.",
                conflict.facts,
                fix="Make one environment for each kind of GPU, each with its own --dir.",
                retry_with={"--gpu": str(gpu.capability), **flags},
            )
    if target.driver and fits(driver=None):
        fix = (
            "No CUDA build runs on this driver and GPU. If the GPU's machine has a newer driver, "
            "give it with --driver; else ask the administrator for one. Until then:"
        )
    elif target.glibc and fits(glibc=None):
        return BadInput(
            conflict.summary, conflict.facts, fix="Use a container with a newer glibc, such as Apptainer's."
        )
    else:
        fix = "No build in the catalog runs on this target. To work on the CPU:"
    on_cpu = replace(request, recipe=replace(request.recipe, cuda="cpu"))
    if not on_cpu.fitting_builds() and not _nearest(on_cpu):
        return BadInput(conflict.summary, conflict.facts, fix="No build in the catalog runs on this target.")
    changes = {} if on_cpu.fitting_builds() else _nearest(on_cpu)
    return BadInput(conflict.summary, conflict.facts, fix=fix, retry_with={"--cuda": "cpu", **changes})
