"""Settings with which an operator governs a site."""

from pydantic import Field

from strongroom_core.config.declared.section import Section


class AiSettings(Section):
    enabled: bool = Field(
        True, title="Use AI", description="Off means that no request goes to any model server."
    )


class BannerSettings(Section):
    text: str = Field(
        "", title="Classification banner", description="Shown on the window and on every export."
    )
    colour: str = Field(
        "#00693e", pattern="^#[0-9a-fA-F]{6}$", title="Banner colour", description="As #rrggbb."
    )
