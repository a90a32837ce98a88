"""Sources, the documents read from them, and keeping both current."""
