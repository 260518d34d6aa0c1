"""What a script needs once it runs: the imports that it puts off, and what its Hydra config names."""

from pathlib import Path

import pytest

from provision.check.script_imports import script_row
from provision.sources.scripts import Scripts
from tests.support.projects import write

MAIN = "\nif __name__ == '__main__':\n    "
HYDRA = f"import hydra\n@hydra.main({{}})\ndef main(config): pass{MAIN}main()"


def offered(folder, files):
    write(folder, {"README.md": "python train.py", **files})
    result = script_row(Scripts(folder), lambda one: one.module == "hydra").result
    return result.hint.options["pip"] if result.status == "fail" else []


@pytest.mark.parametrize(
    ("code", "is_needed"),
    [
        (f"{MAIN}import einops", True),
        (f"def main():\n import einops{MAIN}sys.exit(main())", True),
        (f"def main():\n import einops{MAIN}fire.Fire(main)", True),
        (f"def fit():\n import einops\ndef main():\n return fit(){MAIN}main()", True),
        ("def options():\n import einops\nargs = options()", True),
        (f"def main():\n import nets{MAIN}main()", True),
        (f"def main():\n import einops{MAIN}print(main)", False),
        (f"def main():\n if a:\n  import einops{MAIN}main()", False),
        (f"def main():\n if a:\n  return\n import einops{MAIN}main()", False),
        (f"def main():\n try:\n  import einops\n except Exception: pass{MAIN}main()", False),
        (f"def main():\n main(){MAIN}main()", False),
        (f"def main():\n try: import a\n except ImportError: return\n import einops{MAIN}main()", False),
        (f"def main():\n if a: raise SystemExit(0)\n import einops{MAIN}main()", False),
        (f"def main():\n return\n import einops{MAIN}main()", False),
        (f"def main():\n with a:\n  import einops\n  return{MAIN}main()", True),
        (f"try: open('a')\nexcept OSError: sys.exit(1){MAIN}import einops", True),
        ("try: from einops import print\nexcept ImportError: pass\nprint(1)", False),
        ("import other", False),
    ],
)
def test_an_import_counts_if_the_script_is_sure_to_reach_it(tmp_path, code, is_needed):
    files = {"train.py": code, "nets.py": "import einops", "other.py": f"{MAIN}import einops"}
    assert offered(tmp_path, files) == (["einops"] if is_needed else [])


@pytest.mark.parametrize(
    ("handler", "rest", "is_needed"),
    [
        ("raise ImportError('install it')", "", True),
        ("print('install it'); sys.exit(1)", "", True),
        ("print('none')", "class Net(Rearrange): pass", True),
        ("pass", "class Net:\n def wrap(self) -> Rearrange: pass", True),
        ("pass", "from __future__ import annotations\ndef wrap() -> Rearrange: pass", False),
        ("Rearrange = object", "class Net(Rearrange): pass", False),
        ("from nets import *", "class Net(Rearrange): pass", False),
        ("pass", "def wrap(): return Rearrange()", False),
        ("found = False", "if found:\n class Net(Rearrange): pass", False),
        ("found = False", "layer = found and Rearrange()", False),
    ],
)
def test_an_import_under_try_counts_if_the_file_cannot_load_without_it(tmp_path, handler, rest, is_needed):
    code = f"try: from einops import Rearrange\nexcept ImportError: {handler}\n{rest}"
    assert offered(tmp_path, {"train.py": code, "nets.py": ""}) == (["einops"] if is_needed else [])


@pytest.mark.parametrize(
    "arguments",
    [
        "config_path='conf', config_name='fit'",
        "'conf', 'fit.yaml'",
        "config_path=str(TOP / 'conf'), config_name='fit'",
    ],
)
def test_hydras_defaults_lead_to_classes_and_plugins(tmp_path, arguments):
    defaults = "[_self_, {model: vit}, {data: null}, /log/plain@log, {override hydra/job_logging: colorlog}]"
    files = {
        "train.py": HYDRA.format(arguments),
        "conf/fit.yaml": f"defaults: {defaults}",
        "conf/log/plain.yaml": "defaults: [/fit]\nhandlers: [{class: rich.logging.RichHandler}]",
        "conf/model/vit.yaml": "defaults: [{loss: [fine]}]\n_target_: nets.vit.ViT.from_file",
        "conf/model/loss/fine.yaml": "a: {_target_: lpips.LPIPS}\nb: {_target_: unheard_of.Loss}",
        "conf/model/other.yaml": "_target_: timm.create_model",
        "nets/vit.py": "import einops",
    }
    assert offered(tmp_path, files) == ["einops", "hydra-colorlog", "lpips", "rich"]


@pytest.mark.parametrize(
    ("defaults", "expected"),
    [
        ("[base]", ["timm"]),
        ("[base, {override model: small}]", ["einops"]),
        ("[{model: big}, {experiment: none}]", []),
        ("[base, {experiment: none}, {override model: small}]", ["einops"]),
    ],
)
def test_an_overridden_option_asks_for_nothing(tmp_path, defaults, expected):
    files = {"train.py": HYDRA.format("'.', 'fit'"), "fit.yaml": f"defaults: {defaults}"}
    files |= {
        "base.yaml": "defaults: [{model: big}]",
        "experiment/none.yaml": "defaults: [{override /model: }]",
    }
    files |= {"model/big.yaml": "_target_: timm.create_model", "model/small.yaml": "_target_: einops.Layer"}
    assert offered(tmp_path, files) == expected


