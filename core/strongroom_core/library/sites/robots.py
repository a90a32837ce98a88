"""What a site's robots.txt allows, by RFC 9309. Python's own parser knows no wildcards."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

_AGENT = "strongroom"
_LONGEST_DELAY = 60
# The file may begin with a byte order mark.
_FIELD = re.compile(r"^[ \t\ufeff]*([\w-]+)[ \t]*:[ \t]*([^\s#]*)", re.MULTILINE)


class Robots:
    def __init__(self, text: str) -> None:
        self.sitemaps: list[str] = []
        groups: dict[str, list[tuple[str, str]]] = {}
        agents: list[str] = []
        has_rules = False
        for name, value in _FIELD.findall(text):
            if name.lower() == "sitemap":
                self.sitemaps.append(value)
            elif name.lower() == "user-agent":
                agents = [*([] if has_rules else agents), value.lower().partition("/")[0]]
                has_rules = False
                groups.setdefault(agents[-1], [])
            else:
                has_rules = True
                for agent in agents:
                    groups[agent].append((name.lower(), value))
        own = groups.get(_AGENT, groups.get("*", []))
        self._rules = [(len(v), n == "allow", unquote(v)) for n, v in own if v and "allow" in n]
        delays = (v for n, v in own if n == "crawl-delay" and re.fullmatch(r"\d+(?:\.\d+)?", v))
        self.delay = min(max(map(float, delays), default=0), _LONGEST_DELAY)

    def allows(self, path: str) -> bool:
        """The longest rule that fits decides. `path` has its query."""
        fitting = (rule for rule in self._rules if fnmatchcase(unquote(path), _pattern(rule[2])))
        return max(fitting, default=(0, True, ""))[1]


def _pattern(rule: str) -> str:
    plain = re.sub(r"[?[]", r"[\g<0>]", rule)
    return plain[:-1] if plain.endswith("$") else f"{plain}*"
