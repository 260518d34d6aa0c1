"""Repair beside the other commands, and beside what happens to an environment later."""

import os
import shlex

from provision.diagnose.preloads import read_preloads
from provision.environment.installation import Installation
from provision.environment.journal import Journal
from tests.support import causes
from tests.support.scenes import NEW_VERSIONS, OLD_VERSIONS


def test_explain_confirms_a_real_log_and_offers_the_repair_that_fixes_it(user, scene):
    modules, _ = causes.import_order(scene)
    log = scene.imports(modules)
    shown = user.provision("explain", "-p", scene.prefix, stdin=log).out
    assert "confirmed: " in shown
    offered = shlex.split(shown.splitlines()[-1])
    assert offered[:4] == ["provision", "repair", "-p", str(scene.prefix)]
    user.provision(*offered[1:], "--yes")
    assert scene.imports(modules) == ""
    assert user.provision("explain", "-p", scene.prefix, "--json", stdin=log).json["confirmed"] == []


def test_a_failed_check_says_why(user, scene):
    causes.too_old(scene)
    scene.write(scene.site / "torch/__init__.py", "import needy")
    report = user.provision("check", "-p", scene.prefix, "--json", expect=1).json
    assert [finding["code"] for finding in report["findings"]] == ["libstdcxx-env-too-old"]
    assert "[libstdcxx-env-too-old]" in user.provision("check", "-p", scene.prefix, expect=1).out


def test_a_repair_that_was_interrupted_is_rolled_back_only_with_consent(user, scene):
    causes.import_order(scene)
    Journal.begin(scene.prefix).write({scene.prefix / "half-done": ""})
    assert "--undo" in user.provision("repair", "-p", scene.prefix, stdin="n\n", expect=2).err
    assert (scene.prefix / "half-done").exists()
    user.provision("repair", "-p", scene.prefix, "--yes")
    assert not (scene.prefix / "half-done").exists()


def test_a_preload_of_the_systems_copy_ends_when_the_environment_gets_another(scene):
    scene.cxx_extension(
        "wheel_ext", {**OLD_VERSIONS, "CXXABI_1.3": "__cxa_pure_virtual"}, **causes.LIKE_A_WHEEL
    )
    old = scene.libstdcxx(scene.outside / "vendor", OLD_VERSIONS)[0].parent
    assert scene.repair_in_process("wheel_ext", LD_LIBRARY_PATH=str(old)) == 0
    assert os.path.isabs(read_preloads(Installation.at(scene.prefix))[""][0])
    causes.install(scene, NEW_VERSIONS, "20.1")
    scene.cxx_extension("needy", NEW_VERSIONS, **causes.LIKE_CONDA)
    assert (scene.imports("needy"), read_preloads(Installation.at(scene.prefix))) == ("", {"": []})
