"""Finds what changed between two documents, with no model. Start at `differences.py`."""
