"""Format 6 of app.db: the notes that a summary has paid for."""

# `digest` is the document's, so a reply outlives a move. `request` is a fingerprint.
TABLES = """
CREATE TABLE summary_replies(
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    digest TEXT NOT NULL, model TEXT NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL,
    PRIMARY KEY(digest, model, request));
CREATE INDEX summary_replies_by_session ON summary_replies(session);
"""
