"""After a failed check, `create` searches for versions that work."""

from datetime import date, timedelta

import pytest

from provision.api.holding_back import VersionSearch
from provision.check.requested import HOLD_BACK
from provision.core import SILENT
from provision.core.check_report import CheckReport
from provision.project.folder import Project
from provision.project.workspace import Workspace
from provision.smoke.standalone.results import Result
from tests.support.cli import User
from tests.support.projects import STACK, commit, pip, python_says, snapshot, versions, write
from tests.support.sources import source_files
from tests.support.world import PASSING_TORCH, PYTHON

pytestmark = pytest.mark.slow


def ago(days):
    return str(date.today() - timedelta(days))


@pytest.fixture
def index(dated_world):
    dated_world.releases("layers", {"1.0": ago(200), "1.1": ago(150)})
    dated_world.releases("layers", {"1.2": ago(100), "1.3": ago(50)}, code="from torch import xpu")
    dated_world.releases("other", {"1.0": ago(300), "2.0": ago(5)})
    return dated_world


def project_files(user):
    return {path.name: path.read_bytes() for path in user.folder.glob("*.yml")}


def test_what_works_is_recorded_for_teammates_and_survives_the_next_package(user, index, tmp_path):
    made = user.provision("create", *STACK, *pip("layers"), "--json").json
    torch, working = versions(user, "torch", "layers")
    assert (torch, working) == ("2.10.0", "1.1")
    assert python_says(user, "import layers; print(layers.__version__)") == working
    assert "xpu" in made["held_back"]["layers"]
    assert str(tmp_path).encode() not in project_files(user)["provision.yml"]
    user.provision("lock", *pip("other"))
    assert versions(user, "layers", "other") == [working, "2.0"]
    teammate = User(tmp_path / "teammate", index.variables)
    for name, content in project_files(user).items():
        (teammate.folder / name).write_bytes(content)
    assert "Ready" in teammate.provision("create", "--locked").out


def test_a_pin_stays_while_its_dependencies_go_back(user, index):
    index.releases("painter", {"0.11": ago(200)}, ["hub"], "from hub import download")
    index.releases("hub", {"0.1": ago(250)}, code="download = 1")
    index.releases("hub", {"1.0": ago(10)})
    user.provision("create", *STACK, *pip("painter==0.11", "other"))
    assert versions(user, "painter", "hub", "other") == ["0.11", "0.1", "2.0"]


def test_a_framework_that_a_new_dependency_breaks_gets_an_older_one(user, index):
    index.wheel("torch", "2.9.1", ["symbols"], f"from symbols import old\n{PASSING_TORCH}", day=ago(300))
    index.releases("symbols", {"1.0": ago(400)}, code="old = 1")
    index.releases("symbols", {"2.0": ago(10)})
    flags = ("--torch", "2.9.1", "--cuda", "12.8", "--without", "torchvision,torchaudio")
    made = user.provision("create", *flags, "--json").json
    assert versions(user, "torch", "symbols") == ["2.9.1", "1.0"]
    assert "cannot import name 'old'" in made["held_back"]["torch"]
    user.provision("lock", "--check")


def test_a_lock_that_was_there_changes_only_by_the_printed_command(user, index):
    user.provision("lock", *STACK, *pip("layers"))
    before = project_files(user)
    for flags in ((), ("--locked",)):
        ran = user.provision("create", *flags, expect=1)
        assert ("provision create --hold-back" in ran.out, "Ready" in ran.out) == (True, False)
    assert project_files(user) == before
    assert user.provision("create", "--locked", "--hold-back", expect=2).error_code == "conflicting-options"
    assert "Ready" in user.provision("create", "--hold-back").out


@pytest.mark.parametrize("spec", ["layers==1.3", "layers>=1.2"])
def test_where_nothing_works_it_fails_by_name_and_the_environment_matches_the_lock(user, index, spec):
    ran = user.provision("create", *STACK, *pip(spec), expect=1)
    assert ("Ready" in ran.out, "layers" in ran.out, "xpu" in ran.out) == (False, True, True)
    assert versions(user, "layers") == ["1.3"]
    assert b"held_back" not in project_files(user)["provision.yml"]
    before = snapshot(user.folder / ".provision" / "env" / "lib")
    assert not user.provision("create", "--no-check", "--json").json["changed"]
    assert snapshot(user.folder / ".provision" / "env" / "lib") == before


