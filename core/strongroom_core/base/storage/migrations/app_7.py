"""Format 7 of app.db: watched searches, and the contents that each has shown."""

TABLES = """
CREATE TABLE watches(id INTEGER PRIMARY KEY, query TEXT NOT NULL UNIQUE);
CREATE TABLE watch_seen(
    watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY(watch, digest)
) WITHOUT ROWID;
"""
