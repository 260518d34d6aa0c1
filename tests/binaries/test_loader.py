"""The model against the real loader, on random layouts."""

import os
import random
import shutil

import pytest

from provision.binaries.loader import LoaderProcess
from provision.binaries.search import Files
from provision.binaries.system import this_system
from provision.host.machine import probe
from tests.support import natives

OPENER = """
#include <dlfcn.h>
int main(int count, char **paths) {
    for (int i = 1; i < count; i++) if (!dlopen(paths[i], RTLD_NOW)) return i;
    return 0;
}
"""
SEARCHES = [{}, {"rpath": "$ORIGIN/../b"}, {"runpath": "${ORIGIN}/../c"}]
PLACES = ["a", "b", "c", "d", "work", "d/glibc-hwcaps/x86-64-v2"]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    leaves = [
        natives.library(folder / f"leaf{len(versions)}", soname="libleaf.so", versions=versions)
        for versions in ({"V1": "one"}, {"V1": "one", "V2": "two"})
    ]
    numbered = list(enumerate(SEARCHES))
    middles = [
        natives.library(
            folder / f"middle{n}", soname="libmiddle.so", needs=leaves[1:], calls=["one"], **search
        )
        for n, search in numbered
    ]
    tops = [
        natives.library(folder / f"top{n}", needs=middles[:1], flags=[f"-Wl,-rpath-link,{folder}"], **s)
        for n, s in numbered
    ]
    tops += [
        natives.library(folder / f"direct{n}", needs=leaves[1:], calls=["two"], **s) for n, s in numbered
    ]
    programs = [
        natives.compile_c(folder / f"main{n}", OPENER, "-ldl", *natives.search_flags(**search))
        for n, search in enumerate([{}, {"rpath": "$ORIGIN/../a"}, {"runpath": "$ORIGIN/../a"}])
    ]
    return programs, tops, {"libmiddle.so": middles, "libleaf.so": leaves}


def lay_out(root, chance, libraries):
    for folder in (root / place for place in PLACES):
        folder.mkdir(parents=True)
        for name, variants in libraries.items():
            data = chance.choice(variants).read_bytes()
            kind = chance.choices(["whole", "absent", "dangling", "32-bit", "empty"], [12, 8, 2, 2, 1])[0]
            if kind == "dangling":
                (folder / name).symlink_to("nowhere")
            elif kind != "absent":
                (folder / name).write_bytes(
                    {"whole": data, "32-bit": data[:4] + b"\1" + data[5:], "empty": b""}[kind]
                )


def test_agrees_with_the_real_loader(parts, tmp_path, monkeypatch):
    programs, tops, libraries = parts
    system, endings = this_system(probe().glibc), set()
    for seed in range(150):
        chance, root = random.Random(seed), tmp_path / str(seed)
        lay_out(root, chance, libraries)
        monkeypatch.chdir(root / "work")
        (root / "bin").mkdir()
        program, *opened = (
            str(shutil.copy(path, root / "bin"))
            for path in (chance.choice(programs), *chance.sample(tops, 2))
        )
        entries = chance.sample([f"{root}/d", "", f"{root}/b/", "../c", "$ORIGIN/../d"], chance.randrange(3))
        variables = {"LD_LIBRARY_PATH": chance.choice(":;").join(entries)}
        if chance.random() < 0.2:
            variables["LD_PRELOAD"] = f"{root}/absent.so {root}/c/libleaf.so"
        real, failed_at, _ = natives.really_loaded([program, *opened], variables)

        process, _ = LoaderProcess.start(program, variables, system, Files())
        predicted_failure = 0
        for number, path in enumerate(opened, 1):
            attempt = process.fork()
            outcome = attempt.open(path)
            if outcome.missing or outcome.unmet:
                predicted_failure = number
                break
            process = attempt
        predicted = {os.path.realpath(one.path) for one in process.by_file.values()} - {program}
        assert (predicted, predicted_failure) == (real, failed_at), seed
        endings.add(failed_at)
    assert endings == {0, 1, 2}