def test_without_upload_times_it_goes_back_by_version(user, index):
    index.day = None
    index.wheel("undated", "1.0")
    index.wheel("undated", "2.0", code="raise ImportError('too new')")
    held = user.provision("create", *STACK, *pip("undated"), "--json").json["held_back"]
    assert (versions(user, "undated"), held["undated"].startswith("<2.0")) == (["1.0"], True)


@pytest.mark.parametrize(
    ("old", "new", "day"),
    [
        ("raise RuntimeError('CUDA is not available')", "import gone", 200),
        ("", "raise OSError('libvips.so.42: cannot open shared object file')", 200),
        ("", "import gone", 2500),
    ],
    ids=["a skip", "a system library", "an ancient placeholder"],
)
def test_what_is_no_cure(user, index, old, new, day):
    index.releases("images", {"1.0": ago(day)}, code=old)
    index.releases("images", {"2.0": ago(50)}, code=new)
    user.provision("create", *STACK, *pip("images"), expect=1)
    assert versions(user, "images") == ["2.0"]


def test_only_the_package_at_fault_is_held_for_those_that_import_it(user, index):
    index.releases("top", {"1.0": ago(300), "2.0": ago(20)}, ["layers"], "import layers")
    (user.folder / "own").mkdir()
    for name, text in source_files("mine", "1.0", "import layers").items():
        (user.folder / "own" / name).write_text(text)
    (user.folder / "provision.yml").write_text("local: [./own]")
    assert list(user.provision("create", *STACK, *pip("top", "layers"), "--json").json["held_back"]) == [
        "layers"
    ]
    assert versions(user, "top", "layers") == ["2.0", "1.1"]


def test_code_that_is_newer_than_its_list_gets_the_releases_of_its_own_time(user, index):
    index.releases("models", {"1.0": ago(160), "1.1": ago(140)})
    index.releases("models", {"2.0": ago(60), "3.0": ago(5)}, code="Llama = 1")
    (user.folder / "requirements.txt").write_text("models")
    commit(user, ago(130))
    (user.folder / "train.py").write_text("from models import Llama")
    commit(user, ago(30))
    ran = user.provision("create", "--from", ".", "--torch", "2.10.0", *STACK)
    assert (versions(user, "models"), "Try 2" in ran.err) == (["2.0"], False)


def test_an_import_that_is_older_than_its_list_gets_the_release_of_its_own_day(user, index):
    index.releases("models", {"1.0": ago(300), "1.1": ago(250)}, code="helper = 1")
    index.releases("models", {f"1.{minor}": ago(200 - minor) for minor in range(2, 12)})
    (user.folder / "train.py").write_text("from models import helper\n")
    commit(user, ago(240))
    (user.folder / "train.py").write_text("from models import helper\nprint(helper)\n")
    (user.folder / "requirements.txt").write_text("models")
    commit(user, ago(30))
    ran = user.provision("create", "--from", ".", "--torch", "2.10.0", *STACK)
    assert (versions(user, "models"), "Try 2" in ran.err) == (["1.1"], False)


def test_a_try_that_does_not_cure_the_failed_row_runs_no_other(user, index):
    count = user.root / "count"
    index.releases("counter", {"1.0": ago(400)}, code=f"open({str(count)!r}, 'a').write('x')")
    index.releases("layers", {"1.4": ago(20)}, code="from torch import xpu")
    ran = user.provision("create", *STACK, *pip("layers", "counter"))
    assert ("Try 2" in ran.err, count.read_text()) == (True, "xx")


def test_with_upgrade_a_files_pin_that_is_too_old_for_the_stack_moves_forward(user, index):
    index.releases(
        "zoo", {"0.3.2": "2021-01-01", "0.3.4": "2021-02-01"}, ["hub==1"], "from torch import rfft"
    )
    index.releases("zoo", {"0.4.1": "2021-06-01", "0.9": "2023-01-01"}, ["hub==2"])
    index.releases("hub", {"1": "2020-01-01", "2": "2021-03-01"})
    (user.folder / "requirements.txt").write_text("zoo==0.3.2\nhub==1")
    asked = ("create", "--from", ".", "--as-of", "none", *STACK)
    for flags in ((), ("--upgrade", *pip("zoo==0.3.2")), ("--upgrade", *pip("hub==1"))):
        user.provision(*asked, *flags, expect=1)
        assert versions(user, "zoo", "hub") == ["0.3.2", "1"]
        for name in project_files(user):
            (user.folder / name).unlink()
    ran = user.provision(*asked, "--upgrade")
    assert versions(user, "zoo", "hub") == ["0.4.1", "2"]
    assert "Replaced zoo==0.3.2 with zoo==0.4.1" in ran.err
    user.provision("lock", "--check")


