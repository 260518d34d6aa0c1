"""Stores files that name their own place, and lays them out again somewhere else."""

import gzip
import hashlib
import io
import re
import tarfile
from pathlib import Path

V1 = Path(__file__).with_name("v1")
NEUTRAL_ROOT = "/home/user"
# Conda packages are locked under their public host. Its stand-in is as long, so that a tar stays whole.
PUBLIC_HOST, NEUTRAL_HOST = b"conda.anaconda.org", b"public.example.org"
# Holds a sample's bulk: the packages' files and the rendered scripts.
REST = "rest.tar.gz"

_STAMP = re.compile(rb"\A(# Written by provision \(format 1, checksum )[0-9a-f]{12}(\)\.\n)")


def _digest(data):
    return hashlib.sha256(data).hexdigest().encode()


def _restamped(data):
    """With the checksum of format 1."""
    lines = [line.rstrip() for line in data.splitlines()[1:] if line.strip()]
    return _STAMP.sub(lambda stamp: stamp[1] + _digest(b"\n".join(lines))[:12] + stamp[2], data)


def moved(files, old, new):
    """As if written at the new place: a script's stamp and a journal's fingerprints follow the text."""
    old, new = str(old).encode(), str(new).encode()
    changed = {name: _restamped(data.replace(old, new)) for name, data in files.items() if old in data}
    digests = {_digest(files[name]): _digest(data) for name, data in changed.items()}
    return {
        name: re.sub(rb"[0-9a-f]{64}", lambda found: digests.get(found[0], found[0]), data)
        for name, data in (files | changed).items()
    }


def read_folder(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name not in ("busy", "pyvenv.cfg", "CACHEDIR.TAG")
        and path.suffix != ".pyc"
    }


def write_folder(folder, files):
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if path.parent.name == "bin":
            path.chmod(0o755)


def read_tar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def as_tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def store(sample, files, is_bulk=lambda name: False):
    files = {name: data.replace(PUBLIC_HOST, NEUTRAL_HOST) for name, data in files.items()}
    if bulk := {name: files.pop(name) for name in list(files) if is_bulk(name)}:
        files[REST] = gzip.compress(as_tar(bulk), mtime=0)
    write_folder(V1 / sample, files)


def load(sample):
    files = read_folder(V1 / sample)
    if REST in files:
        files |= read_tar(files.pop(REST))
    return {name: data.replace(NEUTRAL_HOST, PUBLIC_HOST) for name, data in files.items()}
