"""What the library needs of the sources that are published to the site library."""

from typing import Protocol

from strongroom_core.library.contents import ContentsNode
from strongroom_core.library.status import Coverage, Source
from strongroom_core.library.store.documents import StoredDocument

# Stands for the digest of a document that may be in the site library, while that is out of reach.
UNKNOWN_DIGEST = "unknown"


class PublishedSources(Protocol):
    """The first three say that there is an outage. The others raise SiteError in one."""

    def sources(self) -> list[Source]: ...

    def coverage(self) -> Coverage: ...

    def generation(self) -> int: ...

    def digest(self, path: str) -> str | None: ...

    def document(self, path: str, digest: str = "") -> StoredDocument: ...

    def contents(self, name: str) -> list[ContentsNode]: ...
