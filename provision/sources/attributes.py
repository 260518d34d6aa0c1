"""The names that a repository's files read from a package as they load, as in `pad = F._pad`."""

import ast
import re
from collections.abc import Iterator

from provision.catalog.api_changes import removal_of_name
from provision.sources.certainty import evaluated_at_start, names_set_once
from provision.sources.repository import Statement, parsed
from provision.sources.scripts import Scripts, leading


def attributes_at_start(scripts: Scripts) -> Iterator[Statement]:
    """For the leading scripts. Without known removals, which `removed_uses` finds, and names that it sets."""
    graph, main = scripts.graph, leading(scripts.main)
    imported = {one.module for script in main for one in graph.needs(script) if not one.is_own}
    files = sorted(graph.reached_from(main, lazy=False) & graph.texts.keys())
    texts = (graph.texts[path] for path in files)
    assigned = {name for text in texts for name in re.findall(r"""[."'](\w+)(?= *=[^=]|["'])""", text)}
    for path in files:
        tree = parsed(scripts.folder / path)
        aliases = (one for node in tree.body if isinstance(node, ast.Import) for one in node.names)
        modules = {one.asname or one.name: one.name for one in aliases if one.name in imported}
        modules = {name: modules[name] for name in names_set_once(tree).intersection(modules)}
        for node in (one for one in evaluated_at_start(tree) if isinstance(one, ast.Attribute)):
            module = modules.get(node.value.id) if isinstance(node.value, ast.Name) else None
            if module and node.attr not in assigned and not removal_of_name(f"{module}.{node.attr}"):
                yield Statement(module, (node.attr,), f"{path}:{node.lineno}", False, is_attribute=True)
