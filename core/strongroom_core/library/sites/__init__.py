"""Intranet sites as sources: what may be fetched, the crawl, and the copy that it keeps."""
