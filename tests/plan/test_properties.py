"""No plan breaks a rule. The rules are written out again here, apart from the planner's own code."""

from dataclasses import replace
from itertools import islice

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from provision.catalog import Source, load_catalog
from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.host.target import GpuModel, Target, distinct, parse_gpu
from provision.plan.candidates import Request
from provision.plan.planner import rank_plans
from provision.recipe import values
from provision.recipe.model import Recipe

CATALOG = load_catalog()
DRIVER_FLOORS = {10: (440, 33), 11: (450, 80, 2), 12: (525, 60, 13), 13: (580,)}
DRIVERS = "418.87.01 440.33 450.80.02 470.57.02 515.43.04 525.60.13 535.104.05 570.26 580.65.06 610.43.02"


def maybe(choices):
    """Mostly left open, or nearly every request would be refused."""
    versions = sorted(Version.parse(str(choice)) for choice in choices)
    return st.sampled_from([None] * 2 * len(versions) + versions)


targets = st.builds(
    Target,
    platform=st.sampled_from(["linux-64"] * 4 + ["linux-aarch64"]),
    driver=maybe(DRIVERS.split()),
    gpus=st.lists(st.sampled_from(sorted(CATALOG.gpus)).map(GpuModel), min_size=1, max_size=2).map(distinct),
    glibc=maybe(["2.12", "2.17", "2.27", "2.28", "2.41"]),
)
recipes = st.builds(
    Recipe,
    cuda=st.sampled_from(["auto"] * 20 + ["cpu", *CATALOG.cuda]),
    versions=maybe({build.version.series for build in CATALOG.builds if build.framework == "torch"}).map(
        lambda version: {"torch": version} if version else {}
    ),
    python=maybe(CATALOG.pythons),
    source=st.sampled_from([None] * 6 + list(Source)),
    features=st.sampled_from(["", "pyg", "pyg-ext", "nvcc", "pyg-ext nvcc", "tensorflow"])
    .map(str.split)
    .map(frozenset),
    target=targets,
)
source_sets = st.sampled_from([tuple(Source), (Source.PYPI, Source.CONDA_FORGE)])


def compiled_for(archs, kind):
    return [divmod(int(arch.split("_")[1]), 10) for arch in archs if arch.startswith(kind)]


def has_kernels(archs, gpu):
    return any(major == gpu[0] and minor <= gpu[1] for major, minor in compiled_for(archs, "sm"))


def assert_sound(plan, request):
    recipe, target, build = request.recipe, request.recipe.target, plan.build
    assert (build.cuda is None) == (recipe.cuda == "cpu")
    assert recipe.cuda in ("auto", "cpu", build.cuda)
    assert recipe.framework_version is None or build.version.startswith(recipe.framework_version)
    assert recipe.python in (None, plan.python)
    assert plan.python in build.pythons
    assert build.source in request.sources
    assert recipe.source in (None, build.source)
    assert build.platform == target.platform
    assert target.glibc is None or target.glibc >= build.glibc
    for gpu in target.gpus if build.cuda else ():
        assert target.driver is None or target.driver.parts >= DRIVER_FLOORS[build.cuda.major]
        if not has_kernels(build.archs, gpu.numbers):
            assert any(ptx <= gpu.numbers for ptx in compiled_for(build.archs, "compute"))
            assert not any(has_kernels(archs, gpu.numbers) for archs in CATALOG.arch_lists[build.framework])
            assert target.driver is None or target.driver >= CATALOG.cuda_release(build.cuda).driver
            assert any("compile" in warning for warning in plan.warnings)
    specs = {pin.name: pin.spec for pin in plan.pins}
    assert len(specs) == len(plan.pins)
    assert ("torch-geometric" in specs) == recipe.wants_pyg
    assert (specs["numpy"] == "numpy<2") == (
        build.version < Version.parse("2.3" if "torch" in specs else "2.12")
    )
    assert plan.extensions != "source" or "nvcc" in recipe.features
    assert plan.extensions != "index" or request.use_pyg_index
    assert plan.extensions or "pyg-ext" not in recipe.features


def with_flags(recipe, flags):
    for key, value in flags.items():
        if key == "with_nvcc":
            recipe = replace(recipe, features=recipe.features | {"nvcc"})
        elif key == "without":
            recipe = replace(recipe, without=frozenset(value.split(",")))
        elif key == "gpu":
            recipe = replace(recipe, target=replace(recipe.target, gpus=(parse_gpu(value),)))
        else:
            recipe = recipe.with_choices(**{key: values.parse_choice(key, value)})
    return recipe


@settings(max_examples=200)
@given(recipes, source_sets, st.booleans())
def test_every_plan_keeps_the_rules_and_every_refusal_names_a_command_that_works(recipe, sources, pyg_index):
    request = Request(recipe, CATALOG, sources, pyg_index)
    try:
        plans = list(islice(rank_plans(request), 12))
    except BadInput as error:
        assert error.fix or error.remedy.retry  # noqa: PT017
        if not error.remedy.retry:
            return
        request = replace(request, recipe=with_flags(request.recipe, error.remedy.retry))
        plans = [next(rank_plans(request))]
    assert plans
    for plan in plans:
        assert_sound(plan, request)


@settings(max_examples=100, suppress_health_check=[HealthCheck.filter_too_much])
@given(targets)
def test_nothing_newer_than_the_first_plan_would_have_run(target):
    def runs(build):
        fits_driver = target.driver is None or target.driver.parts >= DRIVER_FLOORS[build.cuda.major]
        fits_glibc = target.glibc is None or target.glibc >= build.glibc
        late_cudnn = build.version >= Version.parse("2.0" if build.source == Source.CONDA_FORGE else "2.4")
        if late_cudnn and min(target.gpus).numbers < (5, 0):
            return False
        return (
            fits_driver and fits_glibc and all(has_kernels(build.archs, gpu.numbers) for gpu in target.gpus)
        )

    running = [
        build
        for build in CATALOG.builds
        if build.cuda and len(build.companions) == 2 and build.platform == target.platform and runs(build)
    ]
    assume(running)
    chosen = next(rank_plans(Request(Recipe(target=target), CATALOG))).build
    newest = [build for build in running if build.version == max(build.version for build in running)]
    assert chosen in newest
    assert chosen.source == Source.PYPI or all(build.source != Source.PYPI for build in newest)
