"""Settings with which an operator governs a site."""

import re
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from strongroom_core.base.config.declared import Pattern, Section
from strongroom_core.base.config.declared.model import Pasted, ServerAddress

Money = Annotated[Decimal, Field(ge=0, le=10**9)]


class AiSettings(Section):
    enabled: bool = Field(
        True, title="Use AI", description="Off means that no request goes to any model server."
    )


class KeySettings(Section):
    personal: bool = Field(
        True,
        title="Allow personal keys",
        description="Calls with a user's own key are recorded but not charged to the allowance.",
    )


class SiteSettings(Section):
    url: ServerAddress = Field(
        "",
        title="OpenSearch address",
        description="The cluster that holds the site library, such as https://search.site.example:9200.",
    )
    ca_file: Pasted = Field(
        "",
        title="Its CA file",
        description="Certificates (PEM or DER) to trust for it. Empty uses model.ca_file.",
    )
    timeout_seconds: float = Field(
        10,
        gt=0,
        le=600,
        title="Search timeout",
        description="Seconds after which a search goes on without it.",
    )


class BannerSettings(Section):
    text: str = Field(
        "", title="Classification banner", description="Shown on the window and on every export."
    )
    colour: str = Field(
        "#00693e", pattern="^#[0-9a-fA-F]{6}$", title="Banner colour", description="As #rrggbb."
    )


class RedactionSettings(Section):
    patterns: tuple[Pattern, ...] = Field(
        (),
        title="Site secrets",
        description="Regular expressions for text that is kept out of stored records.",
    )


def _url_or_full_path(source: str) -> str:
    if source and not re.match(r"(?i)https?://|[a-z]:[\\/]|\\\\|/", source):
        raise ValueError("give an http or https URL, or a full path")
    return source


class ManagedSettings(Section):
    source: Annotated[str, AfterValidator(_url_or_full_path)] = Field(
        "",
        title="Managed settings",
        description="URL or full path of a settings file that the site keeps up to date.",
    )
    every_minutes: float = Field(
        60, gt=0, title="Check managed settings every", description="Minutes between two pulls."
    )


class Price(Section):
    input: Money = Field(Decimal(0), title="Input", description="Price per million input tokens.")
    cached_input: Money | None = Field(
        None, title="Cached", description="Per million cached input tokens. Unset is as input."
    )
    output: Money = Field(Decimal(0), title="Output", description="Per million output tokens.")
    tier_tokens: int | None = Field(
        None,
        ge=1,
        title="Tier above",
        description="A call with more input tokens than this is priced wholly at the tier's rates.",
    )
    tier_input: Money | None = Field(
        None, title="Tier input", description="The input rate above the threshold."
    )
    tier_cached_input: Money | None = Field(
        None, title="Tier cached", description="The cached rate above the threshold."
    )
    tier_output: Money | None = Field(
        None, title="Tier output", description="The output rate above the threshold."
    )


def _daily(surface: str) -> Money | None:
    return Field(
        None,
        title=f"Daily limit for {surface}",
        description="The most that its calls may cost in a day, answers included.",
    )


class DailyLimits(Section):
    window: Money | None = _daily("the window")
    cli: Money | None = _daily("commands")
    flows: Money | None = _daily("flows")
    mcp: Money | None = _daily("external clients")


class AllowanceSettings(Section):
    limit: Money | None = Field(
        None,
        title="Allowance",
        description="What extraction and flows may cost in one period. Answers never count.",
    )
    period: Literal["day", "week", "month"] = Field(
        "month", title="Period", description="The allowance starts again each calendar period."
    )
    balance: Money = Field(
        Decimal(0),
        title="Prepaid balance",
        description="All credit granted so far. It is spent after the allowance and never expires.",
    )
    top_up: Money = Field(
        Decimal(0),
        title="Top-up cap",
        description="The most that is added in one period once allowance and balance are spent.",
    )
    model: str = Field(
        "", title="Model at the limit", description="A cheaper model that answers at the limit."
    )
    internal_users: tuple[str, ...] = Field(
        (),
        title="Internal users",
        description="Operating-system users whose calls are recorded but never charged.",
    )
    currency: str = Field(
        "", max_length=12, title="Currency", description="Shown after amounts, such as EUR."
    )
    daily: DailyLimits = Field(default_factory=DailyLimits)
