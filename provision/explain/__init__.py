"""Finds the cause of the error in a log. The rules are in data/, and docs/catalog.md describes them."""

from provision.explain.explanation import Explanation, explain_log

__all__ = ["Explanation", "explain_log"]
