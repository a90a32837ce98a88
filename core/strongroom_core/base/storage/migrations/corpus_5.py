"""Format 5 of corpus.db: the language by which a text was indexed."""

TABLES = """
-- "" is English or none. NULL until the keyword index is next made.
ALTER TABLE contents ADD COLUMN language TEXT;
"""
