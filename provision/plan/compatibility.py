"""Whether a build runs on a target. Each conflict names the two facts that clash."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from provision.catalog import Build, Catalog, load_catalog
from provision.core import BadInput, Remedy, Version, retry_with
from provision.host.target import GpuModel, Target, common_target
from provision.lockfile.model import Lock
from provision.recipe.model import Recipe
from provision.smoke.standalone.archs import DriverSupport, Fit, FitKind, cubin_for, gpu_fit


@dataclass(frozen=True)
class Conflict:
    summary: str
    facts: tuple[str, ...]


def at_least(driver: Version, needed: Version) -> bool:
    """A bare branch number, such as 525, stands for that branch's current release."""
    return driver >= needed or needed.startswith(driver)


def driver_support(cuda: Version, driver: Version | None, catalog: Catalog) -> DriverSupport:
    """An unknown driver is assumed to be new enough."""
    release = catalog.cuda_release(cuda)
    if driver is None or at_least(driver, release.driver):
        return DriverSupport.FULL
    return DriverSupport.MINOR_VERSION if at_least(driver, release.driver_floor) else DriverSupport.NONE


def build_fit(
    archs: Sequence[str], cuda: Version, gpu: GpuModel, driver: Version | None, catalog: Catalog
) -> Fit:
    return gpu_fit(archs, gpu.numbers, driver_support(cuda, driver, catalog), cuda.parts)


def machine_code(build: Build, gpu: GpuModel) -> str | None:
    return cubin_for(build.archs, gpu.numbers, build.cuda.parts if build.cuda else ())


def is_newer_than_catalog(gpu: GpuModel, catalog: Catalog) -> bool:
    return gpu.capability.major > max(catalog.gpus).major


def runs_from_ptx(build: Build, gpu: GpuModel, target: Target, catalog: Catalog) -> bool:
    """The planner accepts PTX only for a GPU that no build has machine code for: it compiles for minutes,
    and an old CUDA's cuDNN and cuBLAS are slow or wrong on a newer GPU."""
    if (
        not build.cuda
        or not build.framework
        or build_fit(build.archs, build.cuda, gpu, target.driver, catalog).kind is not FitKind.PTX
    ):
        return False
    return not any(cubin_for(archs, gpu.numbers) for archs in catalog.arch_lists.get(build.framework, ()))


def target_conflicts(build: Build, target: Target, catalog: Catalog) -> Iterator[Conflict]:
    if build.cuda:
        if driver_support(build.cuda, target.driver, catalog) is DriverSupport.NONE:
            floor = catalog.cuda_release(build.cuda).driver_floor
            needs = f"CUDA {build.cuda} needs driver {floor} or newer."
            yield Conflict(
                f"CUDA {build.cuda} cannot run on driver {target.driver}.",
                (needs, f"The target's driver is {target.driver}."),
            )
        # Another tool's lock may hold a build whose architectures we do not know; the check reads them.
        for gpu in target.gpus if build.archs else ():
            if not _may_run_on(build, gpu, target, catalog):
                yield _no_kernels(build, gpu, catalog)
            for rule in catalog.dropped_gpus:
                if rule.gpus and gpu.capability in rule.gpus and rule.concerns(build):
                    yield Conflict(f"{build} cannot run convolutions on {gpu}.", (rule.reason,))
    if target.glibc and target.glibc < build.glibc:
        yield Conflict(
            f"{_release(build)} cannot run on glibc {target.glibc}.",
            (f"{build} needs glibc {build.glibc} or newer.", f"The target has glibc {target.glibc}."),
        )


def _release(build: Build) -> str:
    return f"{build.framework} {build.version}" if build.framework else "The stack"


def _may_run_on(build: Build, gpu: GpuModel, target: Target, catalog: Catalog) -> bool:
    if machine_code(build, gpu) or runs_from_ptx(build, gpu, target, catalog):
        return True
    # Nothing is known about this GPU, so the newest CUDA is worth a try; the check after installing decides.
    newest_cuda = build.cuda is not None and build.cuda.major >= max(catalog.cuda).major
    return newest_cuda and is_newer_than_catalog(gpu, catalog)


def _no_kernels(build: Build, gpu: GpuModel, catalog: Catalog) -> Conflict:
    has = "is assumed to have" if build.basis == "assumed" else "has"
    family = catalog.gpus.get(gpu.capability)
    needs_other_cuda = family and build.cuda and build.cuda not in family.cuda
    reason = (
        f"{gpu} needs CUDA {family.cuda}." if family and needs_other_cuda else f"None of them runs on {gpu}."
    )
    return Conflict(
        f"{_release(build)} for CUDA {build.cuda} cannot run on {gpu}.",
        (f"{build} {has} kernels for {' '.join(build.archs)}.", reason),
    )


def _lock_conflicts(lock: Lock, target: Target, catalog: Catalog) -> Iterator[Conflict]:
    yield from target_conflicts(lock.build, target, catalog)
    if target.driver and (floor := lock.driver_floor) and not at_least(target.driver, floor):
        yield Conflict(f"Some of its packages need driver {floor}.", (f"The driver is {target.driver}.",))


def require_runnable(lock: Lock, machine: Target, recipe: Recipe, *, for_elsewhere: bool) -> list[str]:
    """Refuses before the download, unless flags said that the work runs elsewhere. Returns warnings."""
    build = lock.build
    if build.platform != machine.platform:
        raise BadInput(
            f"The lock is for {build.platform}, and this machine is {machine.platform}.",
            code="platform-not-locked",
            fix=Remedy("To lock for both:", retry_with(platform=f"{build.platform},{machine.platform}")),
        )
    catalog = load_catalog()
    # A driver without a GPU runs nothing here, so its age does not matter.
    each = [replace(machine, gpus=(gpu,)) for gpu in machine.gpus] or [replace(machine, driver=None)]
    conflicts = [next(_lock_conflicts(lock, target, catalog), None) for target in each]
    if for_elsewhere or None in conflicts:
        return list(dict.fromkeys(f"On this machine, {found.summary}" for found in conflicts if found))
    conflict, both = conflicts[0], common_target([recipe.target, each[0] if not machine.gpus else machine])
    assert conflict
    widened = {
        "cuda": "auto" if both.gpus and recipe.cuda != "cpu" else None,
        # A choice in the recipe may be the reason that the stack cannot run here.
        **{key: recipe.choice(key) and "auto" for key in (*recipe.frameworks, "python", "source")},
        "gpu": ",".join(str(gpu.capability) for gpu in both.gpus),
        "driver": both.driver,
        "glibc": machine.glibc if machine.glibc and machine.glibc < build.glibc else None,
    }
    advice = "If it will run elsewhere, name that machine with --gpu or --target. To lock for this one too:"
    fix = Remedy(advice, retry_with(**{option: str(value) for option, value in widened.items() if value}))
    summary = f"The locked stack does not run on this machine: {conflict.summary}"
    raise BadInput(summary, conflict.facts, code="stack-not-runnable", fix=fix)
