from textwrap import dedent

import pytest

from provision.catalog import Source, load_catalog
from provision.core.documents import parse
from provision.host.target import Target, parse_driver, parse_gpu
from provision.importing.importer import import_file
from provision.plan.candidates import Request
from provision.plan.planner import rank_plans
from provision.project.contents import recipe_text
from provision.recipe import values
from provision.recipe.reader import parse_recipe
from provision.render.templates import Templates

TEMPLATES = Templates()


class Outcome:
    def __init__(self, imported, sources, use_pyg_index):
        self.recipe, self.changes = imported.recipe, imported.changes
        self.guesses = imported.guesses
        self.told = "\n".join(f"{change.what}: {change.why}" for change in imported.changes)
        self.request = Request(self.recipe, load_catalog(), sources, use_pyg_index)
        # Whatever is imported must survive being saved as provision.yml.
        self.saved = recipe_text(TEMPLATES, self.recipe)
        assert parse_recipe(parse(self.saved, "provision.yml")) == self.recipe

    @property
    def plan(self):
        return next(rank_plans(self.request))

    @property
    def stack(self):
        build = self.plan.build
        return f"{build.version} {build.cuda or 'cpu'} {build.source.value} {self.plan.python}"


@pytest.fixture
def imported(tmp_path):
    """imported(text, ...) writes a file and imports it. `indexes=False` leaves PyPI and conda-forge alone."""

    def run(text, file="environment.yml", *, gpu="A100", driver=None, upgrade=False, indexes=True, **flags):
        path = tmp_path / file
        path.parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
        path.write_bytes(data)
        target = Target("linux-64", driver and parse_driver(driver), (parse_gpu(gpu),) if gpu else ())
        sources = [source for source in Source if indexes or source != Source.PYTORCH]
        overrides = {key: values.parse_choice(key, value) for key, value in flags.items()}
        found = import_file(
            path, target, overrides, project=tmp_path, upgrade=upgrade, sources=sources, use_pyg_index=indexes
        )
        assert path.read_bytes() == data
        return Outcome(found, sources, indexes)

    return run
