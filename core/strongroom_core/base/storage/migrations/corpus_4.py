"""Format 4 of corpus.db: the entries of containers, and pictures that wait for OCR."""

TABLES = """
ALTER TABLE contents ADD COLUMN has_unread_pictures INTEGER NOT NULL DEFAULT 0;
CREATE INDEX contents_with_unread_pictures ON contents(id) WHERE has_unread_pictures;

-- `member` follows the file's path in the entry's own. `readers` is as in `files`, and `place` a
-- JSON list. See `Entry` for the rest.
CREATE TABLE entries(
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    member TEXT NOT NULL,
    mark INTEGER NOT NULL,
    key TEXT NOT NULL,
    place TEXT NOT NULL,
    readers TEXT NOT NULL,
    has_failed INTEGER NOT NULL,
    UNIQUE(file_id, member)
);
"""
