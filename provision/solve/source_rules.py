"""Keeps a long compilation from being locked by accident."""

from pathlib import Path

from provision.backends.mirrors import wheel_mirrors
from provision.catalog import load_catalog
from provision.core import Progress, Remedy, retry_with
from provision.solve.choices import Review
from provision.solve.errors import CompilerNeeded
from provision.sources.cache import fetch_source
from provision.sources.local import local_packages
from provision.sources.metadata import read_facts


def require_compiler(review: Review, project: Path, progress: Progress, *, offline: bool) -> None:
    recipe, packages = review.recipe, review.solution.packages
    if "nvcc" in recipe.features:
        return
    mirrors = wheel_mirrors(recipe.addresses)
    sources = [
        (
            one.name,
            review.why_no_wheel(one) or one.url,
            read_facts(fetch_source(mirrors.locate(one), progress, offline=offline)),
        )
        for one in packages
        if one.is_source
    ]
    sources += [
        (local.entry, str(local.path), local.facts) for local in local_packages(project, recipe.local)
    ]
    for name, origin, facts in sources:
        if facts.needs_torch and facts.compiles:
            advice = "To compile it, once:"
            if name in load_catalog().pyg_extensions:
                advice = f"For a prebuilt one, use --with-pyg-ext instead. {advice}"
            summary = f"No wheel of {name} fits, and building it against {recipe.framework} needs a compiler."
            fix = Remedy(advice, retry_with(with_nvcc=True))
            raise CompilerNeeded(summary, [origin], code="compiler-needed", fix=fix)
