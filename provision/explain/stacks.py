"""Looks up a stack that fits what a log shows, so that a fix suggests one that exists."""

import re
from collections.abc import Mapping

from provision.catalog import Build, Source, load_catalog
from provision.core import BadInput, Version
from provision.host.target import GpuModel, Target, parse_gpu
from provision.plan.candidates import Request
from provision.recipe.model import Recipe

Facts = Mapping[str, str]


def for_driver(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """torch reports the driver as the newest CUDA that it supports: 12080 is 12.8."""
    if "found" in facts:
        cuda = Version.parse(f"{int(facts['found']) // 1000}.{int(facts['found']) % 1000 // 10}")
    else:
        cuda = Version.parse(facts["driver_cuda"])
    target = Target(driver=load_catalog().cuda_release(cuda).driver)
    builds = _fitting_builds(Recipe(target=target), environ)
    # Builds for a later minor version run too, but cannot compile PTX on this driver.
    build = next((build for build in builds if build.cuda and build.cuda <= cuda), None)
    return {"driver_cuda": cuda, "stack": build, "stack_cuda": build and build.cuda}


def for_gpu(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    gpu = _gpu(facts.get("sm") or facts.get("capability") or facts.get("gpu_name", ""))
    if gpu is None:
        return {}
    builds = _fitting_builds(Recipe(target=Target(gpus=(gpu,))), environ)
    family = load_catalog().gpus.get(gpu.capability)
    newest = Version.parse(facts["newest"]) if "newest" in facts else None
    # Code for 12.0 runs on 12.1, though torch warns about it.
    runs_anyway = newest and newest.major == gpu.capability.major and newest <= gpu.capability
    return {
        "sm": "sm_{}{}".format(*gpu.numbers),
        "supported": " ".join(re.findall(r"(?:sm|compute)_\w+", facts.get("supported", ""))),
        "gpu_cuda": family and family.cuda,
        "stack": builds[0] if builds else None,
        "stack_gpu": gpu.capability if builds else None,
        "runs_anyway" if runs_anyway else "cannot_run": newest and "yes",
    }


def for_toolkit(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """torch's CUDA, if a new environment can be created with it."""
    cuda = Version.parse(facts["torch_cuda"]).series
    return {"stack_cuda": cuda if _fitting_builds(Recipe(cuda=cuda), environ) else None}


def for_requirement(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """Finds a build such as torch==1.9.1+cu111. PyTorch's index always counts, since it is the fix."""
    asked = re.fullmatch(
        r"torch ?=+ ?(\d{1,2}\.\d{1,2}\.\d{1,2})\+(?:cu(\d\d?)(\d)|cpu)", facts["requirement"]
    )
    if not asked:
        return {}
    cuda = Version.parse(f"{asked[2]}.{asked[3]}") if asked[2] else None
    builds = _fitting_builds(Recipe(cuda=cuda or "cpu").with_choices(torch=Version.parse(asked[1])), {})
    if not builds:
        return {}
    return {"stack_torch": asked[1], "stack_cuda": cuda or "cpu", "pythons": builds[0].pythons}


def toolkit_for_arch(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    gpu = _gpu(facts["arch"])
    family = gpu and load_catalog().gpus.get(gpu.capability)
    return {"capability": gpu.capability, "arch_cuda": family.cuda} if gpu and family else {}


def _gpu(text: str) -> GpuModel | None:
    try:
        return parse_gpu(text.removesuffix("+PTX"))
    except BadInput:
        return None


def _fitting_builds(recipe: Recipe, environ: Mapping[str, str]) -> list[Build]:
    turned_off = {name for name, value in environ.items() if value.strip().lower() == "none"}
    sources = [one for one in Source if not (one.wheel_index and one.wheel_index.variable in turned_off)]
    builds = Request(recipe, load_catalog(), sources).fitting_builds()
    return [build for build in builds if build.basis != "assumed"]