def test_a_listed_package_that_nothing_cures_and_no_script_needs_can_be_removed(user, index):
    (user.folder / "requirements.txt").write_text("layers==1.3\nother")
    (user.folder / "train.py").write_text("import other")
    ran = user.provision("create", "--from", ".", "--as-of", "none", *STACK, expect=1)
    assert ran.out.split()[-3:] == ["provision", "remove", "layers"]
    user.provision("remove", "layers")
    user.provision("check")


def test_with_upgrade_a_conda_build_that_does_not_load_gives_way_to_the_wheel(user, index):
    index.conda_module("tables", "3.2.1", "tables", "raise ImportError('defs.so: undefined symbol: H5P')")
    index.conda_module("numpy", "2.2.0", "numpy")
    index.releases("tables", {"3.2.1": ago(300), "4.0": ago(10)})
    (user.folder / "environment.yml").write_text("dependencies: [tables=3.2.1]")
    ran = user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK)
    assert "Replaced tables=3.2.1 with tables==3.2.1" in ran.err
    assert python_says(user, "import tables; print(tables.__version__)") == "3.2.1"
    user.provision("lock", "--check")


def test_a_missing_module_is_added_though_the_package_reports_it_in_its_own_words(user, index):
    code = "try:\n import tqdm\nexcept ImportError:\n raise ImportError('Unable to import a dependency.')"
    index.releases("faces", {"1.0": ago(100)}, code=code)
    ran = user.provision("create", *STACK, *pip("faces"), expect=1)
    assert "provision create --pip tqdm" in ran.out
    assert "Searching" not in ran.err


def test_the_error_of_a_fallback_is_not_blamed_on_the_first_choice(user, index):
    index.releases("slow", {"1.0": ago(100)}, code="raise ImportError('multiarray failed to import')")
    index.releases(
        "faces", {"1.0": ago(100)}, ["slow"], "try:\n import tqdm\nexcept ImportError:\n import slow"
    )
    assert "multiarray failed" in user.provision("create", *STACK, *pip("faces"), expect=1).out


def test_a_release_that_failed_to_build_is_not_built_in_a_later_try(user, index):
    needs = "from torch import xpu"
    index.releases("views", {f"1.{minor}": ago(300 - 20 * minor) for minor in range(4)}, ["filters<2"], needs)
    index.releases("views", {"2.0": ago(10)}, ["filters"], needs)
    index.releases("filters", {"2.0": ago(20)})
    files = source_files("filters", "1.0", preamble="raise SystemExit('error: too old')")
    index.sdist(
        "filters", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: filters\nVersion: 1.0\n"}
    )
    said = user.provision("create", *STACK, *pip("views"), expect=1).err
    assert ("Try 1" in said, "Try 2" in said) == (True, False)


@pytest.mark.slow
def test_a_try_whose_requirements_cannot_be_read_does_not_end_the_search(user, index):
    index.releases("views", {"1.0": ago(300)})
    index.releases("views", {"1.5": ago(200)}, ["filters"])
    index.releases("views", {"2.0": ago(10)}, code="from torch import xpu")
    files = source_files("filters", "1.0", preamble="raise SystemExit('error: too old')")
    metadata = "Metadata-Version: 1.0\nName: filters\nVersion: 1.0\nRequires-Dist: a b c\n"
    index.sdist("filters", "1.0", files | {"PKG-INFO": metadata})
    user.provision("create", *STACK, *pip("views"))
    assert versions(user, "views") == ["1.0"]


def test_a_package_that_is_too_old_for_the_framework_gets_a_later_date(user, index):
    index.releases("zoo", {"0.3": "2024-01-01"}, code="from torch import rfft")
    index.releases("zoo", {"0.9": "2026-02-01", "1.0": "2026-11-01"})
    user.provision("create", "--as-of", "2024-06-01", *STACK, *pip("zoo"))
    assert versions(user, "zoo") == ["0.9"]


def test_with_upgrade_a_pin_that_is_too_old_for_another_pin_moves_forward(user, index):
    index.releases("models", {"4.0": ago(100)}, code="from speed import mlu")
    index.releases("speed", {"0.27": ago(300)})
    index.releases("speed", {"0.28": ago(200), "0.40": ago(5)}, code="mlu = 1")
    (user.folder / "requirements.txt").write_text("models==4.0\nspeed==0.27")
    user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK)
    assert versions(user, "models", "speed") == ["4.0", "0.28"]


