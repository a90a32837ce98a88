"""Documents in: sources, reading, storing and keeping them current."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.library.contents import ContentsNode
    from strongroom_core.library.excerpts import Excerpts
    from strongroom_core.library.packs.format import PACK_MAGIC
    from strongroom_core.library.paths import file_name
    from strongroom_core.library.readers.document import BLOCK_SEPARATOR, SOFT_HYPHEN, Block
    from strongroom_core.library.readers.ocr import KINDS, picture_kind
    from strongroom_core.library.readers.page_image import PageImage
    from strongroom_core.library.readers.rendered import (
        Box,
        Grid,
        GridCell,
        Paragraph,
        Picture,
        RenderedSheet,
        Rendition,
        Run,
    )
    from strongroom_core.library.readers.rendition.stored import PlacedRendition, as_rendered
    from strongroom_core.library.rebuild import reset_corpus
    from strongroom_core.library.sites.addresses import is_address
    from strongroom_core.library.status import Coverage, ListedProblem, Source
    from strongroom_core.library.store.documents import StoredDocument
else:
    __getattr__ = LazyExports()
