"""The site's chat model, and the models that run on this computer."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.models.llm.client import EndpointStatus
    from strongroom_core.models.llm.connection_test import Check
    from strongroom_core.models.llm.errors import NoModelError
    from strongroom_core.models.llm.messages import ReasoningDelta, Restarted, TextDelta
    from strongroom_core.models.local.specs import HUB
else:
    __getattr__ = LazyExports()
