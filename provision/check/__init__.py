"""Runs the smoke test in an environment, and saves a report that passed."""
