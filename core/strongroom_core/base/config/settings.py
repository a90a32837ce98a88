"""All settings, as one frozen value. The form and the reference page follow this order."""

from typing import TypeVar

from pydantic import Field

from strongroom_core.base.config.declared import Section
from strongroom_core.base.config.declared import agent as agent_side
from strongroom_core.base.config.declared import library as library_side
from strongroom_core.base.config.declared import site as site_side
from strongroom_core.base.config.declared.model import ModelSettings

S = TypeVar("S", bound=Section)


def _section(kind: type[S], title: str) -> S:
    return Field(default_factory=kind, title=title)


class Settings(Section):
    ai: site_side.AiSettings = _section(site_side.AiSettings, "AI")
    model: ModelSettings = _section(ModelSettings, "Model server")
    keys: site_side.KeySettings = _section(site_side.KeySettings, "Keys")
    embedding: library_side.EmbeddingSettings = _section(
        library_side.EmbeddingSettings, "Search by meaning"
    )
    library: library_side.LibrarySettings = _section(library_side.LibrarySettings, "Library")
    site: site_side.SiteSettings = _section(site_side.SiteSettings, "Site library")
    ocr: library_side.OcrSettings = _section(library_side.OcrSettings, "Scanned pages")
    agent: agent_side.AgentSettings = _section(agent_side.AgentSettings, "Agent")
    long_jobs: agent_side.LongJobSettings = _section(
        agent_side.LongJobSettings, "Summaries and research"
    )
    tools: agent_side.ToolSettings = _section(agent_side.ToolSettings, "Tools")
    verification: agent_side.VerificationSettings = _section(
        agent_side.VerificationSettings, "Checking claims"
    )
    work: agent_side.WorkSettings = _section(agent_side.WorkSettings, "Proposals and extraction")
    guardrails: agent_side.GuardrailSettings = _section(agent_side.GuardrailSettings, "Guardrails")
    sessions: agent_side.SessionSettings = _section(agent_side.SessionSettings, "Conversations")
    redaction: site_side.RedactionSettings = _section(site_side.RedactionSettings, "Redaction")
    tracing: agent_side.TracingSettings = _section(agent_side.TracingSettings, "Tracing")
    allowance: site_side.AllowanceSettings = _section(site_side.AllowanceSettings, "Allowance")
    pricing: dict[str, site_side.Price] = Field(
        {}, title="Prices", description="What each model costs, per million tokens."
    )
    mcp: agent_side.McpSettings = _section(agent_side.McpSettings, "External clients")
    banner: site_side.BannerSettings = _section(site_side.BannerSettings, "Banner")
    managed: site_side.ManagedSettings = _section(site_side.ManagedSettings, "Managed settings")
