"""All settings, as one frozen value."""

from pydantic import Field

from strongroom_core.config.declared import agent as agent_side
from strongroom_core.config.declared import library as library_side
from strongroom_core.config.declared import site
from strongroom_core.config.declared.model import ModelSettings
from strongroom_core.config.declared.section import Section
from strongroom_core.config.declared.work import WorkSettings


class Settings(Section):
    model: ModelSettings = Field(default_factory=ModelSettings)
    ai: site.AiSettings = Field(default_factory=site.AiSettings)
    library: library_side.LibrarySettings = Field(default_factory=library_side.LibrarySettings)
    ocr: library_side.OcrSettings = Field(default_factory=library_side.OcrSettings)
    embedding: library_side.EmbeddingSettings = Field(
        default_factory=library_side.EmbeddingSettings
    )
    agent: agent_side.AgentSettings = Field(default_factory=agent_side.AgentSettings)
    tools: agent_side.ToolSettings = Field(default_factory=agent_side.ToolSettings)
    work: WorkSettings = Field(default_factory=WorkSettings)
    guardrails: agent_side.GuardrailSettings = Field(default_factory=agent_side.GuardrailSettings)
    sessions: agent_side.SessionSettings = Field(default_factory=agent_side.SessionSettings)
    tracing: agent_side.TracingSettings = Field(default_factory=agent_side.TracingSettings)
    mcp: agent_side.McpSettings = Field(default_factory=agent_side.McpSettings)
    banner: site.BannerSettings = Field(default_factory=site.BannerSettings)
