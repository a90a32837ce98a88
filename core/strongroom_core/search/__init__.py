"""From a query to ranked documents and passages."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.search.query import parse
    from strongroom_core.search.results import Counts, DocumentRow, Folder, Hit, Results, Sort
    from strongroom_core.search.service import Search
else:
    __getattr__ = LazyExports()
