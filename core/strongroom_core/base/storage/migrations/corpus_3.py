"""Format 3 of corpus.db: what a document states about itself, and where a passage stands."""

TABLES = """
ALTER TABLE contents ADD COLUMN date REAL;
ALTER TABLE contents ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE contents ADD COLUMN sender TEXT NOT NULL DEFAULT '';
ALTER TABLE contents ADD COLUMN recipients TEXT NOT NULL DEFAULT '';

ALTER TABLE passages ADD COLUMN page_label TEXT NOT NULL DEFAULT '';
ALTER TABLE passages ADD COLUMN table_header TEXT NOT NULL DEFAULT '';
"""
