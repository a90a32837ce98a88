"""The copy of a site in the home: a file for each page, and what the crawl knows of them."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import unquote

from strongroom_core.base.storage.files import replacing
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.sources import SourceRow

_FOLDER = "sites"
_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


@dataclass
class CrawledPage:
    """What the crawl knows of one page.

    `listed` is when the sitemap said that it changed, and `checked` when it was last tried.
    """

    address: str
    etag: str = ""
    modified: str = ""
    listed: str = ""
    checked: float = 0
    problem: Problem | None = None


class SiteCopy:
    """One site's fetched pages, and the state of its crawl.

    `pages` are by path. A crawl is under way if it `began` after the last one `ended`.
    """

    def __init__(self, home: Path, source: SourceRow) -> None:
        self._home, self._source = home, source
        self._state = _folder(home, source) / "pages.json"
        self.pages: dict[str, CrawledPage] = {}
        self.began = self.ended = 0.0
        # Without its state, the site is fetched again.
        with suppress(OSError, ValueError, TypeError):
            self.began, self.ended, pages = json.loads(self._state.read_bytes())
            self.pages = {path: CrawledPage(**fields) for path, fields in pages.items()}
            for page in self.pages.values():
                page.problem = page.problem and Problem(*page.problem)

    def file(self, path: str) -> Path:
        return system_path(on_disk(self._home, self._source, path))

    def body(self, path: str) -> bytes | None:
        return self.file(path).read_bytes() if self.file(path).exists() else None

    def store(self, path: str, body: bytes) -> None:
        self.file(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self.file(path)) as draft:
            draft.write_bytes(body)

    def drop(self, path: str) -> None:
        shutil.rmtree(self.file(path).parent, ignore_errors=True)

    def save(self) -> None:
        pages = {path: asdict(page) for path, page in self.pages.items()}
        self._state.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self._state) as draft:
            draft.write_text(json.dumps([self.began, self.ended, pages]), encoding="utf-8")


def on_disk(home: Path, source: SourceRow, path: str) -> str:
    """Where the bytes of one of a source's files are."""
    if source.kind != "site":
        return path
    name = re.sub(r"[^\w .()-]", "_", unquote(file_name(path)))[-60:].strip(". ")
    is_usable = name and not _DEVICE.match(name)
    return str(_folder(home, source) / _short_hash(path) / (name if is_usable else "page"))


def keep_copies_of(home: Path, sources: Iterable[SourceRow]) -> None:
    """Deletes the copy of every other site."""
    kept = {_folder(home, source) for source in sources}
    for folder in set((home / _FOLDER).glob("*")) - kept:
        shutil.rmtree(system_path(str(folder)), ignore_errors=True)


def _folder(home: Path, source: SourceRow) -> Path:
    return home / _FOLDER / _short_hash(source.path)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
