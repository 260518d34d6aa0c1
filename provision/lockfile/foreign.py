"""Reads a lock that conda-lock wrote, and works out what it was made for."""

import re
from dataclasses import replace
from pathlib import Path

from provision.catalog import Build, Source, Span, load_catalog
from provision.core import BadInput, Version, documents
from provision.lockfile.file import entries_for, is_ours, read_locks, read_package
from provision.lockfile.model import Lock, Package

_FROM_SOURCE = "Give --from the environment.yml that it was made from."


def read_any_lock(path: Path, platform: str) -> Lock:
    document = documents.load(path)
    document.require_format(1)
    if is_ours(document) and platform in (ours := read_locks(path)):
        return ours[platform]
    entries = filter(_is_main, entries_for(document.fields(required=["package"])["package"], platform))
    packages = tuple({(one.manager, one.name): one for one in map(_package, entries)}.values())
    if not any(package.name == "python" for package in packages):
        summary = f"{path} has {'no Python' if packages else 'nothing'} for {platform}."
        raise BadInput(summary, code="file-invalid", fix=_FROM_SOURCE)
    private = {one.url.rsplit("/", 2)[0] for one in packages if one.manager == "conda" and "${" in one.url}
    return Lock(_build(packages, platform), "{}", "", tuple(sorted(private)), path.name, packages)


def _package(entry: documents.Node) -> Package:
    try:
        package = read_package(entry)
    except BadInput as error:
        # conda-lock records no hash for a wheel that was asked for by its address.
        raise BadInput(error.summary, code=error.code, fix=_FROM_SOURCE) from None
    # conda-lock fills in $NAME as well as ${NAME}.
    return replace(package, url=re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", package.url))


def _is_main(entry: documents.Node) -> bool:
    category = entry.fields().get("category")
    return category is None or category.text() == "main"


def _build(packages: tuple[Package, ...], platform: str) -> Build:
    """Returns the catalog's row if the framework's name and address identify one, else what the lock says."""
    catalog = load_catalog()
    for package in packages:
        framework = catalog.pypi_names.get(package.name, package.name)
        number = re.match(r"\d+(\.\d+)*", package.version)
        if framework not in catalog.frameworks or not number:
            continue
        variant = re.search(r"(?:cuda|\+cu)(\d\d)\.?(\d)|cpu", package.file_name)
        cuda = Version.parse(f"{variant[1]}.{variant[2]}") if variant and variant[1] else None
        source = Source.CONDA_FORGE
        if package.manager == "pip":
            source = (variant and catalog.frameworks[framework].index) or Source.PYPI
        found = replace(_unknown(framework, Version.parse(number[0]), platform), cuda=cuda, source=source)
        for build in catalog.builds:
            same_variant = build.cuda == cuda if variant else source == Source.PYPI
            if same_variant and _release(build) == _release(found):
                other_channel = source == Source.CONDA_FORGE and "/conda-forge/" not in package.url
                return replace(build, archs=(), basis="assumed") if other_channel else build
        return found
    return _unknown("", Version.parse("0"), platform)


def _release(build: Build) -> tuple[object, ...]:
    return build.framework, build.version, build.platform, build.source


def _unknown(framework: str, version: Version, platform: str) -> Build:
    return Build(
        framework, version, None, Source.PYPI, platform, Span(), Version.parse("2.17"), (), True, "assumed"
    )
