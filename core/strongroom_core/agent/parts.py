"""What the agent uses of the runtime."""

from typing import Protocol

from strongroom_core.model.client import ModelClient
from strongroom_core.proposals.parts import Parts
from strongroom_core.proposals.proposals import Proposals
from strongroom_core.tools.toolbox import Toolbox


class AgentParts(Parts, Protocol):
    @property
    def model(self) -> ModelClient: ...
    @property
    def proposals(self) -> Proposals: ...
    @property
    def toolbox(self) -> Toolbox: ...
