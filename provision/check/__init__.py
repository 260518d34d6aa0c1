"""Runs the smoke test in an environment, and remembers a pass."""
