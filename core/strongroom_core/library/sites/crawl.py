"""Brings a site's copy up to date, one request at a time. A failure never replaces a page."""

import re
import time
from collections import deque
from collections.abc import Callable
from urllib.parse import unquote

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.network.client import FetchedPage, Network
from strongroom_core.base.secrets.api_keys import origin
from strongroom_core.library.excludes import Excludes
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.readers.format import MEGABYTE
from strongroom_core.library.readers.web_assets import is_asset_name
from strongroom_core.library.sites import pages
from strongroom_core.library.sites.addresses import canonical, folder_of, is_below, page_path
from strongroom_core.library.sites.copy import CrawledPage, SiteCopy
from strongroom_core.library.sites.robots import Robots
from strongroom_core.library.sources import SourceRow

MOST_PAGES = 50_000
LARGEST_PAGE = 100 * MEGABYTE
# After each request it rests as long as that took, and at least so long.
LEAST_PAUSE_SECONDS = 0.05
_MOST_SITEMAPS, _MOST_FAILURES_IN_A_ROW = 20, 10
# A notice of an outage is shorter than this.
_NOTICE_CHARS = 3000
_NO_DOCUMENT = re.compile(
    r"\.(?:exe|msi|iso|dmg|mp[34]|avi|mov|webm)$|/_sources/|/(?:genindex[^/]*|search)\.html$",
    re.IGNORECASE,
)
_LOGIN = Problem("unreadable", "The site asks for a login there.")


class SiteAwayError(StrongroomError):
    """The site as a whole cannot be read now."""


