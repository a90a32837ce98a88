"""The little that the crawl reads from a page itself. Parsers run only in child processes."""

import re
from collections.abc import Iterator
from html import unescape

from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.sites.addresses import canonical

_LINK = re.compile(r"<(a|area|i?frame|base)\s([^<>]{1,2000})>", re.IGNORECASE)
_TARGET = re.compile(r"""\b(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.IGNORECASE)
_NO_FOLLOW = re.compile(r"<meta\s[^<>]{0,200}?robots[^<>]{0,200}?nofollow", re.IGNORECASE)
_PASSWORD = re.compile(
    r"""<input\s[^<>]{0,500}?(?:type=["']?password|name=["']?SAMLRequest)""", re.IGNORECASE
)
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>")
_LOCATION = re.compile(r"<loc>\s*([^<\s]+)\s*</loc>(?:\s*<lastmod>([^<]*)<)?")
# With more to read than this, a page only has a box to log in.
_LOGIN_CHARS = 2000


def links_in(body: bytes, address: str) -> Iterator[str]:
    text = _source(body)
    for tag in () if _NO_FOLLOW.search(text) else _LINK.finditer(text):
        target = _TARGET.search(tag[2])
        if target and "nofollow" not in tag[2]:
            link = canonical(unescape("".join(target.groups(""))), address)
            if tag[1].lower() == "base":
                address = link or address
            elif link:
                yield link


def sitemap_entries(body: bytes) -> Iterator[tuple[str, str]]:
    """Each address, with when it last changed if that is stated."""
    for address, changed in _LOCATION.findall(body.decode(errors="replace")):
        yield canonical(unescape(address)), changed.strip()


def visible_text(body: bytes) -> str:
    return " ".join(_MARKUP.sub(" ", _source(body)).split())


def is_login(body: bytes) -> bool:
    return bool(_PASSWORD.search(_source(body))) and len(visible_text(body)) < _LOGIN_CHARS


def _source(body: bytes) -> str:
    """The page decoded, or "" unless it is markup."""
    return decode(body) if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") else ""
