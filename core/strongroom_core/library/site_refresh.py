"""Keeps the sites current: crawls for a while, indexes what came, and goes on."""

import time
from dataclasses import dataclass, field

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.events import Events, Progress
from strongroom_core.base.network import Network, NetworkError
from strongroom_core.library.ingest.sync import SourceSync
from strongroom_core.library.readers.format import MEGABYTE
from strongroom_core.library.sites.addresses import refusal
from strongroom_core.library.sites.copy import SiteCopy, keep_copies_of
from strongroom_core.library.sites.crawl import Crawl, SiteAwayError
from strongroom_core.library.sources import SourceRow, Sources
from strongroom_core.library.store.corpus import Corpus

_SLICE_SECONDS = 30
_RECRAWL_SECONDS = 24 * 3600


@dataclass
class Sites:
    """Crawls and indexes the intranet sites. The caller must hold the indexing lock."""

    _corpus: Corpus
    _sources: Sources
    _sync: SourceSync
    _config: Config
    _network: Network
    _events: Events
    # The ids of sites to crawl at the next refresh, however lately they were.
    asked: set[int] = field(default_factory=set)

    def refresh(self, sources: list[SourceRow], cancel: CancelToken, is_asked: bool) -> None:
        """Brings these sites up to date.

        Unless it `is_asked` for, a site gets one time slice, and one crawl a day.
        """
        for source in sources:
            while self._slice(source, cancel, is_asked) and is_asked:
                pass
        self.drop_stale_copies()

    def drop_stale_copies(self) -> None:
        """Deletes the copies of sites that were removed, or that a readable policy forbids."""
        has_policy = not self._config.load_error_affecting("library.allowed_sites")
        kept = (s for s in self._sources.all("site") if not (has_policy and self._is_forbidden(s)))
        keep_copies_of(self._corpus.db.path.parent, kept)

    def _is_forbidden(self, source: SourceRow) -> bool:
        return bool(refusal(source.path, self._config.current.library.allowed_sites))

    def _slice(self, source: SourceRow, cancel: CancelToken, is_asked: bool) -> bool:
        """Crawls for one time slice, and indexes what came. Returns whether pages are left."""
        copy, now = SiteCopy(self._corpus.db.path.parent, source), time.time()
        is_due = is_asked or source.id in self.asked or abs(now - copy.ended) > _RECRAWL_SECONDS
        self.asked.discard(source.id)
        if copy.began == copy.ended and is_due:
            copy.began = now
        left, note = 0, ""
        if copy.began != copy.ended and not self._is_forbidden(source):
            try:
                left = self._crawl(source, copy, cancel)
            except (SiteAwayError, NetworkError) as error:
                note = f"It cannot be read now. {error}"
        self._sync.run([source], cancel)
        if not self._is_forbidden(source):
            self._sources.update(source, note=note, waiting=left)
        return bool(left)

    def _crawl(self, source: SourceRow, copy: SiteCopy, cancel: CancelToken) -> int:
        began, left = 0.0, 0

        def may_continue(waiting: int) -> bool:
            nonlocal began, left
            began, left, total = began or time.monotonic(), waiting, len(copy.pages)
            self._events.publish(Progress("scanning", source.name, total - left, total))
            return time.monotonic() - began < _SLICE_SECONDS

        most = self._config.current.library.max_unpacked_mb * MEGABYTE
        try:
            return 0 if Crawl(self._network, source, copy, most).run(cancel, may_continue) else left
        finally:
            self._events.publish(Progress("scanning", source.name, 0, 0, finished=True))
