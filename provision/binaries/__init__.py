"""Reads compiled files without running them."""
