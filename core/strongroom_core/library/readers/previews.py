"""Makes a picture of a page for a model, in a child process, since a bad file can crash PDFium."""

from collections.abc import Callable

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.library.readers.originals import Original

_SECONDS = 30
_MEMORY_BYTES = 3 * 10**9


class Previews:
    def __init__(self, original: Callable[[str], Original] = Original) -> None:
        self._original = original
        self._worker = Worker()

    def picture(self, path: str, digest: str, page: int) -> tuple[str, bytes]:
        """The media type and bytes of a PDF's page or a picture file, for a model to look at.

        Blocks; raises StrongroomError if the file is out of reach, or no longer has that digest.
        """
        arguments = (self._original(path), digest, page)
        return self._worker.call(_picture, *arguments, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES)

    def close(self) -> None:
        self._worker.close()


def _picture(original: Original, digest: str, page: int) -> tuple[str, bytes]:
    from strongroom_core.library.readers.pictures import picture_of

    return picture_of(original, digest, page)