@pytest.mark.parametrize(
    ("module", "said"),
    [
        ("torchaudio.backend", "provision create --torch 2.8.0 --cuda 12."),
        ("torch.rfft", "torch 1.8 removed torch.rfft. The code that imports it must change."),
    ],
)
def test_what_the_framework_removed_is_named_with_the_stack_that_has_it(user, index, module, said):
    index.releases("restore", {"1.0": ago(100)}, code=f"raise ImportError(\"No module named '{module}'\")")
    ran = user.provision("create", "--gpu", "H100", *STACK, *pip("restore"), expect=1)
    assert said in ran.out


def test_a_removed_name_without_a_framework_is_an_ordinary_failure(user, index):
    index.releases("restore", {"1.0": ago(100)}, code="raise ImportError(\"No module named 'torch._six'\")")
    user.provision(
        "create", "--without", "torch", "--cuda", "cpu", "--python", PYTHON, *pip("restore"), expect=1
    )


def test_a_package_that_is_known_to_have_removed_the_name_is_held_first(user, index):
    index.releases("scipy", {"1.2.3": ago(300)})
    index.releases("scipy", {"1.3.0": ago(200)})
    code = "import scipy\nif scipy.__version__ >= '1.3':\n"
    code += "    raise ImportError(\"cannot import name 'imread' from 'scipy.misc'\")"
    index.releases("photos", {"1.0": ago(150), "2.0": ago(100)}, ["scipy"], code)
    ran = user.provision("create", *STACK, *pip("photos"))
    assert (versions(user, "photos", "scipy"), "Try 2" in ran.err) == (["2.0", "1.2.3"], False)


def test_a_pin_that_was_moved_in_vain_goes_back(user, index):
    index.releases("models", {"3.0": ago(250)})
    index.releases("models", {"4.0": ago(100)}, code="from speed import mlu")
    index.releases("speed", {"0.27": ago(300), "0.40": ago(50)})
    (user.folder / "requirements.txt").write_text("models\nspeed==0.27")
    user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK)
    assert versions(user, "models", "speed") == ["3.0", "0.27"]


def test_a_try_that_then_lacks_only_a_system_library_is_kept(user, index):
    index.releases("sound", {"1.0": ago(300)}, code="raise SystemExit('too old')")
    index.releases("sound", {"2.0": ago(200)}, code="raise OSError('sndfile library not found')")
    index.releases("sound", {"3.0": ago(50)}, code="from torch import xpu")
    ran = user.provision("create", *STACK, *pip("sound"), expect=1)
    assert (versions(user, "sound"), "--add libsndfile" in ran.out) == (["2.0"], True)


def test_a_later_date_also_admits_a_dependency_whose_early_releases_are_gone(user, index):
    index.releases("cells", {"0.3": "2024-01-01"}, code="from torch import rfft")
    index.releases("cells", {"0.9": "2026-02-01"}, ["xla"])
    index.releases("xla", {"0.4": "2025-06-01"})
    user.provision("create", "--as-of", "2024-06-01", *STACK, *pip("cells"))
    assert versions(user, "cells", "xla") == ["0.9", "0.4"]


def test_a_later_date_also_moves_the_dependency_that_is_too_old(user, index):
    index.releases("cells", {"0.3": "2024-01-01"}, ["sampler"], "import sampler")
    index.releases("sampler", {"1.0": "2024-01-01"}, code="from torch import rfft")
    index.releases("sampler", {"1.1": "2026-02-01"})
    user.provision("create", "--as-of", "2024-06-01", *STACK, *pip("cells", "other==1.0"))
    assert versions(user, "cells", "sampler", "torch") == ["0.3", "1.1", "2.10.0"]


def test_only_the_packages_that_no_try_cured_are_to_be_removed(user, index):
    index.releases("junk", {"0.1": ago(100)}, code="raise NotImplementedError")
    (user.folder / "requirements.txt").write_text("layers\njunk==0.1")
    (user.folder / "train.py").write_text("import layers")
    ran = user.provision("create", "--from", ".", "--as-of", "none", *STACK, expect=1)
    assert ran.out.split()[-3:] == ["provision", "remove", "junk"]
    user.provision("remove", "junk")
    assert versions(user, "layers") == ["1.1"]


