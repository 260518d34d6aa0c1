"""Packages choose the stack, and their route, offline."""

import shutil
from dataclasses import replace

import pytest

from provision.catalog import Source, known_packages, library_facts, load_catalog
from provision.catalog.data_files import DATA, read_data
from provision.catalog.package_builds import Releases
from provision.core import BadInput, Version
from provision.host.target import Target, parse_gpu
from provision.plan.candidates import Request
from provision.plan.planner import rank_plans
from provision.recipe.model import Recipe
from provision.recipe.values import parse_cuda
from provision.smoke.standalone.package_table import read_table

PYPI_ONLY = (Source.PYPI, Source.CONDA_FORGE)


def best(*pip, gpu="H100", driver="580", glibc="2.35", cuda="auto", features="", without="", **more):
    versions = {key: Version.parse(more.pop(key)) for key in ("torch", "jax") if key in more}
    target = Target(
        more.pop("platform", "linux-64"), Version.parse(driver), (parse_gpu(gpu),), Version.parse(glibc)
    )
    recipe = Recipe(cuda=parse_cuda(cuda), pip=pip, target=target, versions=versions)
    recipe = replace(recipe, features=frozenset(features.split()), without=frozenset(without.split()))
    return next(rank_plans(Request(recipe, load_catalog(), **{"sources": PYPI_ONLY, **more})))


def refusal(*pip, **options):
    with pytest.raises(BadInput) as caught:
        best(*pip, **options)
    return caught.value


def stack(plan):
    return f"{plan.build.version} {plan.build.cuda}"


@pytest.mark.parametrize(
    ("spec", "options", "expected", "limit"),
    [
        ("vllm", {}, "2.14.0 13.0", "vllm>=0.33"),
        ("vllm", {"driver": "550"}, "2.10.0 12.8", "vllm>=0.17,<0.20"),
        ("vllm", {"driver": "550", "glibc": "2.28"}, "2.9.0 12.8", "vllm>=0.11.1,<=0.11.2"),
        ("vllm", {"driver": "550", "sources": tuple(Source)}, "2.10.0 12.8", "vllm>=0.17,<0.20"),
        ("vllm==0.10.2", {}, "2.8.0 12.8", "vllm>=0.10.2,<=0.11.0"),
        ("xformers", {}, "2.10.0 12.8", "xformers>=0.0.31,<=0.0.35"),
        ("onnxruntime-gpu", {"driver": "550"}, "2.10.0 12.8", "onnxruntime-gpu>=1.19,<1.27"),
        ("onnxruntime-gpu", {}, "2.16.0 13.2", "onnxruntime-gpu>=1.27"),
        ("torchcodec", {"torch": "2.7"}, "2.7.1 12.6", "torchcodec>=0.3,<0.6"),
        ("bitsandbytes", {"cuda": "11.7", "gpu": "A100"}, "2.0.1 11.7", "bitsandbytes<0.46"),
    ],
)
def test_a_package_chooses_the_torch_and_gets_the_releases_for_it(spec, options, expected, limit):
    plan = best(spec, **options)
    assert (stack(plan), plan.routes[0].limits[0]) == (expected, limit)


@pytest.mark.parametrize(
    ("spec", "options", "expected", "kind", "host"),
    [
        ("flash-attn", {}, "2.12.1 13.0", "page", "wheels.astral.sh"),
        ("flash-attn", {"torch": "2.8"}, "2.8.0 12.8", "file", "github.com"),
        ("flash-attn", {"torch": "2.8", "glibc": "2.28"}, "2.8.0 12.8", "page", "wheels.astral.sh"),
        ("flash_attn==2.5.8", {}, "2.3.1 12.1", "file", "github.com"),
        ("flash-attn", {"use_vendors": False}, "2.10.0 13.0", "conda-forge", "conda-forge"),
        ("flash-attn", {"torch": "2.16"}, "2.16.0 13.2", "source", "PyPI"),
        ("mmcv", {"torch": "2.1"}, "2.1.2 12.1", "page", "download.openmmlab.com"),
        ("mmcv==1.7.0", {"torch": "2.1"}, "2.1.2 12.1", "pypi", "PyPI"),
        ("pytorch3d", {"torch": "2.16"}, "2.16.0 13.2", "source", "github.com"),
        ("xformers", {"cuda": "13", "sources": tuple(Source)}, "2.10.0 13.0", "page", "download.pytorch.org"),
    ],
)
def test_routes_go_in_order_and_a_prebuilt_package_outranks_a_newer_torch(
    spec, options, expected, kind, host
):
    plan = best(spec, **options)
    assert (stack(plan), plan.routes[0].kind, plan.routes[0].host) == (expected, kind, host)
    assert bool(plan.compiler_reason) == (kind == "source")


