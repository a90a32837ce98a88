"""Format 6 of app.db: the notes that a summary has paid for."""

TABLES = "SELECT 1;"
