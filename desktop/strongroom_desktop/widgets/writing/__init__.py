"""Editing Markdown as formatted text."""
