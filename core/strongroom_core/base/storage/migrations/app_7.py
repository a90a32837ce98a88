"""Format 7 of app.db."""

TABLES = ""
