"""Whether a locked stack can run on the machine that is about to install it."""

from dataclasses import replace

from provision.catalog import Build, load_catalog
from provision.core import BadInput, Remedy, retry_with
from provision.host.target import Target, common_target
from provision.plan.compatibility import target_conflicts
from provision.recipe.model import Recipe


def require_runnable(build: Build, machine: Target, recipe: Recipe, *, for_elsewhere: bool) -> list[str]:
    """Refuses before the download, unless flags said that the work runs elsewhere. Returns warnings."""
    if build.platform != machine.platform:
        raise BadInput(
            f"The lock is for {build.platform}, and this machine is {machine.platform}.",
            code="platform-not-locked",
            fix=Remedy("To lock for both:", retry_with(platform=f"{build.platform},{machine.platform}")),
        )
    catalog = load_catalog()
    # A driver without a GPU runs nothing here, so its age does not matter.
    each = [replace(machine, gpus=(gpu,)) for gpu in machine.gpus] or [replace(machine, driver=None)]
    conflicts = [next(target_conflicts(build, target, catalog), None) for target in each]
    if for_elsewhere or None in conflicts:
        return list(dict.fromkeys(f"On this machine, {found.summary}" for found in conflicts if found))
    conflict, both = conflicts[0], common_target([recipe.target, each[0] if not machine.gpus else machine])
    assert conflict
    widened = {
        "cuda": "auto" if both.gpus and recipe.cuda != "cpu" else None,
        # A choice in the recipe may be the reason that the stack cannot run here.
        **{key: recipe.choice(key) and "auto" for key in (recipe.framework, "python", "source")},
        "gpu": ",".join(str(gpu.capability) for gpu in both.gpus),
        "driver": both.driver,
        "glibc": machine.glibc if machine.glibc and machine.glibc < build.glibc else None,
    }
    advice = "If it will run elsewhere, name that machine with --gpu or --target. To lock for this one too:"
    fix = Remedy(advice, retry_with(**{option: str(value) for option, value in widened.items() if value}))
    summary = f"The locked stack does not run on this machine: {conflict.summary}"
    raise BadInput(summary, conflict.facts, code="stack-not-runnable", fix=fix)
