"""Facts about builds, packages, drivers and GPUs. They are in data/; this package only reads them."""

from provision.catalog.loader import load_catalog
from provision.catalog.model import Build, Catalog, Source

__all__ = ["Build", "Catalog", "Source", "load_catalog"]
