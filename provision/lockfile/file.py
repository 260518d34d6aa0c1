"""Reads and writes conda-lock.yml: version 1 of the standard format (CEP 37)."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import yaml

from provision.catalog import Build, Source, Span
from provision.core import BadInput, Remedy, Version, documents, files, next_step
from provision.host.target import parse_platform
from provision.lockfile.model import Lock, Package
from provision.recipe.values import parse_cuda

LOCK_FORMAT = 1
_HEADER = """\
# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
"""
_CUSTOM_KEYS = (
    "framework", "version", "cuda", "source", "archs", "driver_floor", "glibc", "cxx11_abi", "basis",
    "packages", "inputs", "environment", "index",
)  # fmt: skip
_RELOCK = Remedy("Restore the file from version control, or delete it and run:", next_step("lock"))


def lock_text(locks: Iterable[Lock]) -> str:
    """One Lock for each platform. provision's own values go into custom_metadata, as PLATFORM.KEY."""
    by_platform = {lock.build.platform: lock for lock in sorted(locks, key=lambda lock: lock.build.platform)}
    channels = dict.fromkeys(channel for lock in by_platform.values() for channel in lock.channels)
    ours = {
        f"{platform}.{key}": value
        for platform, lock in by_platform.items()
        for key, value in _custom_metadata(lock).items()
    }
    document = {
        "version": 1,
        "metadata": {
            "content_hash": {platform: files.digest(lock.inputs) for platform, lock in by_platform.items()},
            "channels": [{"url": url, "used_env_vars": re.findall(r"\$\{(\w+)\}", url)} for url in channels],
            "platforms": list(by_platform),
            "sources": [lock.source_file for lock in by_platform.values()],
            "custom_metadata": {"created_by": "provision", "format": str(LOCK_FORMAT), **ours},
        },
        "package": [
            _entry(package, platform)
            for platform, lock in by_platform.items()
            for package in sorted(lock.packages, key=lambda package: (package.manager, package.name))
        ],
    }
    return _HEADER + yaml.safe_dump(document, sort_keys=False, width=4096)


def _custom_metadata(lock: Lock) -> dict[str, str]:
    build = lock.build
    return {
        "framework": build.framework,
        "version": str(build.version),
        "cuda": str(build.cuda or "cpu"),
        "source": build.source.value,
        "archs": " ".join(build.archs),
        "driver_floor": str(lock.driver_floor or ""),
        "glibc": str(build.glibc),
        "cxx11_abi": str(build.cxx11_abi).lower(),
        "basis": build.basis,
        "packages": str(len(lock.packages)),
        "inputs": lock.inputs,
        "environment": lock.environment_checksum,
        "index": lock.index,
        **{f"toolkit.{one.name}": f"{one.version} {one.url} {one.sha256}" for one in lock.toolkit},
    }


def _entry(package: Package, platform: str) -> dict[str, object]:
    return {
        "name": package.name,
        "version": package.version,
        "manager": package.manager,
        "platform": platform,
        "dependencies": dict(sorted(package.dependencies.items())),
        "url": package.url,
        "hash": {name: value for name, value in (("md5", package.md5), ("sha256", package.sha256)) if value},
        # Without it, conda-lock appends the hash to the address, and so to the name of a subdirectory.
        **({"source": {"type": "url", "url": package.url}} if package.git else {}),
        "category": "main",
        "optional": False,
    }


def is_ours(document: documents.Node) -> bool:
    node: documents.Node | None = document
    for key in ("metadata", "custom_metadata", "created_by"):
        node = node.value.get(key) if node and isinstance(node.value, dict) else None
    return node is not None and node.value == "provision"


def read_locks(path: Path) -> dict[str, Lock]:
    """Returns the lock of each platform."""
    text = documents.read_text(path)
    try:
        return _read_locks(path, documents.parse(text, str(path)) if text.strip() else None)
    except BadInput as error:
        # Nobody edits a lock by hand, so a mistake in ours means that it was cut off or badly merged.
        if error.code == "file-invalid" and "<<<<<<<" not in text and text.startswith(_HEADER[:22]):
            error.remedy = _RELOCK
        raise


def _read_locks(path: Path, document: documents.Node | None) -> dict[str, Lock]:
    if document is None:
        raise BadInput(f"{path} is empty.", code="file-damaged", fix=_RELOCK)
    document.require_format(1)
    if not is_ours(document):
        advice = "Give provision's files a folder of their own with --dir, or install that lock unchanged:"
        fix = Remedy(advice, next_step("create", from_=path))
        raise BadInput(
            f"{path} was not written by provision, so it was not changed.", code="file-not-ours", fix=fix
        )
    top = document.fields(required=["package"])
    metadata = top["metadata"].fields(required=["content_hash", "channels", "platforms", "sources"])
    format_number = metadata["custom_metadata"].fields(required=["format"])["format"]
    replace(format_number, value={"version": format_number}).require_format(LOCK_FORMAT)
    platforms = [node.parsed(parse_platform) for node in metadata["platforms"].items()]
    sources = [node.text() for node in metadata["sources"].items()]
    if not platforms or len(sources) != len(platforms):
        raise metadata["platforms"].error("expected one entry of `sources` for each platform.", _RELOCK)
    return {
        platform: _lock(top, metadata, platform, source)
        for platform, source in zip(platforms, sources, strict=True)
    }


