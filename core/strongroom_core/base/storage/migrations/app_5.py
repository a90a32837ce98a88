"""Format 5 of app.db: the journal of research."""

TABLES = "SELECT 1;"
