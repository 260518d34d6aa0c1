"""PyG and its compiled extensions: prebuilt where they can be had, else compiled."""

from dataclasses import replace

from provision.catalog import load_catalog
from provision.importing.changes import Adjustments
from provision.importing.listing import Entry, Listing
from provision.importing.packages import as_wheel
from provision.importing.stack import ImportedStack
from provision.plan.candidates import Request

PYG = "torch-geometric"


def with_implied_extensions(listing: Listing, changes: Adjustments) -> Listing:
    """An old PyG imports them, and its conda package brought them along."""
    releases, entries = load_catalog().pyg, list(listing.entries)
    standalone = min(release.version for release in releases if not release.imports)
    for pyg in listing.named(PYG)[:1]:
        if pyg.bound.pinned and len(pyg.bound.pinned.parts) > 1 and pyg.bound.pinned < standalone:
            for name in releases[-1].imports:
                if not listing.named(name):
                    entries.append(Entry("pip", name, name, replace(pyg.written, value=name), name))
                    changes.add("Added", name, f"{pyg.spec} imports its extensions.")
    return replace(listing, entries=entries)


def settle_pyg(
    entries: list[Entry], stack: ImportedStack, request: Request, changes: Adjustments
) -> tuple[list[Entry], frozenset[str]]:
    """The entries that remain, and the features that take the others' place."""
    known = request.catalog.pyg_extensions
    extensions = [entry for entry in entries if entry.project in known]
    pyg = [entry for entry in entries if entry.project == PYG]
    rest = [entry for entry in entries if entry.project not in (PYG, *known)]
    pinned = [entry if entry.address else as_wheel(entry) for entry in pyg if entry.bound or entry.address]

    def offers(*features: str) -> bool:
        recipe = replace(stack.recipe, features=frozenset(features))
        return bool(replace(request, recipe=recipe).pyg(stack.build, stack.python))

    if pyg and pyg[0].manager == "conda":
        changes.replace(pyg[0].name, f"PyPI's {PYG}", "it is the same package, and needs no channel.")
    if extensions and offers("pyg-ext"):
        for entry in extensions:
            changes.add(
                "Took prebuilt",
                entry.project,
                "an extension must be built for exactly this torch and CUDA, in any version.",
            )
        return [*rest, *pinned], frozenset({"pyg-ext"})
    compiled = []
    for entry in extensions:
        if "source" in known[entry.project].routes:
            # A release that is older than torch does not compile against it.
            same_torch = stack.is_authors_release
            compiled.append(as_wheel(entry, None if same_torch else ""))
            changes.add(
                "Will compile",
                compiled[-1].spec,
                f"no source in use has prebuilt extensions for {stack.build}.",
            )
        else:
            changes.drop(entry.project, "only PyG's index has it, and PyG works without it.")
    features = {"nvcc"} if compiled else set()
    if pyg and not pinned:
        features |= {"pyg"} if offers("pyg") else set()
        pinned = [] if offers("pyg") else [as_wheel(pyg[0])]
    return [*rest, *pinned, *compiled], frozenset(features)
