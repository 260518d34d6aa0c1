"""Names the cause in a log. What is known about errors is in data/; docs/explain.md describes it."""

from provision.explain.explanation import Explanation, explain_log, explain_stream

__all__ = ["Explanation", "explain_log", "explain_stream"]
