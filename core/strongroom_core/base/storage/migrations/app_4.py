"""Format 4 of app.db: a saved table's rows can be reviewed, and a document can have many."""

TABLES = "SELECT 1;"
