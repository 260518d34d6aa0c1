"""A conda channel and three wheel indexes on loopback, laid out like the real ones, with small real
packages."""

import base64
import gzip
import hashlib
import io
import json
import os
import platform
import re
import socket
import struct
import sys
import tarfile
import threading
import time
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from provision.catalog import load_catalog

PYTHON = "{}.{}".format(*sys.version_info)
MACHINE = platform.machine()
SUBDIR = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"


def _tar(files, mode):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for second, (name, text) in enumerate(files.items()):
            member = tarfile.TarInfo(name)
            member.mtime = second
            data = os.fsencode(text)
            member.size, member.mode = len(data), 0o755 if re.match(r"(\w+/)?bin/", name) else 0o644
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _as_v7(data):
    """The tar format from before POSIX, whose headers have no magic."""
    blocks = bytearray(gzip.decompress(data))
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        offsets = [member.offset for member in archive]
    for offset in offsets:
        header = memoryview(blocks)[offset : offset + 512]
        header[148:156], header[257:] = b" " * 8, bytes(255)
        header[148:155] = b"%06o\0" % sum(header)
    return gzip.compress(blocks)


def core_metadata(name, version, requires, description=""):
    fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {spec}" for spec in requires)]
    return "\n".join(["Metadata-Version: 2.1", *fields, "", description])


class _Server(ThreadingHTTPServer):
    # uv opens 50 connections at once. Beyond the default backlog of 5, each waits for TCP to retransmit.
    request_queue_size = 128


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        # As a proxy, it is asked for whole addresses.
        self.path = re.sub(r"^http://[^/]+", "", self.path)
        # Only on a nearly full disk does provision ask for sizes, so tests must not count those requests.
        if self.command != "HEAD":
            self.server.world.requests.append(self.path)
        login = self.server.world.logins.get(self.path.split("/")[1])
        if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="private"')
            return self.end_headers()
        if self.headers.get("User-Agent", "").lower().startswith("python-"):
            # As PyTorch's file host does.
            return self.send_error(403)
        if fault := self.server.world.next_fault(self.path, self.command):
            return self._misbehave(fault)
        for start, status in self.server.world.refusals.items():
            if self.path.startswith(start):
                return self.send_error(status)
        return super().send_head()

    def _misbehave(self, fault):
        if isinstance(fault, int):
            return self.send_error(fault)
        self.close_connection = True
        if fault in ("login page", "busy"):
            self.send_response(429 if fault == "busy" else 200)
            self.send_header("Retry-After", "1")
            self.send_header("Content-Length", "200")
            self.end_headers()
            return io.BytesIO(b"<html>Log in</html>".ljust(200))
        if fault == "limit":
            return self._send_part(self.server.world.root / self.path.lstrip("/"))
        if fault == "reset":
            return self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with super().send_head() as file:
            self.wfile.write(file.read(40))
        if fault == "stall":
            self.server.world.closed.wait()
        return None

    def _send_part(self, path):
        """Honours a range, but breaks off after 100 kB."""
        data, start = path.read_bytes(), int(re.sub(r"\D", "", self.headers.get("Range", "0")))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        return io.BytesIO(data[start : start + 100_000])

    def copyfile(self, source, outputfile):
        while block := source.read(2**20):
            outputfile.write(block)
            if len(block) == 2**20:
                time.sleep(self.server.world.seconds_per_megabyte)

    def end_headers(self):
        self.send_header("Cache-Control", self.server.world.cache_control)
        super().end_headers()

    def send_header(self, keyword, value):
        # Pages change several times within a second, which a date cannot tell apart.
        if keyword != "Last-Modified":
            super().send_header(keyword, value)

    def log_message(self, *arguments):
        pass


