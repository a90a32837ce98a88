"""Shows a document in place, with a passage highlighted."""
