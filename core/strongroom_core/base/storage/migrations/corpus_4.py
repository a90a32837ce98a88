"""Format 4 of corpus.db."""

TABLES = ""
