import os
import random
import re
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given
from hypothesis import strategies as st

from provision.binaries.elf import newest_defined, read_elf
from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import InvalidElf
from provision.binaries.symbols import read_symbols
from provision.binaries.system import parse_cache
from provision.core.versions import Version
from tests.support import natives


@pytest.fixture(scope="module", params=["gnu", "sysv"])
def sample(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elf")
    base = natives.library(folder / "libbase.so.1", versions={"BASE_1.9": "older", "BASE_1.10": "newer"})
    return natives.library(
        folder / "libsample.so",
        needs=[base],
        calls=["newer", "from_anyone"],
        versions={"SAMPLE_2": "versioned"},
        defines=[f"function_{number}" for number in range(40)],
        code=natives.fat_binary(["sm_80", "compute_80"])
        + "__attribute__((weak)) void maybe(void); void *use = maybe;",
        flags=[f"-Wl,--hash-style={request.param}"],
        runpath="$ORIGIN/x",
    )


def test_reads_what_the_loader_reads(sample):
    elf = read_elf(sample)
    assert (elf.soname, elf.needed, elf.rpath, elf.runpath) == (
        "libsample.so",
        ("libbase.so.1",),
        None,
        "$ORIGIN/x",
    )
    assert elf.needs == {"libbase.so.1": ("BASE_1.10",)}
    assert newest_defined(sample.with_name("libbase.so.1"), "BASE") == Version.parse("1.10")
    assert newest_defined(sample.with_name("absent"), "BASE") is None


def test_symbols_agree_with_pyelftools(sample):
    with sample.open("rb") as file:
        table = list(ELFFile(file).get_section_by_name(".dynsym").iter_symbols())[1:]
    symbols = read_symbols(sample)
    assert sorted(symbols.required) == [b"from_anyone", b"newer"]
    assert len(table) > 40
    for symbol in table:
        assert symbols.defines(symbol.name.encode()) == (symbol["st_shndx"] != "SHN_UNDEF")
    assert not symbols.defines(b"function_40")


@pytest.mark.parametrize("wanted", [True, False])
def test_the_stack_flag(tmp_path, wanted):
    path = natives.library(tmp_path / "lib.so", flags=["-z", "execstack" if wanted else "noexecstack"])
    assert read_elf(path).executable_stack == wanted


def test_an_architecture_of_a_few_kernels_does_not_count(tmp_path):
    code = natives.fat_binary(*[["sm_100", "sm_86", "compute_86"]] * 30, ["sm_86", "sm_89"])
    assert supported_archs(natives.library(tmp_path / "lib.so", code=code)) == [
        "sm_86",
        "sm_100",
        "compute_86",
    ]


def test_a_pipe_and_a_truncated_file_are_refused(tmp_path, sample):
    os.mkfifo(tmp_path / "pipe.so")
    (tmp_path / "cut.so").write_bytes(sample.read_bytes()[:5000])
    for name, reason in (("pipe.so", "regular"), ("cut.so", "truncated")):
        with pytest.raises(InvalidElf, match=reason):
            read_elf(tmp_path / name)


def test_damage_of_any_kind_raises_nothing_but_malformed(tmp_path, sample):
    chance, whole, path = random.Random(1), sample.read_bytes(), tmp_path / "damaged.so"
    nonzero = [index for index in range(0, len(whole) - 8, 4) if any(whole[index : index + 4])]
    refused = 0
    for _ in range(300):
        data = bytearray(whole)
        for index in chance.sample(nonzero, 12):
            value = chance.choice([0, 1, 2**31, 2**32 - 1, 2**64 - 1, chance.randrange(len(whole))])
            data[index : index + 8] = struct.pack("<Q", value)
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        with suppress(InvalidElf):
            supported_archs(path)
        try:
            symbols = read_symbols(path)
            assert all(isinstance(name, bytes) for name in symbols.required)
            for name in (b"function_1", b"function_30", b"absent"):
                symbols.defines(name)
            read_elf(path)
        except InvalidElf:
            refused += 1
    assert 0 < refused < 300


def test_the_cache_agrees_with_ldconfig():
    natives.require("/sbin/ldconfig")
    listed = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    expected = set(re.findall(r"^\t(\S+) \((?![^)]*hwcap)[^)]*\) => (.*)", listed, re.MULTILINE))
    cache = parse_cache(Path("/etc/ld.so.cache").read_bytes())
    assert {(name, path) for name, paths in cache.items() for path in paths} == expected != set()


@given(st.binary(max_size=200))
def test_a_damaged_cache_gives_no_more_entries_than_fit(data):
    assert sum(map(len, parse_cache(b"glibc-ld.so.cache1.1" + data).values())) <= len(data) // 24
