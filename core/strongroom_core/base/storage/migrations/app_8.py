"""Format 8 of app.db: the files that have a password in the keyring, which cannot be listed."""

TABLES = "CREATE TABLE unlocked_files(path TEXT PRIMARY KEY) WITHOUT ROWID;"
