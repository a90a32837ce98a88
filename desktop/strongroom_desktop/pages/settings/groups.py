"""Where each setting appears on the page."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from strongroom_core.base import Declaration, declarations, section_titles

TABS = (
    "Connection",
    "Models",
    "Network",
    "Library",
    "Agent",
    "Privacy",
    "Spending",
    "Administration",
)
SERVER, EMBEDDING, PROXY, SITE = "Model server", "Search", "Proxy", "Site library"

# The model's many settings are split by purpose. Every other section is one group.
_MODEL_GROUPS = {
    ("Connection", SERVER): ("endpoint", "name"),
    ("Models", "Other models"): ("fallback", "gate", "for_*"),
    ("Network", "Certificates"): ("ca_file", "client_*"),
    ("Network", PROXY): ("*proxy",),
    ("Network", "Sending the key"): ("key_header", "plain_http_origins"),
    ("Models", "Requests"): ("*",),
}
_SECTIONS = {
    "Connection": ("embedding", "site"),
    "Library": ("library", "ocr"),
    "Agent": ("agent", "long_jobs", "verification", "tools", "work", "guardrails"),
    "Privacy": ("sessions", "redaction", "tracing"),
    "Spending": ("allowance", "pricing", "keys"),
}
# Where the section's own title would repeat that of its first setting.
_TITLES = {"embedding": EMBEDDING, "pricing": "Costs"}


@dataclass
class Group:
    tab: str
    title: str
    settings: list[Declaration] = field(default_factory=list)

    def matching(self, query: str) -> list[Declaration]:
        extra = "api key connection test" if self.title == SERVER else ""
        return [
            each
            for each in self.settings
            if all(
                word in f"{self.title} {extra} {each.key} {each.title} {each.description}".lower()
                for word in query.lower().split()
            )
        ]


def groups() -> list[Group]:
    """Sorts the settings into groups. A newly declared one always gets a group."""
    found: dict[tuple[str, str], Group] = {}
    for declaration in declarations():
        place = _place(declaration)
        found.setdefault(place, Group(*place)).settings.append(declaration)
    return sorted(found.values(), key=_order)


def _place(declaration: Declaration) -> tuple[str, str]:
    section = declaration.section
    if section == "model":
        name = declaration.key.removeprefix("model.")
        return next(
            place
            for place, patterns in _MODEL_GROUPS.items()
            if any(fnmatchcase(name, pattern) for pattern in patterns)
        )
    tab = next((tab for tab, sections in _SECTIONS.items() if section in sections), TABS[-1])
    return tab, _TITLES.get(section) or section_titles()[section]


def _order(group: Group) -> tuple[int, int]:
    sections, section = _SECTIONS.get(group.tab, ()), group.settings[0].section
    return TABS.index(group.tab), sections.index(section) if section in sections else -1
