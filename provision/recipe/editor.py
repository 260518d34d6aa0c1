"""Changes the keys of an existing provision.yml and keeps its comments and layout."""

import io
from typing import Any

from provision.core import documents
from provision.core.quoting import yaml_scalar
from provision.recipe.model import Recipe
from provision.recipe.reader import parse_recipe


def edit_recipe(text: str, recipe: Recipe) -> str:
    old, new = parse_recipe(documents.parse(text, "provision.yml")).as_document(), recipe.as_document()
    if old == new:
        return text

    from ruamel.yaml import YAML

    editor = YAML()
    editor.Resolver = _text_resolver()
    editor.preserve_quotes = True
    editor.width = 4096
    editor.indent(mapping=2, sequence=4, offset=2)
    document, comments = editor.load(text), ""
    if document is None:
        document = {}
        comments = "".join(f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#"))
    _apply(document, old, new)
    document.setdefault("version", str(new["version"]))
    edited = io.StringIO()
    editor.dump(document, edited)
    return comments + edited.getvalue()


def _text_resolver() -> Any:
    """Without it, TRUE would come back as true, and 2020-13-45 would be a date."""
    from ruamel.yaml.nodes import ScalarNode
    from ruamel.yaml.resolver import VersionedResolver

    class TextResolver(VersionedResolver):
        def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
            is_text = kind is ScalarNode and value not in ("", "~", "null", "Null", "NULL")
            return super().resolve(kind, value, (False, True) if is_text else implicit)

    return TextResolver


def _apply(document: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        document.pop(key, None)
    for key, value in new.items():
        written = document.get(key)
        if old.get(key) == value:
            continue
        if isinstance(written, dict) and isinstance(old.get(key), dict) and isinstance(value, dict):
            _apply(written, old[key], value)
        elif isinstance(written, list) and key != "target":
            _apply_to_list(written, old.get(key, []), value)
        else:
            document[key] = _quoted(value)


def _quoted(value: Any) -> Any:
    """Quotes values as in a new file, so that other programs do not read 3.10 as a number."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, dict):
        return {key: _quoted(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_quoted, value))
    return value if yaml_scalar(value) == value else DoubleQuotedScalarString(value)


def _apply_to_list(written: list[Any], old: list[str], new: list[str]) -> None:
    """Entries that stay keep their comments."""
    if not set(old) <= set(new):
        for index in reversed(range(len(written))):
            if str(written[index]) not in new:
                del written[index]
        old = [str(entry) for entry in written]
    written.extend(_quoted(entry) for entry in new if entry not in old)
