"""The ways of showing a document: as text, as pages and as sheets."""
