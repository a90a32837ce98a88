"""Checks an analyst's own report, or another program's output, against the library."""
