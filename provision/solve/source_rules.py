"""Keeps a long compilation from being locked by accident."""

from collections.abc import Iterable
from pathlib import Path

from provision.backends.conditions import NeedsCompiler
from provision.catalog import load_catalog
from provision.core.progress import Progress
from provision.lockfile.model import Package
from provision.recipe.model import Recipe
from provision.sources.cache import fetch_source
from provision.sources.local import local_packages
from provision.sources.metadata import read_facts


def require_compiler(
    recipe: Recipe, project: Path, packages: Iterable[Package], progress: Progress, *, offline: bool
) -> None:
    if "nvcc" in recipe.features:
        return
    sources = [
        *(
            (one.name, one.url, read_facts(fetch_source(one, progress, offline=offline)))
            for one in packages
            if one.is_source
        ),
        *((local.entry, str(local.path), local.facts) for local in local_packages(project, recipe.local)),
    ]
    for name, origin, facts in sources:
        if facts.needs_torch and facts.compiles:
            prebuilt = name in load_catalog().pyg_extensions
            raise NeedsCompiler(
                f"{name} has no wheel, and compiling it against torch needs a compiler that matches.",
                [origin],
                fix=f"{'For a prebuilt one, ask for --with-pyg-ext instead. ' * prebuilt}To compile it, "
                "once:",
                retry_with={"--with-nvcc": ""},
            )