def test_a_module_that_the_readme_imports_is_not_run_as_a_script(tmp_path):
    files = {"README.md": "from nets.inference import run", "nets/__init__.py": ""}
    assert offered(tmp_path, files | {"nets/inference.py": f"{MAIN}import einops"}) == []


@pytest.mark.parametrize("config", ["", "- a list", "a: [", "defaults: {a: b}", "defaults: [{a: {b: c}}]"])
def test_a_config_that_hydra_would_refuse_asks_for_nothing(tmp_path, config):
    assert offered(tmp_path, {"train.py": HYDRA.format("'.', 'fit'"), "fit.yaml": config}) == []


@pytest.mark.parametrize(
    ("told", "expected"), [("speech_toolkit['asr']", "speech-toolkit[asr]"), ("pyspeech", "pyspeech")]
)
def test_the_readmes_package_is_offered_for_the_module_that_its_name_suggests(tmp_path, told, expected):
    files = {"README.md": f"pip install {told} speech-metrics\npython train.py", "train.py": "import speech"}
    assert offered(tmp_path, files) == [expected]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("lr=0.1 model=absent", ["timm"]),
        ("model=small", ["einops"]),
        ("+experiment=fine", ["einops", "lpips"]),
        ("--config-name=other.yaml", ["rich"]),
        ("-cn other", ["rich"]),
        ("--config-name $conf", ["timm"]),
    ],
)
def test_the_readmes_command_line_chooses_hydras_configs(tmp_path, arguments, expected):
    files = {
        "README.md": f"python tokenizer/train.py -cn other\npython train.py {arguments}",
        "train.py": HYDRA.format("'.', 'fit'"),
        "fit.yaml": "defaults: [{model: big}]",
        "other.yaml": "_target_: rich.Console",
        "model/big.yaml": "_target_: timm.create_model",
        "model/small.yaml": "_target_: einops.Reduce",
        "experiment/fine.yaml": "defaults: [{override /model: small}]\n_target_: lpips.LPIPS",
    }
    assert offered(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("test", "branch"),
    [
        ("float(torchvision.__version__[:3]) < 0.7", "einops"),
        ("float(torchvision.__version__.split('.')[1]) < 7.0", "timm"),
        ("(MAJOR == 0 or float(torch.__version__.split('.')[0]) == 1) < 9", "einops"),
        ("MAJOR == 1 and UNKNOWN", "timm"),
        ("version.parse(tv.__version__) < version.parse('0.7')", "timm"),
        ("LooseVersion(torch.__version__).major >= 2", "einops"),
        ("torch.__version__ >= '2.9'", "einops"),
        ("tv.__version__ >= '0.9'", "timm"),
        ("tuple(map(int, torch.__version__.split('.')[:2])) >= (1, 8)", "einops"),
        ("not torch.__version__.startswith(('1.', '0.'))", "einops"),
        ("'1.7' in torch.__version__", "timm"),
        ("sys.version_info >= (3, 8)", "einops"),
        ("sys.version_info.major == 2", "timm"),
        ("sys.version_info > (3, 9)", "einops"),
        ("sys.version_info < (3, 9, 0)", "timm"),
        ("MAJOR == 2 and UNKNOWN", None),
        ("DEBUG", None),
        ("LOOP", None),
        ("absent.__version__ < '2'", None),
        ("float(torch.__version__) < 2", None),
        ("open(torch.__version__)", None),
        ("torch.cuda.is_available()", None),
    ],
)
def test_an_import_counts_if_the_installed_versions_lead_to_it(tmp_path, test, branch):
    start = "import torchvision as tv\nMAJOR = int(torch.__version__.split('.')[0])\nDEBUG = 1\nLOOP = LOOP"
    write(tmp_path, {"train.py": f"{start}\nif {test}:\n import einops\nelse:\n import timm"})
    versions = {"torch": "2.10.0", "torchvision": "0.16.2", "sys": "3.9"}
    needs = Scripts(tmp_path, versions=versions.get).needs(Path("train.py"))
    assert [one.module for one in needs] == ["torchvision", *filter(None, [branch])]


@pytest.mark.parametrize(
    ("module", "status"),
    [("class Net: pass", "pass"), ("class NET: pass", "fail"), ("from a import *", "pass")],
)
def test_a_name_is_looked_for_behind_a_star(tmp_path, module, status):
    files = {
        "train.py": "from lab import Net",
        "lab/__init__.py": "from .nets import *",
        "lab/nets.py": module,
    }
    write(tmp_path, files | {"README.md": "python train.py"})
    assert script_row(Scripts(tmp_path), lambda one: not one.is_own).result.status == status


def test_an_example_that_the_readme_only_links_to_counts(tmp_path):
    files = {"README.md": "See [this](Lab_example.py).", "Lab_example.py": "import einops"}
    assert offered(tmp_path, files | {"other_example.py": "import timm"}) == ["einops"]
