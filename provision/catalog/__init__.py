"""Facts about builds, packages, drivers and GPUs. They are in data/; this package only reads them."""

from provision.catalog.data_files import DEFAULT_FRAMEWORK, FRAMEWORKS
from provision.catalog.libraries import library_facts
from provision.catalog.loader import load_catalog, pypi_name
from provision.catalog.model import Build, Catalog, Source, Span, TiedPackage, wheel_indexes

__all__ = [
    "DEFAULT_FRAMEWORK",
    "FRAMEWORKS",
    "Build",
    "Catalog",
    "Source",
    "Span",
    "TiedPackage",
    "library_facts",
    "load_catalog", "pypi_name",
    "wheel_indexes",
]  # fmt: skip
