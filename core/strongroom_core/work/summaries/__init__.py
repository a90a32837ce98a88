"""Summarises a document of any length, for a conversation or a flow."""
