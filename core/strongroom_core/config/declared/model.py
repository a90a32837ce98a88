"""Settings for reaching the site's model."""

from pydantic import Field

from strongroom_core.config.declared.section import Section


class ModelSettings(Section):
    endpoint: str = Field(
        "",
        title="Endpoint",
        description="Base URL of an OpenAI-compatible server, such as https://llm.site.example/v1.",
    )
    name: str = Field("", title="Model", description="The main model's name on that server.")
    fallback: str = Field(
        "", title="Fallback model", description="Answers when the main model is unavailable."
    )
    gate: str = Field(
        "", title="Gate model", description="A cheap model for the yes-or-no questions of flows."
    )
    context_tokens: int = Field(
        0, ge=0, title="Context window", description="In tokens. 0 asks the server."
    )
