"""Finds what changed between two documents, with no model. Start at `differences.py`."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.agent.comparison.differences import (
        AlignedRow,
        Comparer,
        Comparison,
        Difference,
        Side,
    )
    from strongroom_core.agent.comparison.listing import as_text, passage_of, pieces, report
    from strongroom_core.agent.comparison.segments import Segment
    from strongroom_core.agent.comparison.subject import ComparedDocument, Selection, compared_in
    from strongroom_core.agent.comparison.wording import caveats, ignored_changes, tally_of_changes
else:
    __getattr__ = LazyExports()