def test_a_pin_that_a_failed_search_cured_stays_moved(user, index):
    index.releases("zoo", {"0.3": "2021-01-01"}, code="from torch import rfft")
    index.releases("zoo", {"0.4": "2021-06-01"})
    index.releases("junk", {"0.1": ago(100)}, code="raise NotImplementedError")
    (user.folder / "requirements.txt").write_text("zoo==0.3\njunk==0.1")
    (user.folder / "train.py").write_text("import zoo")
    ran = user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK, expect=1)
    assert ("Replaced zoo==0.3 with zoo==0.4" in ran.err, ran.out.split()[-2:]) == (True, ["remove", "junk"])
    user.provision("remove", "junk")
    assert versions(user, "zoo") == ["0.4"]


def test_with_upgrade_a_recent_pin_that_fails_takes_its_last_patch(user, index):
    index.releases("models", {"4.50.0": ago(100)}, code="raise TypeError")
    index.releases("models", {"4.50.1": ago(90), "4.50.3": ago(80), "4.51.0": ago(70)})
    (user.folder / "requirements.txt").write_text("models==4.50.0")
    user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK)
    assert versions(user, "models") == ["4.50.3"]


def test_a_release_that_does_not_have_its_module_yet_moves_to_the_day_of_the_code(user, dated_world):
    dated_world.wheel("nnsight", "0.0.2", module="engine", day="2026-01-25")
    dated_world.wheel("nnsight", "0.3", day="2026-03-01")
    write(user.folder, {"requirements.txt": "torch", "README.md": "python probe.py", "probe.py": ""})
    commit(user, "2026-02-01")
    write(user.folder, {"probe.py": "import nnsight"})
    commit(user, "2026-04-01")
    user.provision("create", "--from", ".", *STACK, "--pip", "nnsight")
    assert versions(user, "nnsight") == ["0.3"]


def test_a_package_whose_binaries_fail_is_named_in_the_command_that_removes_it(user, index):
    write(user.folder, {"requirements.txt": "other", "README.md": "python fit.py", "fit.py": ""})
    user.provision("render", "--from", ".", *STACK)
    project = Project.at(user.folder)
    failed = CheckReport.of([Result("fail", "no libc10.so", name="binaries-other", hint=HOLD_BACK)])
    search = VersionSearch(Workspace(project, project.recipe()), None, SILENT)
    assert str(search.explained(failed).failures[0].remedy).endswith("provision remove other")


def test_a_row_is_cured_though_an_import_that_nothing_needs_still_fails(user, index):
    index.releases("models", {"1.0": ago(60)}, code="helper = 1")
    index.releases("models", {"2.0": ago(20)})
    (user.folder / "requirements.txt").write_text("models")
    (user.folder / "train.py").write_text(
        "from models import helper\ndef rarely():\n    from models import gone"
    )
    ran = user.provision("create", "--from", ".", "--torch", "2.10.0", *STACK)
    assert (versions(user, "models"), "Try 2" in ran.err) == (["1.0"], False)


@pytest.mark.slow
def test_a_release_whose_wheels_are_for_older_pythons_is_not_compiled_in_a_try(user, index):
    index.releases("views", {"1.0": ago(300)}, ["frames<2"])
    index.releases("views", {"2.0": ago(10)}, code="from torch import xpu")
    index.wheel("frames", "1.0", tag="cp36-cp36m-manylinux1_x86_64")
    index.sdist("frames", "1.0", source_files("frames", "1.0", ""))
    assert "Building frames" not in user.provision("create", *STACK, *pip("views"), expect=1).err


@pytest.mark.slow
def test_with_upgrade_a_pin_that_a_bot_raised_goes_back_to_the_day_of_the_import(user, index):
    index.releases("models", {"1.0": ago(300), "1.1": ago(250)}, code="helper = 1")
    index.releases("models", {f"1.{minor}": ago(200 - minor) for minor in range(2, 12)})
    (user.folder / "train.py").write_text("from models import helper\n")
    commit(user, ago(240))
    (user.folder / "requirements.txt").write_text("models==1.8")
    commit(user, ago(30))
    ran = user.provision("create", "--from", ".", "--upgrade", "--torch", "2.10.0", *STACK)
    assert "Replaced models==1.8 with models==1.1" in ran.err
    assert "Try 2" not in ran.err


def test_what_python_removed_is_named_with_the_python_that_has_it(user, index):
    code = "raise ImportError(\"cannot import name 'getargspec' from 'inspect'\")"
    index.releases("restore", {"1.0": ago(100)}, code=code)
    said = user.provision("create", "--gpu", "H100", *STACK, *pip("restore"), expect=1).out
    assert "python 3.11 removed inspect.getargspec" in said
    assert said.endswith("provision create --python 3.10\n")
