"""Changes the keys of an existing provision.yml and keeps its comments and layout."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

import yaml

from provision.core import documents
from provision.core.quoting import yaml_scalar
from provision.recipe.environments import LISTS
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
    lines, above = _without_comment_lines(text)
    bare = "".join(f"{line}\n" for line in lines)
    step, dash = (re.search(rf"^\w+:.*\n( *){start}", bare, re.MULTILINE) for start in (r"(?<= )\w", "- "))
    offset = len(dash[1]) if dash else 2
    editor.indent(mapping=len(step[1]) if step else 2, sequence=offset + 2, offset=offset)
    document = editor.load(bare)
    if document is None:
        document = {}
    _apply(document, old, new)
    document.setdefault("version", str(new["version"]))
    edited = io.StringIO()
    editor.dump(document, edited)
    return "".join(f"{line}\n" for line in _with_comments(lines, above, edited.getvalue().split("\n")[:-1]))


def _without_comment_lines(text: str) -> tuple[list[str], list[list[str]]]:
    """The other lines; and the comments and blank lines above each of them, and after the last.

    ruamel ties a comment to the entry before it, so a new entry would land under the next key's comment.
    """
    in_text: set[int] = set()
    with suppress(yaml.YAMLError):
        for token in yaml.scan(text):
            start, end = token.start_mark, token.end_mark
            if isinstance(token, yaml.ScalarToken) and start and end:
                in_text.update(range(start.line + 1, end.line + bool(end.column)))
    lines: list[str] = []
    above: list[list[str]] = [[]]
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else ()):
        if number not in in_text and re.match(r"\s*(#|$)|---\s*$", line):
            above[-1].append(line)
        else:
            lines.append(line)
            above.append([])
    return lines, above


def _with_comments(old: list[str], above: list[list[str]], new: list[str]) -> Iterator[str]:
    """Each comment goes above the line that it was above, or above what took that line's place."""
    if not old:
        yield from (*above[0], *new)
        return
    before, after = (
        [re.sub(r"(?<=:) .*|\s+#.*", "", line).strip() for line in lines] for lines in (old, new)
    )
    for _, first, last, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        for comments, line in zip_longest(above[first:last], new[start:end]):
            yield from comments or ()
            yield from () if line is None else (line,)
    yield from above[-1]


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
            if not written:
                written = document[key] = {}
            _apply(written, old[key], value)
        elif isinstance(written, list) and key != "target":
            _apply_to_list(written, old.get(key, []), value, LISTS.get(key, str))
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


def _apply_to_list(written: list[Any], old: list[str], new: list[str], name_of: Callable[[str], str]) -> None:
    """Entries that stay, or that only get another version, keep their places and their comments."""
    fresh = [entry for entry in new if entry not in old]
    # An entry may be written otherwise than it is read, as `ops` for ./ops. Sets are read in another order.
    is_aligned = len(written) == len(old) and name_of is not str
    for index in reversed(range(len(written))) if not set(old) <= set(new) else ():
        entry = old[index] if is_aligned else str(written[index])
        if entry in new:
            continue
        if successor := next((one for one in fresh if name_of(one) == name_of(entry)), None):
            written[index] = _quoted(successor)
            fresh.remove(successor)
        else:
            del written[index]
    kept = old if is_aligned or set(old) <= set(new) else list(map(str, written))
    written.extend(_quoted(entry) for entry in new if entry in fresh or entry not in (*kept, *written))
