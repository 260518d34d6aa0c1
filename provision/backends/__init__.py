"""Adapters for uv, rattler and HTTP. Only this package reads their messages."""
