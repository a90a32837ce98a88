"""Format 4 of app.db: a document can have many rows in a saved table."""

TABLES = """
-- What each row is for, such as "event". Empty where a row is a document.
ALTER TABLE saved_tables ADD COLUMN row_for TEXT NOT NULL DEFAULT '';
-- The rows that the model gave with no quotation.
ALTER TABLE extraction_jobs ADD COLUMN left_out INTEGER NOT NULL DEFAULT 0;

ALTER TABLE saved_rows RENAME TO single_rows;
DROP INDEX saved_rows_by_document;
CREATE TABLE saved_rows(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner INTEGER NOT NULL REFERENCES saved_tables ON DELETE CASCADE,
    document TEXT, digest TEXT NOT NULL, cells TEXT NOT NULL,
    position INTEGER NOT NULL DEFAULT 0);
-- A deleted row's id stays taken, since an undo may bring that row back.
UPDATE sqlite_sequence SET name = 'saved_rows' WHERE name = 'single_rows';
INSERT INTO saved_rows(id, owner, document, digest, cells)
    SELECT id, owner, document, digest, cells FROM single_rows;
DROP TABLE single_rows;
CREATE INDEX saved_rows_by_owner ON saved_rows(owner, document);
CREATE INDEX saved_rows_by_document ON saved_rows(document);
"""
