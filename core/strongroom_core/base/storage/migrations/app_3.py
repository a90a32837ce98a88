"""Format 3 of app.db: a note keeps the verdicts on its claims."""

# A note with no row here has not been checked.
TABLES = """
CREATE TABLE note_claims(
    note TEXT PRIMARY KEY REFERENCES notes ON DELETE CASCADE ON UPDATE CASCADE,
    claims TEXT NOT NULL);
"""
