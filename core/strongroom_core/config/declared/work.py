"""Settings for proposals and extraction."""

from pydantic import Field

from strongroom_core.config.declared.section import Section


class WorkSettings(Section):
    proposal_days: int = Field(
        7, ge=1, title="Proposals expire after", description="Days that a proposal can wait."
    )
