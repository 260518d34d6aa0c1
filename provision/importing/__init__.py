"""Turns someone else's environment file into a recipe, and says what it changed and why."""
