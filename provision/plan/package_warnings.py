"""What is known against a package's route on this target, short of ruling it out."""

from collections.abc import Iterator

from provision.plan.candidates import Option, Request
from provision.plan.compatibility import driver_support
from provision.smoke.standalone.archs import DriverSupport, FitKind, gpu_fit


def package_warnings(request: Request, option: Option) -> Iterator[str]:
    target = request.recipe.target
    for route in option.routes if option.build.cuda else ():
        name, build = route.wanted.name, route.build
        if not build:
            continue
        for gpu in target.gpus:
            if gpu_fit(build.archs, gpu.numbers).kind is FitKind.NO_KERNELS:
                instead = f" Use --pip {build.instead} instead." if build.instead else ""
                archs = " ".join(build.archs)
                yield f"{name} has no code for {gpu}, only {archs}, so the check will fail.{instead}"
        ptx = build.ptx
        if ptx and driver_support(ptx.cuda, target.driver, request.catalog) is not DriverSupport.FULL:
            needed = request.catalog.cuda_release(ptx.cuda).driver
            for gpu in (gpu for gpu in target.gpus if gpu.capability in ptx.gpus):
                yield (
                    f"On {gpu}, {name}'s {ptx.part} need driver {needed}, not {target.driver}: they come as "
                    f"PTX of CUDA {ptx.cuda}. The rest has machine code."
                )