def test_an_asset_is_for_this_torch_abi_and_python_and_raises_the_glibc_floor():
    names = [best("flash-attn", torch=torch).routes[0].address.rpartition("/")[2] for torch in ("2.6", "2.8")]
    assert names == [
        "flash_attn-2.7.4.post1%2Bcu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl",
        "flash_attn-2.8.3.post1%2Bcu12torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl",
    ]
    assert str(best("flash-attn", torch="2.8").build.glibc) == "2.32"


@pytest.mark.parametrize(
    ("spec", "major"),
    [
        ("cupy-cuda13x", 13),
        ("spconv-cu118==2.3.8", 11),
        ("jax[cuda12_pip]", 12),
        ("nvidia-cublas", 13),
        ("cuda-toolkit[nvrtc]==12.8.1", 12),
        ("nvidia-cudnn-frontend", None),
        ("cuda-pathfinder", None),
        ("cu2qu", None),
    ],
)
def test_a_name_or_an_extra_gives_the_cuda(spec, major):
    assert library_facts().cuda_major(spec) == major


def test_one_major_cuda_version():
    assert best("cudf-cu12").build.cuda.major == 12
    assert best("cupy", driver="550").routes[0].spec == "cupy-cuda12x"
    for spec, instead in (("cupy-cuda13x", "cupy-cuda12x"), ("jax[cuda13]", "jax[cuda12]")):
        error = refusal(spec, driver="550")
        assert (error.code, instead in error.fix) == ("package-does-not-fit", True)
        assert "needs driver 580" in error.evidence[1]
    assert refusal("cudf-cu12", "cupy-cuda13x").code == "package-does-not-fit"


def test_a_refusal_gives_the_fact_and_the_command():
    assert "compute capability 8.0" in refusal("flash-attn", gpu="V100", driver="550").evidence[0]
    assert refusal("vllm==0.10.2", torch="2.16").remedy.retry == {"torch": "2.8.0", "cuda": "12.8"}
    for name in ("apex", "kaolin==0.1"):
        error = refusal(name)
        assert (error.code, "@ git+https://github.com/NVIDIA" in error.fix) == ("wrong-package", True)
    assert best("apex @ git+https://example.org/apex").compiler_reason


def test_what_will_not_run_is_said_before_the_download():
    assert "no code for H100" in best("faiss-gpu-cu12").warnings[0]
    assert not best("faiss-gpu-cu12", gpu="A100").warnings
    assert "need driver 575" in best("vllm", driver="550").warnings[0]
    assert not best("vllm", driver="575").warnings
    assert "FFTs" in best(gpu="RTX 4090", cuda="11.7").warnings[0]
    assert not best(gpu="RTX 3090", cuda="11.7").warnings


def test_orin_runs_sm_80_only_from_cuda_13_2():
    options = {"gpu": "Orin", "platform": "linux-aarch64", "sources": tuple(Source)}
    assert refusal(driver="540", **options).code == "no-stack-fits"
    assert str(best(**options).build.cuda) == "13.2"


def test_pygs_wheels_have_their_true_floors():
    plan = best(features="pyg-ext", cuda="11.7", gpu="A100")
    assert (plan.extensions, str(plan.build.glibc)) == ("index", "2.29")
    assert "glibc 2.29" in refusal(features="pyg-ext", cuda="11.7", gpu="A100", glibc="2.28").evidence[0]
    older = best(features="pyg-ext", driver="535", sources=tuple(Source))
    assert [pin.spec for pin in older.pins if pin.name == "pyg-lib"] in ([], ["pyg-lib<0.7"])
    assert "pyg-lib<0.7" in [pin.spec for pin in best(features="pyg-ext", driver="535").pins]


@pytest.mark.parametrize(
    ("options", "pin", "expected"),
    [
        ({"features": "jax"}, "jax[cuda13]==0.12.1", "0.12.1 13.0"),
        ({"features": "jax", "driver": "550"}, "jax[cuda12]==0.12.1", "0.12.1 12.9"),
        ({"features": "jax", "gpu": "V100"}, "jax[cuda12]==0.12.1", "0.12.1 12.9"),
        ({"jax": "0.4.30", "cuda": "12.1"}, "jax[cuda12]==0.4.30", "0.4.30 12.3"),
        ({"features": "jax", "torch": "2.5"}, "jax[cuda12]==0.5.3", "2.5.1 12.4"),
        ({"features": "torch", "jax": "0.4.28"}, "jax[cuda12]==0.4.28", "2.3.1 12.1"),
    ],
)
def test_jax_alone_and_beside_torch(options, pin, expected):
    plan = best(**options)
    assert (stack(plan), [one.spec for one in plan.pins if one.name == "jax"]) == (expected, [pin])


