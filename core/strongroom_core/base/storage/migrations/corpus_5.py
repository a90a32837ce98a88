"""Format 5 of corpus.db."""

TABLES = ""
