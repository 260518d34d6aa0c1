"""Where packages come from: channels, wheel indexes and the project's own folders."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from provision.catalog import Source, load_catalog
from provision.catalog.import_rules import import_rules
from provision.core import WorkFailed, redact
from provision.importing import addresses
from provision.importing.listing import Adjustments, Entry, Listing, LocalEntry
from provision.importing.stack import ImportedStack
from provision.recipe import values
from provision.sources.declared import PROJECT_FILES
from provision.sources.local import relative_entry
from provision.sources.metadata import read_facts

_FORGE = "conda-forge"


def framework_origin(listing: Listing, framework: str) -> Source | None:
    """None for PyTorch's own channel, or where the file does not say."""
    entries = listing.named(framework)
    if wheels := [entry for entry in entries if entry.manager == "pip"]:
        from_index = any(addresses.is_torch_index(line.text()) for _, line in listing.indexes)
        return Source.PYTORCH if from_index or wheels[0].build else Source.PYPI
    if not entries or not load_catalog().frameworks[framework].conda_builds:
        return None
    channels = {addresses.channel_name(line.text()) for line in listing.channels}
    if entries[0].channel:
        channels = {addresses.channel_name(entries[0].channel)}
    has_own_channel = any(name in import_rules().channels["frozen"] for name in channels)
    return Source.CONDA_FORGE if _FORGE in channels and not has_own_channel else None


def _is_replaced(channel: str) -> bool:
    name, groups = addresses.channel_name(channel), import_rules().channels
    return name in groups["frozen"] or name in groups["anaconda"]


def used_replaced_channels(listing: Listing) -> bool:
    """A file that names no channel was made with conda's defaults."""
    return not listing.channels or any(map(_is_replaced, _named_channels(listing)))


def _named_channels(listing: Listing) -> list[str]:
    """Some exports name a channel on each line, and list only one at the top."""
    return [*(line.text() for line in listing.channels), *(entry.channel for entry in listing.entries)]


def has_makers_channel(listing: Listing) -> bool:
    """Whether the file names a channel that may have builds of its own, as DGL's does."""
    named = _named_channels(listing)
    return any(
        not _is_replaced(one) and addresses.channel_name(one) not in ("", _FORGE, "nvidia") for one in named
    )


def conda_spec(entry: Entry) -> str:
    """With its channel, where that stays and a spec can name it."""
    name = addresses.channel_name(entry.channel)
    if name in ("", _FORGE) or _is_replaced(name) or "://" in entry.channel:
        return entry.spec
    return f"{entry.channel}::{entry.spec}"


def channels(
    listing: Listing, kept: list[Entry], stack: ImportedStack, changes: Adjustments, *, nvcc: bool
) -> tuple[str, ...]:
    known, compiler, cuda = import_rules().channels, load_catalog().compiler, stack.build.cuda
    listed = []
    for line in listing.channels:
        if (bare := redact(line.text().strip())) != line.text().strip():
            changes.drop(f"the password or token on line {line.line}", "it would be committed.")
        listed.append(replace(line, value=bare).parsed(values.parse_channel))
    prefixes = [entry.channel for entry in listing.entries if entry.channel]
    in_use = [entry.channel for entry in kept if entry.channel]
    names = {addresses.channel_name(channel) for channel in (*listed, *in_use)}
    needs_nvidia = (
        any(name in known["need_nvidia"] for name in names)
        or "nvidia" in map(addresses.channel_name, in_use)
        or bool(nvcc and cuda and compiler.nvidia_channel <= cuda < compiler.conda_forge)
    )
    staying = []
    for channel in dict.fromkeys((*listed, *prefixes)):
        name = addresses.channel_name(channel)
        if name in known["frozen"]:
            why = f"PyTorch's and PyG's channels are frozen; {stack.build.source.label} has the stack."
            changes.drop(f"channel {name}", why)
        elif name in known["anaconda"]:
            why = "Anaconda's channels need a licence, and mix badly with it."
            changes.replace(f"channel {name}", _FORGE, why)
            staying.append(_FORGE)
        elif name == "nvidia" and not needs_nvidia:
            changes.drop(f"channel {channel}", "nothing needs it any more.")
        elif name == "nvidia" and channel not in in_use and not (cuda and f"cuda-{cuda}" in channel):
            # A label holds one CUDA version, and this stack has another.
            staying.append("nvidia" if "/label/" in channel else channel)
        elif name == _FORGE and "/label/" not in channel:
            staying.append(_FORGE)
        elif name != "nodefaults" and (channel in listed or channel in in_use or name == "nvidia"):
            staying.append(channel)
    return () if set(staying) <= {_FORGE} else tuple(dict.fromkeys(staying))


def wheel_indexes(listing: Listing, changes: Adjustments) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The pages of links, and the whole indexes."""
    pages, indexes = [], []
    for option, line in listing.indexes:
        url = line.text()
        if addresses.is_torch_index(url) or addresses.pyg_page_torch(url):
            changes.drop(f"{option} on line {line.line}", "provision adds the page for the chosen stack.")
        elif option == "--index-url" and addresses.is_pypi_mirror(url):
            why = "it looks like PyPI or a mirror, which your pip settings choose. If not, see `indexes`."
            changes.drop(f"{option} {url}", why)
        elif not re.match(r"https?://", url):
            changes.drop(f"{option} {url}", "a lock cannot name a folder. List its wheels under `local`.")
        elif option == "--find-links":
            pages.append(line.parsed(values.parse_address))
        else:
            indexes.append(line.parsed(values.parse_address))
            if option == "--index-url":
                changes.add("Kept", f"{url} as an extra index", "the stack itself may need PyPI.")
    return tuple(dict.fromkeys(pages)), tuple(dict.fromkeys(indexes))


def local_packages(listing: Listing, project: Path, changes: Adjustments) -> Iterator[tuple[str, bool]]:
    """Each as the recipe writes it, and whether it compiles against torch."""
    project = Path(os.path.realpath(project))
    for entry in listing.local:
        written, bracket, extras = entry.path.partition(";")[0].strip().partition("[")
        found = next(filter(_is_package, _possible_paths(entry, written, project)), None)
        if found is None and (os.path.isabs(written) or written.startswith("~")):
            why = "it is a folder on the author's machine. Name your copy under `local`."
            changes.drop(Path(written).name, why)
            continue
        if found is None:
            why = "no setup.py or pyproject.toml is there yet. Try: git submodule update --init --recursive"
            changes.add("Kept", written, why)
        dotted = relative_entry(found or next(_possible_paths(entry, written, project)), project)
        flag = "-e " if entry.editable else ""
        yield values.parse_local(f"{flag}{dotted}{bracket}{extras}"), _compiles(found)


def _possible_paths(entry: LocalEntry, written: str, project: Path) -> Iterator[Path]:
    """conda reads a path from the file's folder; pip from where it is run, mostly the repository's top."""
    beside = Path(os.path.realpath(entry.beside))
    above = [path for path in beside.parents if path.is_relative_to(project) or os.path.exists(path / ".git")]
    for folder in (beside, *above, project):
        yield Path(os.path.normpath(folder / written))


def _is_package(path: Path) -> bool:
    return os.path.isfile(path) or any(os.path.isfile(path / name) for name in PROJECT_FILES)


def _compiles(path: Path | None) -> bool:
    if path is None or path.suffix == ".whl":
        return False
    try:
        facts = read_facts(path)
    except (WorkFailed, OSError):
        # Locking reads it again, and reports what is wrong.
        return False
    return facts.needs_torch and facts.compiles
