"""Data that the first scripts need, and that does not come with its package: NLTK's, and a hub's models."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.check.missing import missing_nltk_data, nltk_hint
from provision.check.probe import Prober
from provision.check.requested import Row
from provision.core import join_truncated
from provision.smoke.standalone.results import Result
from provision.sources.certainty import called_name, evaluated_at_start, last_name
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, leading

# Not a folder that the user is to fill.
_HUB_NAME = re.compile(
    r"(?!(checkpoint|ckpt|weight|model|pretrain|output|save|data)[a-z_]*(/|$))(\w[\w.-]*/)?\w[\w.-]*"
)
_BRINGS_NLTK_DATA = re.compile(r"nltk\.(download|data\.path)|NLTK_DATA|from nltk\b.* import .*\bdownload\b")


def hub_models_row(scripts: Scripts) -> Row | None:
    """A warning, since a compute node often has no network."""
    models = {
        name: f"{path}:{call.lineno}"
        for path, call in _calls(scripts, "from_pretrained", at_start=True)
        if called_name(call) == "from_pretrained" and call.args
        if all(one.arg != "local_files_only" for one in call.keywords)
        if isinstance(first := call.args[0], ast.Constant) and isinstance(name := first.value, str)
        if _HUB_NAME.fullmatch(name) and not (scripts.folder / Path(name).parts[0]).exists()
    }
    if not models:
        return None
    named = join_truncated(f"{name} ({place})" for name, place in models.items())
    detail = f"warning: the code downloads {named} as it loads. Run it once on a machine that has a network."
    return Row(Result("skip", detail, name="downloads"))


def nltk_data_row(scripts: Scripts, prober: Prober) -> Row | None:
    """It fails only if a script cannot load without the data. Code that brings its own is left alone."""
    graph, trials, row = scripts.graph, import_rules().nltk_calls, "nltk-data"
    if any(
        _BRINGS_NLTK_DATA.search(graph.texts.get(one, ""))
        for one in graph.reached_from(leading(scripts.main))
    ):
        return None
    uses: dict[str, tuple[str, bool]] = {}
    for at_start in (True, False):
        for path, call in _calls(scripts, "nltk", at_start=at_start):
            owner = last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
            if trial := trials.get(f"{owner}.{called_name(call)}") or trials.get(called_name(call)):
                uses.setdefault(trial, (f"{path}:{call.lineno}", at_start))
    outcomes = prober.run([("nltk", [])], [f"import nltk; {one}" for one in uses])[1:] if uses else []
    lacking = {
        name: use
        for use, failure in reversed(list(zip(uses.values(), outcomes, strict=False)))
        if failure and (name := missing_nltk_data(failure.error))
    }
    if not lacking:
        return None
    named = join_truncated(f"{name} ({place})" for name, (place, _) in sorted(lacking.items()))
    detail, hint = f"the code needs NLTK's {named}, which is not installed.", nltk_hint(lacking)
    if any(at_start for _, at_start in lacking.values()):
        return Row(Result("fail", detail, name=row, hint=hint))
    return Row(Result("skip", f"warning: {detail} {replace(hint, advice='If that line runs:')}", name=row))


def _calls(scripts: Scripts, word: str, *, at_start: bool) -> Iterator[tuple[Path, ast.Call]]:
    """Those in the files that the first scripts load, and that have this word."""
    for path in sorted(scripts.graph.reached_from(leading(scripts.main), lazy=False)):
        if word in scripts.graph.texts.get(path, ""):
            nodes = (evaluated_at_start if at_start else ast.walk)(parsed(scripts.folder / path))
            yield from ((path, one) for one in nodes if isinstance(one, ast.Call))
