"""Everything Strongroom does that needs no window."""

__version__ = "0.2.0"
