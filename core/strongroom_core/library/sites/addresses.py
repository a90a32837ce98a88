"""Which addresses belong to a site, and which sites the policy allows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote, unquote, urljoin, urlsplit

from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.secrets.api_keys import origin

_LONGEST = 1000
# Without "!", which would pass for the start of a member's path.
_UNQUOTED = "/%:@$&'()*+,;=-._~"


def is_address(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def canonical(address: str, base: str = "") -> str:
    """One spelling of an address, without its fragment. Empty if it is not safe to fetch."""
    with suppress(ValueError, StrongroomError):
        parts = urlsplit(urljoin(base or address, address.strip()))
        # A server may decode these before it looks, and then leave the folder.
        steps = re.split(r"[/\\;]", unquote(unquote(parts.path)))
        if ".." not in steps and "@" not in parts.netloc and len(address) < _LONGEST:
            query = f"?{quote(parts.query, _UNQUOTED)}" if parts.query else ""
            return origin(parts.geturl()) + quote(parts.path or "/", _UNQUOTED) + query
    return ""


def page_path(address: str) -> str:
    """What the library calls the page. A path's last part is its name, so it cannot be empty."""
    return address.rstrip("/")


def folder_of(start: str) -> str:
    """All that is fetched lies below this."""
    address = start.partition("?")[0]
    folder, _, name = address.rpartition("/")
    is_page = re.search(r"\.(?:[sx]?html?|php|aspx?|jsp|pdf)$", name, re.IGNORECASE)
    return f"{folder}/" if is_page or not name else f"{address}/"


def is_below(address: str, start: str) -> bool:
    return address == start or f"{address}/".startswith(folder_of(start))


def refusal(address: str, allowed_sites: Sequence[str]) -> str:
    """Why the policy forbids the address, or ""."""
    if origin(address) in {origin(each) for each in allowed_sites if canonical(each)}:
        return ""
    return f"Ask IT to add {origin(address)} to library.allowed_sites in the policy."


def allowed_start(typed: str, allowed_sites: Sequence[str]) -> str:
    if not (address := canonical(typed)):
        raise StrongroomError("That is not a usable address. It cannot hold a name or password.")
    if why := refusal(address, allowed_sites):
        raise RefusedError(f"{address} is not an allowed site. {why}")
    return address
