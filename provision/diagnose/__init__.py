"""Finds the problems of an environment. Nothing here changes a file or runs the environment's code."""
