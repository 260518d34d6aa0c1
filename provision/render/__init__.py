"""Renders project files and scripts from the templates in env-templates/."""
