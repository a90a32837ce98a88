"""Documents in: sources, reading, storing and keeping them current."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.library.contents import ContentsNode
    from strongroom_core.library.packs.format import PACK_MAGIC
    from strongroom_core.library.paths import file_name
    from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block, PageBox
    from strongroom_core.library.readers.previews import PageFinder, literal_pattern
    from strongroom_core.library.rebuild import reset_corpus
    from strongroom_core.library.sites.addresses import is_address
    from strongroom_core.library.status import Coverage, ListedProblem, Source
    from strongroom_core.library.store.documents import StoredDocument
else:
    __getattr__ = LazyExports()
