"""Format 5 of app.db: research plans, and the journal of the calls that they have paid for."""

TABLES = """
CREATE TABLE research(
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    created REAL NOT NULL,
    state TEXT NOT NULL,
    definition TEXT NOT NULL);
CREATE INDEX research_by_session ON research(session);
CREATE TABLE research_calls(
    research TEXT NOT NULL REFERENCES research ON DELETE CASCADE,
    key TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY(research, key));
"""
