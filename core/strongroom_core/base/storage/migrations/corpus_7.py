"""Format 7 of corpus.db: dates and people belong to a document, and not to its text.

One attachment can come with two mails. A file that was not read can be an attachment too.
"""

_PROPERTIES = ("date", "author", "sender", "recipients")
_ADD_PROPERTIES = """
ALTER TABLE {0} ADD COLUMN date REAL;
ALTER TABLE {0} ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE {0} ADD COLUMN sender TEXT NOT NULL DEFAULT '';
ALTER TABLE {0} ADD COLUMN recipients TEXT NOT NULL DEFAULT '';
"""

TABLES = f"""
{"".join(f"ALTER TABLE contents DROP COLUMN {name};" for name in _PROPERTIES)}
{"".join(map(_ADD_PROPERTIES.format, ("documents", "withheld_documents", "unread")))}
ALTER TABLE unread ADD COLUMN modified REAL;

DROP VIEW shown_unread;
CREATE VIEW shown_unread AS
    SELECT rowid AS id, * FROM unread
    WHERE file_id IS NULL OR file_id NOT IN (SELECT id FROM files WHERE access = 'refused');
"""
