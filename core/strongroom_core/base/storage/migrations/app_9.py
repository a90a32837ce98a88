"""Format 9 of app.db: highlights, and the cases that gather a piece of work."""

TABLES = """
-- `context` has a checksum of the words before the passage, and one of those after it.
CREATE TABLE highlights(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document TEXT NOT NULL, passage TEXT NOT NULL, context TEXT NOT NULL,
    comment TEXT NOT NULL, tags TEXT NOT NULL, updated REAL NOT NULL);
CREATE INDEX highlights_by_document ON highlights(document);

-- With no `sources`, a case covers the whole library.
CREATE TABLE cases(
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    sources TEXT NOT NULL, updated REAL NOT NULL);
-- Each row has one of the last four.
CREATE TABLE case_items(
    owner INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    note TEXT REFERENCES notes ON DELETE CASCADE ON UPDATE CASCADE,
    saved_table INTEGER REFERENCES saved_tables ON DELETE CASCADE,
    session TEXT REFERENCES sessions ON DELETE CASCADE,
    highlight INTEGER REFERENCES highlights ON DELETE CASCADE,
    UNIQUE(note, owner), UNIQUE(saved_table, owner), UNIQUE(session, owner),
    UNIQUE(highlight, owner));
"""
