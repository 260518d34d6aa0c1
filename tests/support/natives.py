"""Builds small real ELF files, and asks the real loader what it does with them."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

# An extension module by the stable ABI, so that Python's headers are not needed.
_MODULE = """
extern void *PyModule_Create2(void *, int);
static struct {{ long count; void *head[4]; const char *name, *doc; long size; void *rest[5]; }}
    definition = {{1, {{0}}, "{name}", 0, -1}};
void *PyInit_{name}(void) {{ return PyModule_Create2(&definition, 3); }}
"""


# Many tests want the same files.
_BUILT = {}


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def compile_c(path, code, *flags):
    require("cc")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    command = ["cc", "-fPIC", "-o", path, "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", *flags]
    inputs = (code, *(flag.read_bytes() if isinstance(flag, Path) else flag for flag in flags))
    if inputs not in _BUILT:
        subprocess.run(command, input=code.encode(), check=True)
        _BUILT[inputs] = path.read_bytes()
    else:
        path.write_bytes(_BUILT[inputs])
        path.chmod(0o755)
    return path


def search_flags(rpath=None, runpath=None):
    tags, folders = ("enable", runpath) if runpath else ("disable", rpath)
    return [f"-Wl,--{tags}-new-dtags,-rpath,{folders}"] if folders else []


def library(path, *, defines=(), calls=(), needs=(), versions=None, code="", flags=(), soname=None, **search):
    """`versions` maps each symbol version to a function that is defined under it."""
    defines = [*defines, *(versions or {}).values()]
    lines = [f"void {name}(void) {{}}" for name in defines]
    lines += [f"extern void {name}(void);" for name in calls]
    lines += [f"void call_them(void) {{ {''.join(f'{name}();' for name in calls)} }}", code]
    flags = ["-shared", "-nostdlib", f"-Wl,-soname,{soname or path.name}", *flags, *search_flags(**search)]
    script = path.with_name("versions.map")
    if versions:
        path.parent.mkdir(parents=True, exist_ok=True)
        script.write_text("".join(f"{name} {{ global: {symbol}; }};\n" for name, symbol in versions.items()))
        flags += ["-Xlinker", "--version-script", "-Xlinker", script]
    compile_c(path, "\n".join(lines), *flags, *needs)
    script.unlink(missing_ok=True)
    return path


def extension(path, code="", **options):
    return library(path, code=code + _MODULE.format(name=path.name.partition(".")[0]), **options)


def fat_binary(*containers, ptx=(0, 0)):
    """C for a .nv_fatbin section. Each container is a list like ["sm_86", "compute_86"]."""
    data = b""
    for archs in containers:
        kinds = [arch.split("_") for arch in archs]
        entries = b"".join(
            struct.pack(
                "<H2xIQ8xHHI8xQ16x8x",
                2 if kind == "sm" else 1,
                64,
                8,
                *ptx[::-1],
                int(number.rstrip("a")),
                0x100000 if "a" in number else 0,
            )
            for kind, number in kinds
        )
        data += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries + bytes(8)
    numbers = ",".join(map(str, data))
    return f'__attribute__((section(".nv_fatbin"))) const unsigned char kernels[] = {{{numbers}}};'


def really_loaded(command, variables, **options):
    """The files whose initialisers the real loader ran, and how the program ended."""
    done = subprocess.run(command, env={**variables, "LD_DEBUG": "libs"}, capture_output=True, **options)
    text = os.fsdecode(done.stderr)
    rows = re.findall(r"^ *(\d+):\tcalling init: (.*)", text, re.MULTILINE)
    # A child process reports too.
    paths = {os.path.realpath(path) for process, path in rows if process == rows[0][0]}
    return (
        paths,
        done.returncode,
        "\n".join(line for line in text.splitlines() if not re.match(r" *\d+:\t", line)),
    )
