"""Installs a lock into an environment, and writes its activation scripts."""