def _lock(
    top: dict[str, documents.Node], metadata: dict[str, documents.Node], platform: str, source: str
) -> Lock:
    everything = metadata["custom_metadata"].fields(required=[f"{platform}.{key}" for key in _CUSTOM_KEYS])
    custom = {key: everything[f"{platform}.{key}"] for key in _CUSTOM_KEYS}
    lock = Lock(
        build=_build(custom, platform),
        inputs=custom["inputs"].parsed(_json_object),
        environment_checksum=custom["environment"].text(),
        channels=tuple(
            channel.fields(required=["url"])["url"].text() for channel in metadata["channels"].items()
        ),
        source_file=source,
        packages=tuple(map(read_package, entries_for(top["package"], platform))),
        index=custom["index"].text(),
        toolkit=tuple(
            _archive(key.rpartition(".")[2], node)
            for key, node in everything.items()
            if key.startswith(f"{platform}.toolkit.")
        ),
    )
    # A truncated or badly merged file is still valid YAML.
    distinct = {(package.manager, package.name) for package in lock.packages}
    written, listed = custom["packages"].text(), len(lock.packages)
    if len(distinct) != listed or str(listed) != written:
        repeats = "" if len(distinct) == listed else ", some twice"
        problem = f"the lock was written with {written} packages, and now lists {listed}{repeats}."
        raise top["package"].error(problem, _RELOCK)
    if ("conda", "python") not in distinct:
        raise top["package"].error("the lock has no Python.", _RELOCK)
    return lock


def _archive(name: str, node: documents.Node) -> Package:
    pattern = r"[\d.]+ https?://\S+/\w[\w.-]*\.tar\.xz [0-9a-f]{64}"
    version, url, sha256 = _matching(node, pattern, "a version, an address and a hash").split()
    return Package(name, version, "pip", url, sha256)


def entries_for(packages: documents.Node, platform: str) -> list[documents.Node]:
    return [
        node for node in packages.items() if node.fields(required=["platform"])["platform"].text() == platform
    ]


def _json_object(text: str) -> str:
    if not isinstance(json.loads(text), dict):
        raise ValueError("expected a JSON object")
    return text


def _build(custom: dict[str, documents.Node], platform: str) -> Build:
    cuda = custom["cuda"].parsed(parse_cuda)
    return Build(
        framework=custom["framework"].text(),
        version=custom["version"].parsed(Version.parse),
        cuda=cuda if isinstance(cuda, Version) else None,
        source=custom["source"].parsed(Source),
        platform=platform,
        pythons=Span(),
        glibc=custom["glibc"].parsed(Version.parse),
        archs=tuple(custom["archs"].text().split()),
        cxx11_abi=custom["cxx11_abi"].text() == "true",
        basis=custom["basis"].text(),
    )


def read_package(node: documents.Node) -> Package:
    fields = node.fields(required=["name", "version", "manager", "url", "hash"])
    hashes = {name: value.text() for name, value in fields["hash"].fields().items()}
    conda = _matching(fields["manager"], "conda|pip", "conda or pip") == "conda"
    url = _matching(fields["url"], r"(https?|file|git\+\w+)://\S+", "a URL")
    if conda and not re.search(r"/[^/]+/[^/]+-[^/-]+-[^/-]+\.(conda|tar\.bz2)$", url):
        raise fields["url"].error("this is not the address of a conda package.", _RELOCK)
    if not url.startswith("git+") and re.search(r"[/\0]|^\.", unquote(url.rpartition("/")[2])):
        raise fields["url"].error("its last part is not the name of a file.", _RELOCK)
    shapes = {
        "md5": "[0-9a-f]{32}",
        "sha256": "[0-9a-f]{40,64}" if url.startswith("git+") else "[0-9a-f]{64}",
    }
    known = {name: value for name, value in hashes.items() if name in shapes}
    has_hash = bool(known) if conda else "sha256" in known
    if not has_hash or not all(re.fullmatch(shapes[name], value) for name, value in known.items()):
        raise fields["hash"].error(f"{fields['name'].text()} has no valid hash.", _RELOCK)
    dependencies = fields["dependencies"].fields() if "dependencies" in fields else {}
    return Package(
        name=_matching(fields["name"], r"[A-Za-z0-9_][\w.-]*", "a package name"),
        version=_matching(fields["version"], r"[\w.!+]+", "a version"),
        manager="conda" if conda else "pip",
        url=url,
        sha256=known.get("sha256", ""),
        md5=known.get("md5", ""),
        dependencies={name: spec.text() for name, spec in dependencies.items()},
    )


def _matching(node: documents.Node, pattern: str, what: str) -> str:
    if not re.fullmatch(pattern, node.text()):
        raise node.error(f"expected {what}.", _RELOCK)
    return node.text()
