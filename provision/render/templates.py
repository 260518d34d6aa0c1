"""Renders templates. A project's own template overrides the built-in one."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.core import BadInput, documents, files, quoting

if TYPE_CHECKING:
    import jinja2

FOLDER = "env-templates"


class Templates:
    def __init__(self, project: Path | None = None) -> None:
        self._own = project / FOLDER if project else None

    @cached_property
    def _engine(self) -> "jinja2.Environment":
        import jinja2

        engine = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
            # The usual {# would swallow the shell's ${#name}.
            comment_start_string="{##",
            comment_end_string="##}",
        )
        engine.filters.update(sh=quoting.sh, fish=quoting.fish, csh=quoting.csh)
        engine.filters.update(yaml=quoting.yaml_scalar, comment=quoting.comment)
        return engine

    def fingerprint(self) -> str:
        """Changes with any template, built-in or the project's."""
        folders = filter(None, [files.bundled(FOLDER), self._own])
        paths = (path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file())
        return files.digest("".join(f"{path.name} {files.file_digest(path)}" for path in paths))

    def override(self, name: str) -> Path | None:
        """The project's template for a file, named like it with or without .j2."""
        choices = [self._own / f"{name}.j2", self._own / name] if self._own else []
        return next((path for path in choices if path.is_file()), None)

    def _source(self, name: str) -> str | None:
        name = name.removesuffix(".j2")
        path = self.override(name) or files.bundled(FOLDER) / f"{name}.j2"
        return documents.read_text(path) if path.is_file() else None

    def compile(self, names: Iterable[str]) -> None:
        """Compiles templates before they are needed. `render` reports any error."""
        import jinja2

        for name in names:
            with suppress(jinja2.TemplateError):
                self._engine.get_template(name)

    def render(self, template: str, /, **values: Any) -> str:
        import jinja2

        try:
            return self._engine.get_template(template).render(**values)
        except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            summary = f"The template {self.override(template) or template}{line} cannot be rendered: {error}."
            evidence = [f"It can use: {', '.join(values)}."]
            fix = "Correct it, or delete it to get the built-in one."
            raise BadInput(summary, evidence, code="template-invalid", fix=fix) from None
