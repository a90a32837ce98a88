"""Format 3 of corpus.db: a document's date, people and language, and where a passage stands."""

# These belong to a document and not to its text, since one attachment can come with two mails.
_ADD_PROPERTIES = """
ALTER TABLE {0} ADD COLUMN date REAL;
ALTER TABLE {0} ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE {0} ADD COLUMN sender TEXT NOT NULL DEFAULT '';
ALTER TABLE {0} ADD COLUMN recipients TEXT NOT NULL DEFAULT '';
"""

TABLES = f"""
{"".join(map(_ADD_PROPERTIES.format, ("documents", "withheld_documents", "unread")))}
ALTER TABLE unread ADD COLUMN modified REAL;

DROP VIEW shown_unread;
CREATE VIEW shown_unread AS
    SELECT rowid AS id, * FROM unread
    WHERE file_id IS NULL OR file_id NOT IN (SELECT id FROM files WHERE access = 'refused');

-- "" is English or none. NULL until the keyword index is next made.
ALTER TABLE contents ADD COLUMN language TEXT;

ALTER TABLE passages ADD COLUMN page_label TEXT NOT NULL DEFAULT '';
ALTER TABLE passages ADD COLUMN table_header TEXT NOT NULL DEFAULT '';

-- As `vectors` and `vector_state`: those of the last embedder, until the next one's are whole.
CREATE TABLE former_vectors (
    arrival INTEGER PRIMARY KEY AUTOINCREMENT,
    passage_id INTEGER NOT NULL UNIQUE,
    vector BLOB NOT NULL);
CREATE TABLE former_vector_state (
    identity TEXT, epoch INTEGER NOT NULL, vectors INTEGER NOT NULL, removals INTEGER NOT NULL);
"""
