"""Format 6 of corpus.db."""

TABLES = ""
