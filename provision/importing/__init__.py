"""Turns someone else's environment file into a recipe, and says what it changed and why."""

from provision.importing.changes import Adjustment
from provision.importing.importer import Imported, import_file
from provision.importing.relaxation import loosen

__all__ = ["Adjustment", "Imported", "import_file", "loosen"]
