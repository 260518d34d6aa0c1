"""Requirements, bad pairs and shared files, from metadata alone; and `--deep`."""

import json

import pytest

from provision.catalog.bad_pairs import bad_pairs
from provision.environment.state import state_file
from tests.support import natives
from tests.support.scenes import faults


def test_unmet_requirements_are_one_warning_for_each_package(scene):
    scene.distribution("hub", "1.0")
    scene.distribution("painter", "1.0", requires=["hub (<1)"])
    scene.distribution("viewer", "1.0", requires=["Hub>=2; python_version >= '3'"])
    finding = scene.only_fault("unmet-requirement")
    assert (finding.severity, finding.facts["required_by"]) == ("warning", "painter viewer")


@pytest.mark.parametrize(
    "requirement",
    [
        "absent; extra == 'all'",
        "absent; sys_platform == 'win32'",
        "hub<1; python_version < '3'",
        "hub>=1.0",
        "opencv-python>=4",
        "pillow",
        "dataclasses",
        "checkout",
        "stale>=2",
        "not a requirement!",
    ],
)
def test_what_is_no_unmet_requirement(scene, requirement):
    for name, version in (("hub", "1.0a0+git"), ("opencv-python-headless", "4.1"), ("pillow-simd", "9.0")):
        scene.distribution(name, version)
    scene.write(scene.site / "checkout/__init__.py")
    scene.record("stale", "2.1", scene.distribution("stale", "0.0.0", installer="conda"))
    scene.distribution("painter", "1.0", requires=[requirement])
    assert faults(scene.findings()) == []


@pytest.mark.parametrize(("installer", "codes"), [("conda", []), ("pip", ["unmet-requirement"])])
def test_a_conda_packages_metadata_counts_only_against_a_wheel(scene, installer, codes):
    scene.distribution("painter", "1.0", requires=["hub<1", "absent"], installer="conda")
    scene.distribution("hub", "1.0", installer=installer)
    assert faults(scene.findings()) == codes


@pytest.mark.parametrize(
    ("versions", "severities"),
    [
        ({"diffusers": "0.27.2", "huggingface-hub": "0.26.2"}, ["error"]),
        ({"diffusers": "0.27.2", "huggingface-hub": "0.25.2"}, []),
        ({"transformers": "5.3.0", "torch": "2.2.2+cu121"}, ["error"]),
        ({"transformers": "4.56.0", "torch": "2.1.2"}, ["warning"]),
        ({"transformers": "4.55.4", "torch": "2.1.2"}, []),
        ({"transformers": "unknown", "torch": "2.1.2"}, []),
    ],
)
def test_bad_pairs_come_from_their_table_and_from_the_measured_bounds(scene, versions, severities):
    for name, version in versions.items():
        scene.distribution(name, version)
    assert [one.severity for one in scene.findings() if one.code == "bad-pair"] == severities


def test_every_bad_pair_has_two_sides_and_a_test():
    for row in bad_pairs():
        assert (len(row.pair), bool(row.test and compile(row.test, "", "exec"))) == (2, True), row


def test_a_gpu_build_under_its_twin_is_an_error_where_there_is_a_gpu(scene):
    for name, code in (("onnxruntime-gpu", "cuda = True"), ("onnxruntime", "")):
        scene.distribution(name, "1.19.2", [scene.write(scene.site / "onnxruntime/capi.py", code)])
    assert scene.only_fault("same-files").severity == "warning"
    finding = scene.only_fault("same-files", gpu="A100")
    actions = (finding.actions.install, finding.actions.remove)
    assert (finding.severity, actions) == ("error", (("onnxruntime-gpu==1.19.2",), ("onnxruntime",)))


@pytest.mark.parametrize(
    ("path", "texts", "codes"),
    [
        ("utils/io.py", ("a", "bb"), ["same-files"]),
        ("utils/io.py", ("a", "a"), []),
        ("google/__init__.py", ("a", "bb"), []),
        ("tests/test_io.py", ("a", "bb"), []),
        ("LICENSE", ("a", "bb"), []),
    ],
)
def test_any_two_distributions_conflict_over_code_alone(scene, path, texts, codes):
    for name, text in zip(("one", "other"), texts, strict=True):
        scene.distribution(name, "1.0", [scene.write(scene.site / path, text)])
    assert faults(scene.findings()) == codes


def test_opencv_without_a_desktops_libraries_is_replaced_by_its_headless_twin(scene):
    desktop = natives.library(scene.outside / "libdesktop.so.1")
    module = natives.extension(scene.site / "cv2/cv2.abi3.so", needs=[desktop])
    scene.distribution(
        "opencv-python", "4.1", [module, scene.write(scene.site / "cv2/__init__.py", "from . import cv2")]
    )
    actions = scene.only_fault("library-missing").actions
    assert (actions.install, actions.remove) == (("opencv-python-headless==4.1",), ("opencv-python",))


def test_in_our_own_environments_the_advice_goes_through_the_recipe(scene):
    scene.distribution("painter", "1.0", requires=["torch"])
    assert "pip install" in scene.only_fault("unmet-requirement").fix
    scene.write(state_file(scene.prefix), json.dumps({"project": "/project", "prefix": str(scene.prefix)}))
    subject = scene.case().subject()
    installs = (subject.pip_install, subject.pip_reinstall, subject.compile_command)
    for command in (*installs, subject.conda_install, subject.conda_reinstall):
        assert str(command("torch")).startswith("provision create")
        assert "--dir /project" in str(command("torch"))


def test_deep_imports_every_package_and_reports_each_cause_once(scene, user):
    packages = {"crasher": "import os; os.abort()", "fine": "", "hub": "raise ValueError('broken')"}
    packages |= {"painter": "import hub", "kernels": "raise RuntimeError('CUDA is not available')"}
    for name, code in packages.items():
        scene.distribution(name, "1.0", [scene.write(scene.site / name / "__init__.py", code)])
    assert faults(scene.findings()) == []
    found = user.provision("doctor", "-p", scene.prefix, "--deep", "--json", expect=1).json["findings"]
    errors = [one["summary"] for one in found if one["severity"] == "error"]
    assert errors == ["crasher 1.0 does not import.", "hub 1.0, painter 1.0 do not import."]