class World:
    def __init__(self, root, tls=None):
        self.root = root
        self._server = _Server(("127.0.0.1", 0), partial(_Handler, directory=root))
        self._server.world = self
        self.requests = []
        self.seconds_per_megabyte, self.cache_control = 0, "max-age=0"
        # A top folder, and the user:password that it asks for.
        self.logins = {}
        # Part of a path, and an iterator of what its requests get: a status, or a word of `_misbehave`.
        self.faults = {}
        self.closed = threading.Event()
        # The start of a path, and the HTTP status that it gets.
        self.refusals = {}
        # The upload day of files that name none. None is an index without upload times.
        self.day = None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def next_fault(self, path, method):
        queues = (queue for part, queue in self.faults.items() if part in path and method == "GET")
        return next(next(queues, iter(())), None)

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def variables(self):
        return {
            "CONDA_CHANNEL_ALIAS": f"{self.url}/conda",
            "PIP_INDEX_URL": f"{self.url}/pypi",
            "NO_PROXY": "127.0.0.1",
            "UV_HTTP_RETRIES": "0",
        }

    def _put(self, path, data):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)

    def _link(self, page, target, day=None):
        path, day = self.root / page, day or self.day
        time = f' data-upload-time="{day}T12:00:00Z"' if day else ""
        link = f'<a href="{target}"{time}>file</a>\n'
        self._put(page, (path.read_bytes() if path.exists() else b"") + link.encode())

    def conda(
        self,
        name,
        version,
        files=None,
        depends=(),
        build="0",
        channel="conda-forge",
        subdir=SUBDIR,
        link=None,
    ):
        files = files or {f"share/{name}.txt": version}
        index = {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "subdir": subdir,
            "depends": list(depends),
            **({"noarch": "python"} if link else {}),
        }
        paths = [
            {
                "_path": path,
                "path_type": "hardlink",
                "sha256": hashlib.sha256(os.fsencode(text)).hexdigest(),
                "size_in_bytes": len(os.fsencode(text)),
            }
            for path, text in files.items()
        ]
        info = {"info/index.json": index, "info/paths.json": {"paths": paths, "paths_version": 1}}
        if link:
            info["info/link.json"] = {"noarch": {"type": "python", **link}, "package_metadata_version": 1}
        data = _tar({**{path: json.dumps(value) for path, value in info.items()}, **files}, "w:bz2")
        file = f"{name}-{version}-{build}.tar.bz2"
        self._put(f"conda/{channel}/{subdir}/{file}", data)
        record = index | {
            "md5": hashlib.md5(data).hexdigest(),
            "sha256": hashlib.sha256(data).hexdigest(),
            "size": len(data),
        }
        for folder, added in ((subdir, {file: record}), ("noarch", {})):
            path = Path("conda", channel, folder, "repodata.json")
            known = (
                json.loads((self.root / path).read_text())["packages"] if (self.root / path).exists() else {}
            )
            self._put(path, json.dumps({"info": {"subdir": folder}, "packages": known | added}).encode())

    def conda_module(self, name, version, module, code="", depends=(), build="0"):
        site = f"lib/python{PYTHON}/site-packages"
        files = {
            f"{site}/{module}/__init__.py": f"__version__ = {version!r}\n{code}",
            f"{site}/{module}-{version}.dist-info/METADATA": core_metadata(module, version, ()),
        }
        self.conda(name, version, files, ["python", *depends], build)

    def python(self):
        """A package that makes the environment a venv of the Python that runs the tests."""
        real = Path(sys.executable).resolve()
        program = f'#!/bin/bash\nexec -a "$0" \'{real}\' "$@"\n'
        files = {
            "bin/python": program,
            f"bin/python{PYTHON}": program,
            "pyvenv.cfg": f"home = {real.parent}\n",
        }
        self.conda("python", platform.python_version(), files)

    def _wheel(self, folder, name, version, requires, code, tag, description="", local="", module=""):
        """`local` is a local version that only the file's name has."""
        stem = f"{name.replace('-', '_')}-{version}"
        files = {
            f"{module or name.replace('-', '_')}/__init__.py": f"__version__ = {version!r}\n{code}",
            f"{stem}.dist-info/METADATA": core_metadata(name, version, requires, description),
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        }
        digests = {
            path: base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest())
            for path, text in files.items()
        }
        rows = [
            f"{path},sha256={digest.decode().rstrip('=')},{len(files[path].encode())}"
            for path, digest in digests.items()
        ]
        files[f"{stem}.dist-info/RECORD"] = "\n".join([*rows, f"{stem}.dist-info/RECORD,,"])
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            for path, text in files.items():
                wheel.writestr(zipfile.ZipInfo(path), text)
        return self._file(f"{folder}/{stem}{local}-{tag}.whl", packed.getvalue())

    def _file(self, path, data):
        self._put(path, data)
        return f"/{quote(path)}#sha256={hashlib.sha256(data).hexdigest()}"

    def wheel(
        self, name, version, requires=(), code="", tag="py3-none-any", description="", day=None, module=""
    ):
        link = self._wheel("files", name, version, requires, code, tag, description, module=module)
        self._link(f"pypi/{canonicalize_name(name)}/index.html", link, day)

    def releases(self, name, days, requires=(), code=""):
        """`days` has the upload day of each version."""
        for version, day in days.items():
            self.wheel(name, version, requires, code, day=day)

    def private_wheel(self, name, version, top):
        self._link(
            f"{top}/simple/{name}/index.html",
            self._wheel(f"{top}/files", name, version, (), "", "py3-none-any"),
        )

    def sdist(self, name, version, files, v7=False):
        stem = f"{name.replace('-', '_')}-{version}"
        files = {"PKG-INFO": core_metadata(name, version, ()), **files}
        data = _tar({f"{stem}/{path}": text for path, text in files.items()}, "w:gz")
        data = _as_v7(data) if v7 else data
        self._link(f"pypi/{canonicalize_name(name)}/index.html", self._file(f"files/{stem}.tar.gz", data))

    def torch_wheel(self, name, version, variant, requires=()):
        link = self._wheel(f"torch/{variant}", name, f"{version}+{variant}", requires, "", "py3-none-any")
        self._link(f"torch/{variant}/{name}/index.html", link)

    def pyg_wheel(self, name, version, page):
        """PyG's pages give no hashes, and its wheels are for plain `linux`."""
        link = self._wheel(f"pyg/{page}", name, version, (), "", f"py3-none-linux_{MACHINE}")
        self._link(f"pyg/{page}.html", link.removeprefix("/pyg/").partition("#")[0])

    def vendor_wheel(self, address, name, version, requires=(), local="", tag="py3-none-any"):
        """In the layout of PROVISION_VENDOR_WHEELS. `address` is a page, or a folder of assets."""
        folder = "vendor/" + address.removeprefix("https://").rstrip("/")
        self._link(f"{folder}/index.html", self._wheel(folder, name, version, requires, "", tag, local=local))

    def compilers(self, cuda="12.8"):
        """Empty packages in place of those of --with-nvcc."""
        for name in ("cuda-nvcc-impl", "cuda-version", *load_catalog().compiler.headers, "ninja"):
            self.conda(name, cuda)
        self.conda("gxx", "11.0")

    def stock(self, torch=""):
        """What `--cuda 12.8 --with-pyg` needs, in miniature."""
        self.python()
        self.conda("pip", "25.0", depends=["python"])
        self.wheel("torch", "2.10.0", ["sympy>=1.13", "nvidia-nccl-cu12==2.27.5"], torch)
        self.wheel("torchvision", "0.25.0", ["torch==2.10.0", "numpy"])
        self.wheel("torchaudio", "2.10.0", ["torch==2.10.0"])
        self.wheel("torch-geometric", "2.8.0", ["numpy"])
        self.wheel("torch-geometric", "2.6.1")
        for name, version in (("sympy", "1.14.0"), ("numpy", "2.2.0"), ("nvidia-nccl-cu12", "2.27.5")):
            self.wheel(name, version)


# It has none of torch's operations, so it empties the list of their checks.
PASSING_TORCH = """
import sys, types
checks = sys.modules["provision_smoke.torch_checks"] = types.ModuleType("torch_checks")
checks.checks = lambda expected: ()
"""