def test_jax_and_torch_that_cannot_share_are_refused():
    error = refusal(torch="2.5", jax="0.8.0")
    assert ("cannot share" in error.summary, error.remedy.retry) == (True, {"jax": "auto"})


def test_no_framework_takes_the_cuda_whose_ptx_the_driver_reads():
    plan = best("cupy", driver="550", without="torch")
    assert (plan.build.framework, str(plan.build.cuda), plan.routes[0].spec) == ("", "12.4", "cupy-cuda12x")


def test_several_drivers_mean_the_oldest(user):
    flags = ("--gpu", "H100", "--driver", "535", "--gpu", "A100", "--driver", "580", "--json")
    assert user.provision("plan", *flags).json["cuda"].startswith("12.")


def test_one_more_package_is_one_row_in_one_file(tmp_path, monkeypatch):
    folder = shutil.copytree(DATA, tmp_path / "data")
    with (folder / "gpu_packages.yml").open("a") as table:
        table.write(
            "fast-ops:\n  module: fast\n  builds: [{versions: -2, torch: 2.7}]\n  kernel: |\n    pass\n"
        )
    rows = known_packages.known_packages(folder)
    monkeypatch.setattr(known_packages, "known_packages", lambda: rows)
    assert (stack(best("fast-ops")), best("fast-ops").routes[0].limits) == ("2.7.1 12.6", ("fast-ops<3",))
    assert read_table(folder / "gpu_packages.yml")["fast"] == {"kernel": "pass\n"}


def test_the_smoke_test_reads_the_table_as_yaml_does_and_its_code_compiles():
    expected = {}
    for name in (name for name in read_data("gpu_packages") if not name.startswith("_")):
        row = known_packages.known_package(name)
        if code := {key: getattr(row, key) for key in ("exercise", "kernel") if getattr(row, key)}:
            expected.setdefault(row.module, code)
            assert all(compile(text, name, "exec") for text in code.values())
    assert read_table(DATA / "gpu_packages.yml") == expected


@pytest.mark.parametrize(("key", "measured"), read_data("measured_packages").items())
def test_the_table_agrees_with_the_real_wheels(key, measured):
    name, version = key.split()
    rows = known_packages.known_packages()
    builds = [
        one
        for project, row in rows.items()
        for one in row.builds
        if one.is_on_pypi and (one.distribution or project) == name and version in one.versions
    ]
    spans, row = builds[0].cuda.cuda, known_packages.known_package(name)
    if measured["cuda"] and not row.gpu_is_optional:
        majors = {
            major
            for major in range(10, 14)
            for minor in range(10)
            if Version.parse(f"{major}.{minor}") in builds[0].cuda
        }
        assert majors <= set(map(int, measured["cuda"].split())), spans
    if measured["torch"].startswith("=="):
        assert any(Version.parse(measured["torch"][2:]) in span for span in builds[0].torch)
    assert not builds[0].archs or list(builds[0].archs) == measured["archs"].split()


@pytest.mark.parametrize(
    ("releases", "specifier", "overlaps"),
    [
        ("0.17-0.19", "==0.19.1", True),
        ("0.17-0.19", ">0.19.0", True),
        ("0.17-0.19", ">=0.20", False),
        ("0.17-0.19", "==0.18.*", True),
        ("0.0.16-0.0.22", "==0.0.22.post7", False),
        ("2-", "<2", False),
        ("-1", "~=1.4", True),
    ],
)
def test_ranges_of_releases(releases, specifier, overlaps):
    assert Releases.parse(releases).overlaps(specifier) == overlaps


def test_a_package_in_a_subdirectory_has_its_tag_before_that():
    assert best("tinycudann==1.6").routes[0].address.endswith("tiny-cuda-nn@v1.6#subdirectory=bindings/torch")
    assert "#subdirectory=bindings/torch" in str(refusal("tinycudann", use_vendors=False).remedy)


@pytest.mark.parametrize(
    ("spec", "torch", "limit"),
    [
        ("mmcv-full", "1.13", "mmcv-full>=1.4.6,<2"),
        ("mmcv-full", "2.1", "mmcv-full>=1.7.2,<2"),
        ("mmcv", "2.1", "mmcv>=2.1.0"),
    ],
)
def test_only_a_release_that_compiles_against_this_torch_is_compiled(spec, torch, limit):
    route = best(spec, torch=torch, gpu="A100", use_vendors=False).routes[0]
    assert (route.kind, route.limits) == ("source", (limit,))


def test_a_pin_that_cannot_compile_is_refused_before_the_build():
    error = refusal("mmcv-full==1.2.7", torch="2.1", use_vendors=False)
    assert "Only mmcv-full>=1.7.2,<2 compiles against torch 2.1.2" in " ".join(error.evidence)
