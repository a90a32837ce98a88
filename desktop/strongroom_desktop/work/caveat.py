"""Whether evidence still stands as it was when it was cited."""

from strongroom_core.runtime import Runtime


def caveat(runtime: Runtime, path: str, digest: str) -> str:
    """Empty while the document is unchanged. Call it on a worker thread."""
    current = runtime.library.digest(path)
    if not digest or current == digest:
        return ""
    return "The document has changed since" if current else "No longer in the library"
