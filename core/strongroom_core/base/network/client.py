"""The kinds of request that Strongroom makes. All share one set of TLS, proxy and key rules."""

import json
import time
from base64 import b64encode
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from strongroom_core.base.config.config import Config
from strongroom_core.base.network.errors import NetworkError
from strongroom_core.base.network.incoming import Incoming
from strongroom_core.base.network.pool import ClientPool
from strongroom_core.base.network.routes import host_of, lacks_consent, proxy_for
from strongroom_core.base.secrets.api_keys import Key, Keys
from strongroom_core.base.storage.files import replacing

if TYPE_CHECKING:
    from strongroom_core.base.network.transport import Exchange

MAX_REPLY_BYTES = 64 * 2**20
_FILE_SILENCE_SECONDS = 30
_PAGE_SECONDS = 300


class FetchedPage(NamedTuple):
    """A fetched page, with lower-case `headers`. One too large or slow is not whole, and empty."""

    status: int
    headers: dict[str, str]
    body: bytes
    is_whole: bool = True


class Network:
    """Reads the settings, certificates and keys anew for each request, and keeps connections."""

    def __init__(self, config: Config, keys: Keys) -> None:
        self._config = config
        self.keys = keys
        self._pool = ClientPool()

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def stream(
        self,
        url: str,
        body: object,
        key: Key | None,
        *,
        silence: float,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Iterator[Incoming]:
        """Posts `body` as JSON, or gets if it is None, and streams the reply to a coroutine.

        Leaving by an exception, as on Stop, hangs up at once.
        """
        incoming = Incoming()
        incoming.start(self._receive(url, body, key, silence, max_bytes, incoming))
        try:
            yield incoming
        except BaseException:
            incoming.hang_up()
            raise
        incoming.finish()

    async def ask_json(self, url: str, body: object, key: Key | None, *, silence: float) -> Any:
        return _parsed(await self._read_all(url, body, key, silence, MAX_REPLY_BYTES), url)

    async def fetch(self, url: str, max_bytes: int) -> bytes:
        """Gets a small file, without any key."""
        return await self._read_all(url, None, None, _FILE_SILENCE_SECONDS, max_bytes)

    def post_json(self, url: str, body: object, *, silence: float | None = None) -> Any:
        """Posts JSON with the key of the URL's origin, and returns the reply's JSON. Blocks."""
        silence = silence or self._config.current.model.silence_seconds
        return _parsed(b"".join(self._receive(url, body, self.keys.get(url), silence)), url)

    def download(
        self,
        url: str,
        file: Path,
        *,
        max_bytes: int,
        on_progress: Callable[[int, int], object] | None = None,
        follow_redirects: bool = False,
    ) -> None:
        """Downloads to `file`, wholly or not at all, and without any key. Blocks.

        `on_progress` gets the bytes so far and the total, which is 0 if unknown.
        """
        chunks = self._receive(
            url, None, None, _FILE_SILENCE_SECONDS, max_bytes, None, on_progress, follow_redirects
        )
        with replacing(file) as draft, draft.open("wb") as written, closing(chunks):
            written.writelines(chunks)

    def get_page(self, url: str, headers: Mapping[str, str], max_bytes: int) -> FetchedPage:
        """Gets a page without any key, whatever its status, and follows no redirect. Blocks."""
        exchange = self._exchange(url, None, _FILE_SILENCE_SECONDS, None)
        exchange.headers, exchange.takes_any_status = headers, True
        deadline, body = time.monotonic() + _PAGE_SECONDS, bytearray()
        with exchange.response(None, follow_redirects=False) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > max_bytes or time.monotonic() > deadline:
                    return FetchedPage(
                        response.status_code, dict(response.headers), b"", is_whole=False
                    )
            return FetchedPage(response.status_code, dict(response.headers), bytes(body))

    def ask_site(self, method: str, path: str, body: object, *, silence: float) -> Any:
        """Sends JSON, or lines of it as bytes, to `site.url` with the user's login. Blocks."""
        site = self._config.current.site
        url = f"{site.url.rstrip('/')}/{path}"
        if lacks_consent(url, self._config.current.model):
            raise NetworkError(
                f"Nothing was sent, because it would cross the network to {host_of(url)} "
                "unencrypted. Use an https address in site.url.",
                "setup",
            )
        key, headers = self.keys.get(url), {}
        if key and ":" in key.secret:
            key = Key(b64encode(key.secret.encode()).decode())
            headers["Authorization"] = f"Basic {key.secret}"
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/x-ndjson"
        exchange = self._exchange(url, key, silence, None)
        exchange.method, exchange.headers = method, headers
        if site.ca_file:
            exchange.settings = exchange.settings.model_copy(update={"ca_file": site.ca_file})
        try:
            with exchange.response(body, follow_redirects=False) as response:
                return _parsed(b"".join(_limited(response.iter_bytes(), url, MAX_REPLY_BYTES)), url)
        except NetworkError as error:
            if site.ca_file or not exchange.settings.ca_file:
                error.args = (str(error).replace("model.ca_file", "site.ca_file"),)
            raise

    def _exchange(
        self, url: str, key: Key | None, silence: float, incoming: Incoming | None
    ) -> "Exchange":
        from strongroom_core.base.network.transport import Exchange

        settings = self._config.current.model
        proxy = proxy_for(url, settings)
        login = self.keys.get(proxy) if "@" in proxy else None
        secret, password = key.secret if key else "", login.secret if login else ""
        return Exchange(self._pool, url, settings, secret, password, silence, incoming)

    async def _read_all(
        self, url: str, body: object, key: Key | None, silence: float, max_bytes: int
    ) -> bytes:
        data = bytearray()
        with self.stream(url, body, key, silence=silence, max_bytes=max_bytes) as incoming:
            while chunk := await incoming.read():
                data += chunk
        return bytes(data)

    def _receive(
        self,
        url: str,
        body: object,
        key: Key | None,
        silence: float,
        max_bytes: int = MAX_REPLY_BYTES,
        incoming: Incoming | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        follow_redirects: bool = False,
    ) -> Generator[bytes, None, None]:
        """Sends the request when it is first iterated, and yields the reply's body. Blocks."""
        exchange = self._exchange(url, key, silence, incoming)
        with exchange.response(body, follow_redirects) as response:
            size = 0
            for chunk in _limited(response.iter_bytes(), url, max_bytes):
                size += len(chunk)
                yield chunk
                if on_progress:
                    on_progress(size, int(response.headers.get("content-length", 0)))


def _limited(chunks: Iterator[bytes], url: str, max_bytes: int) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > max_bytes:
            raise NetworkError(
                f"The reply from {host_of(url)} is larger than the limit of {max_bytes:,} bytes.",
                "malformed",
            )
        yield chunk


def _parsed(data: bytes, url: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise NetworkError(
            f"The reply from {host_of(url)} is not JSON. Check the address.", "malformed"
        ) from None
