"""Fixes what doctor finds. Each change is shown first, verified by real imports, and can be undone."""