class Crawl:
    """Fetches a site's pages into its copy.

    Goes on from where the last one stopped. Each page is tried once after `copy.began`.
    """

    def __init__(
        self, network: Network, source: SourceRow, copy: SiteCopy, most_bytes: int
    ) -> None:
        self._network, self._copy, self._start = network, copy, source.path
        self._excludes = Excludes("", source.excludes)
        self._robots, self._rest_until = Robots(""), 0.0
        self._listed: dict[str, str] = {}
        self._failures = 0
        files = map(copy.file, copy.pages)
        self._room = most_bytes - sum(file.stat().st_size for file in files if file.exists())
        self._queue: deque[str] = deque()

    def run(self, cancel: CancelToken, may_continue: Callable[[int], bool]) -> bool:
        """Crawls for as long as `may_continue` says.

        Returns whether it got to the end. `may_continue` is told how many pages are left.
        """
        copy, self._cancel = self._copy, cancel
        self._read_robots()
        first = copy.pages.setdefault(page_path(self._start), CrawledPage(self._start))
        try:
            self._visit(first)
            if first.problem and first.problem.reason == "unreadable":
                raise SiteAwayError(first.problem.detail)
            self._read_sitemaps()
            self._queue = deque(path for path, p in copy.pages.items() if p.checked < copy.began)
            while self._queue and may_continue(len(self._queue)):
                self._visit(copy.pages[self._queue.popleft()])
            if not self._queue:
                copy.ended = copy.began
            return not self._queue
        finally:
            copy.save()

    def _read_robots(self) -> None:
        address = f"{origin(self._start)}/robots.txt"
        reply = self._get(address)
        moved = canonical(reply.headers.get("location", ""), address)
        if reply.status in range(300, 400) and moved.startswith(f"{origin(address)}/"):
            reply = self._get(moved)
        if reply.status >= 500:
            raise SiteAwayError(f"The site replied {reply.status}.")
        self._robots = Robots(reply.body.decode(errors="replace") if reply.status == 200 else "")
        if not self._is_allowed(self._start):
            raise SiteAwayError("Its robots.txt forbids reading it.")

    def _read_sitemaps(self) -> None:
        stated = map(canonical, self._robots.sitemaps)
        sitemaps = list(dict.fromkeys([*stated, f"{folder_of(self._start)}sitemap.xml"]))
        for at, sitemap in enumerate(sitemaps):
            is_own = sitemap.startswith(f"{origin(self._start)}/") and self._is_allowed(sitemap)
            if is_own and at < _MOST_SITEMAPS and (reply := self._get(sitemap)).status == 200:
                for address, changed in pages.sitemap_entries(reply.body):
                    if b"<sitemapindex" in reply.body[:1000]:
                        sitemaps.append(address)
                    else:
                        self._listed[page_path(address)] = changed
                        self._add(address)

    def _add(self, address: str) -> None:
        path, known = page_path(address), self._copy.pages
        if path in known or not self._is_wanted(address):
            return
        if len(known) >= MOST_PAGES:
            detail = f"The site has more than {MOST_PAGES:,} pages, and the rest are left out."
            known[page_path(self._start)].problem = Problem("too-large", detail)
            return
        known[path] = CrawledPage(address)
        self._queue.append(path)

    def _is_wanted(self, address: str) -> bool:
        if address == self._start:
            return True
        plain, _, query = address.partition("?")
        # Sorting, editing and calendars make addresses without end.
        if not is_below(address, self._start) or "&" in query or not self._is_allowed(address):
            return False
        steps = unquote(plain.removeprefix(folder_of(self._start))).strip("/").split("/")
        above = ("/".join(steps[:count]) for count in range(1, len(steps) + 1))
        is_junk = is_asset_name(plain) or _NO_DOCUMENT.search(plain)
        return not (is_junk or any(map(self._excludes.skips, filter(None, above))))

    def _is_allowed(self, address: str) -> bool:
        return self._robots.allows(address.removeprefix(origin(address)))

    def _visit(self, page: CrawledPage) -> None:
        copy, path = self._copy, page_path(page.address)
        old, listed = copy.body(path), self._listed.get(path, "")
        if not self._is_wanted(page.address):
            copy.drop(path)
            page.problem = None
        elif old is None or page.problem or not listed or listed != page.listed:
            page.problem = self._fetch(page, old)
            page.listed = "" if page.problem else listed
        page.checked = copy.began
        for link in pages.links_in(copy.body(path) or b"", page.address):
            self._add(link)

    def _fetch(self, page: CrawledPage, old: bytes | None) -> Problem | None:
        path = page_path(page.address)
        known = {"If-None-Match": page.etag, "If-Modified-Since": page.modified}
        headers = {name: value for name, value in known.items() if value and old is not None}
        reply = self._get(page.address, headers)
        target = canonical(reply.headers.get("location", ""), page.address)
        is_redirect = reply.status in (301, 302, 303, 307, 308)
        if is_redirect and page_path(target) == path and target != page.address:
            page.address = target
            reply = self._get(target, headers)
            is_redirect = False
        self._count_failure(reply.status)
        if is_redirect:
            if not self._is_wanted(target):
                return Problem("unreadable", "It leads outside the site, perhaps to a login.")
            self._add(target)
            if old is not None and reply.status not in (301, 308):
                return Problem("unreadable", "It leads elsewhere for now, perhaps to a login.")
        if is_redirect or (reply.status in (404, 410) and page.address != self._start):
            self._copy.drop(path)
        elif reply.status in (401, 403) or pages.is_login(reply.body):
            return _LOGIN
        elif reply.status == 200:
            return self._keep(page, reply, old)
        elif reply.status != 304:
            return Problem("unreadable", f"The site replied {reply.status}.")
        return None

    def _count_failure(self, status: int) -> None:
        self._failures = self._failures + 1 if status >= 500 else 0
        if status in (429, 503) or self._failures >= _MOST_FAILURES_IN_A_ROW:
            raise SiteAwayError(f"The site replied {status}.")

    def _keep(self, page: CrawledPage, reply: FetchedPage, old: bytes | None) -> Problem | None:
        growth = len(reply.body) - len(old or b"")
        if not reply.is_whole:
            return Problem("too-large", f"It is over {LARGEST_PAGE // MEGABYTE} MB, or too slow.")
        if growth > self._room:
            return Problem("too-large", "The site's copy has reached library.max_unpacked_mb.")
        if reply.body != old:
            if old is not None and self._is_notice(page, reply.body, old):
                raise SiteAwayError("It shows one notice in place of all its pages.")
            self._copy.store(page_path(page.address), reply.body)
            self._room -= growth
        page.etag, page.modified = (reply.headers.get(n, "") for n in ("etag", "last-modified"))
        return None

    def _is_notice(self, page: CrawledPage, new: bytes, old: bytes) -> bool:
        """Whether a page that said something else now says the same as this one."""

        def gist(body: bytes, address: str) -> str:
            # A notice may give the time, a request's number, and the address that was asked for.
            text = pages.visible_text(body).replace(address, "")
            return re.sub(r"\S*[\d/]\S*", "", text)

        said, was = gist(new, page.address), gist(old, page.address)
        if len(said) > _NOTICE_CHARS or said == was:
            return False
        for path, other in self._copy.pages.items():
            body = self._copy.body(path) if other is not page else None
            if body and gist(body, other.address) not in ("", said, was):
                return gist(self._get(other.address).body, other.address) == said
        return False

    def _get(self, address: str, headers: dict[str, str] | None = None) -> FetchedPage:
        while (left := self._rest_until - time.monotonic()) > 0:
            self._cancel.check()
            time.sleep(min(left, 0.1))
        self._cancel.check()
        began = time.monotonic()
        reply = self._network.get_page(address, headers or {}, LARGEST_PAGE)
        now = time.monotonic()
        self._rest_until = now + max(now - began, LEAST_PAUSE_SECONDS, self._robots.delay)
        return reply
