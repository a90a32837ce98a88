"""The loop that turns a question into a checked answer."""
