"""Checks each claim of a text against its sources."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.verification.drafts.checker import DraftCheck
    from strongroom_core.verification.drafts.draft import Draft, pasted
else:
    __getattr__ = LazyExports()
