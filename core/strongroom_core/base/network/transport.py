"""Sends a request over httpx, and puts each way that it can fail into words.

Everything here blocks, the import included, so it runs on worker threads only.
"""

import json
import logging
import ssl
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from strongroom_core import __version__
from strongroom_core.base.config.declared.model import ModelSettings, is_loopback
from strongroom_core.base.network import logins, routes, tls
from strongroom_core.base.network.errors import NetworkError
from strongroom_core.base.network.incoming import Incoming
from strongroom_core.base.network.pool import ClientPool, Destination, KeptClient
from strongroom_core.base.secrets.api_keys import origin

_log = logging.getLogger(__name__)
CONNECT_SECONDS = 8
# Windows goes on knocking for two seconds after it is refused. A server on this computer is
# connected to at once if it listens at all, so any wait means that it does not.
LOOPBACK_SECONDS = 0.4 if sys.platform == "win32" else None
# A firewall forgets an idle connection without a word, and a request on it would only time out.
_KEEP_ALIVE_SECONDS = 30
_HEADERS = {"Accept": "*/*", "Accept-Encoding": "identity", "Connection": "keep-alive"}
_MAX_ERROR_BYTES = 64 * 1024
# OpenSSL's codes for a chain that leads to nothing trusted.
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)


@dataclass
class Exchange:
    """One request and its reply. It tries again where a failure shows a better way to connect."""

    pool: ClientPool
    url: str
    settings: ModelSettings
    secret: str = field(repr=False)
    proxy_password: str = field(repr=False)
    silence: float
    incoming: Incoming | None
    headers: Mapping[str, str] = field(default_factory=dict)
    takes_any_status: bool = False
    method: str = ""
    proxy_schemes: dict[str, str] = field(default_factory=dict)
    logs_in: bool = False
    untrusted: ssl.SSLCertVerificationError | None = None
    has_connected: bool = False

    @contextmanager
    def response(self, body: object, follow_redirects: bool) -> Iterator[httpx.Response]:
        """Yields a successful reply with its body unread. A `body` of None makes it a GET.

        A `body` of bytes is sent as it is, and any other as JSON.
        The connection stays open for the next request only if the body is read to its end.
        """
        response = None
        try:
            request, began = self._request(body), time.monotonic()
            _log.debug("%s %s%s", request.method, request.url.host, request.url.path)
            client, response = self._send(request, follow_redirects)
            _log.debug("Status %d after %.2f s", response.status_code, time.monotonic() - began)
            try:
                if not (response.is_success or self.takes_any_status):
                    raise _status_error(response, self.url, self.secret)
                yield response
            finally:
                response.close()
                if self.incoming:
                    self.incoming.detach()
                self.pool.put(client)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            # The cause is left off because it can quote a header, and logs print causes.
            raise _transport_error(error, self, response is not None) from None

    def _request(self, body: object) -> httpx.Request:
        headers = {"User-Agent": f"Strongroom/{__version__}", **_HEADERS}
        if self.secret:
            headers |= routes.key_headers(self.url, self.secret, self.settings)
        headers |= self.headers
        extensions = {
            "timeout": httpx.Timeout(self.silence, connect=CONNECT_SECONDS).as_dict(),
            "trace": self._trace,
        }
        if body is None:
            return httpx.Request(
                self.method or "GET", self.url, headers=headers, extensions=extensions
            )
        headers.setdefault("Content-Type", "application/json")
        data = (
            body
            if isinstance(body, bytes)
            else json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
        )
        return httpx.Request(
            self.method or "POST", self.url, content=data, headers=headers, extensions=extensions
        )

    def _send(
        self, request: httpx.Request, follow_redirects: bool
    ) -> tuple[KeptClient, httpx.Response]:
        """Returns the reply with its body unread, and the client to put back after reading it."""
        url, proxy = self.url, routes.proxy_for(self.url, self.settings)
        uses_tls = routes.is_encrypted(url) or routes.is_encrypted(proxy)
        destination = Destination(
            f"{request.url.scheme}://{routes.host_of(url)}",
            proxy,
            tls.certificate_digests(self.settings) if uses_tls else (),
            (self.secret, self.proxy_password),
        )
        kept = self.pool.take(destination)
        while True:
            client = kept or KeptClient(destination, self._new_client(proxy))
            with ExitStack() as on_failure:
                on_failure.callback(client.http.close)
                try:
                    response = self._try(client, request, follow_redirects)
                    on_failure.pop_all()
                    return client, response
                except httpx.HTTPError as error:
                    is_stopped = self.incoming and self.incoming.is_closed
                    if is_stopped or not ((kept and self._is_stale(error)) or self._adapt(error)):
                        raise
            kept = None

    def _try(self, client: KeptClient, request: httpx.Request, follow: bool) -> httpx.Response:
        if self.incoming and client.last_socket and client.last_socket.fileno() >= 0:
            self.incoming.attach(client.last_socket)
        response = client.http.send(request, stream=True, follow_redirects=follow)
        client.last_socket = response.extensions["network_stream"].get_extra_info("socket")
        # Inside a tunnel it is the server that speaks, and not the proxy.
        if response.status_code == 407 and response.url.scheme == "http":
            raise httpx.ProxyError("407 Proxy Authentication Required")
        return response

    def _trace(self, step: str, details: dict[str, Any]) -> None:
        self.has_connected |= step == "connection.connect_tcp.started"
        if self.incoming and step == "connection.connect_tcp.complete":
            self.incoming.attach(details["return_value"].get_extra_info("socket"))
        # httpx gives no other view of a proxy's reply to CONNECT.
        if step == "http11.receive_response_headers.complete":
            headers = httpx.Headers(details["return_value"][-1])
            self.proxy_schemes = logins.schemes_in(headers.get_list("proxy-authenticate"))

    def _is_stale(self, error: httpx.HTTPError) -> bool:
        """Whether a kept client failed where a new one might not.

        The server may have closed the connection, as llama.cpp does after a stream whatever it
        advertises, or changed to a certificate that is trusted in the other way.
        """
        if self.has_connected:
            return isinstance(_system_error(error), ssl.SSLCertVerificationError)
        return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)

    def _adapt(self, error: httpx.HTTPError) -> bool:
        """Changes the way to connect, if `error` points to another. Returns whether it did."""
        if _wants_login(error):
            has_user = "@" in routes.proxy_for(self.url, self.settings)
            # Basic gives the password away, so only a proxy that asks for Basic gets it.
            if has_user and "basic" in self.proxy_schemes and not self.logs_in:
                self.logs_in = True
                return True
        cause = _system_error(error)
        if isinstance(cause, ssl.SSLCertVerificationError) and self.settings.ca_file:
            is_first, self.untrusted = not self.untrusted, self.untrusted or cause
            return is_first
        return False

    def _new_client(self, proxy_url: str) -> httpx.Client:
        settings = self.settings
        context_for = tls.file_context if self.untrusted else tls.site_context
        proxy = None
        if proxy_url:
            context = context_for(settings) if routes.is_encrypted(proxy_url) else None
            login = (httpx.URL(proxy_url).username, self.proxy_password) if self.logs_in else None
            proxy = httpx.Proxy(origin(proxy_url), ssl_context=context, auth=login)
        trust = context_for(settings) if routes.is_encrypted(self.url) else tls.system_context()
        limits = httpx.Limits(max_connections=1, keepalive_expiry=_KEEP_ALIVE_SECONDS)
        kind = httpx.HTTPTransport if proxy else _DirectTransport
        return httpx.Client(transport=kind(trust, proxy=proxy, limits=limits), trust_env=False)


def _wants_login(error: Exception) -> bool:
    return isinstance(error, httpx.ProxyError) and str(error).startswith("407")


class _DirectTransport(httpx.HTTPTransport):
    """Tries localhost over IPv4 first: most model servers do not listen on IPv6."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.host != "localhost":
            return self._send(request)
        request.extensions["sni_hostname"] = "localhost"
        try:
            return self._send_to("127.0.0.1", request)
        except httpx.ConnectError:
            with suppress(httpx.ConnectError):
                return self._send_to("::1", request)
            raise

    def _send_to(self, address: str, request: httpx.Request) -> httpx.Response:
        named, request.url = request.url, request.url.copy_with(host=address)
        try:
            return self._send(request)
        finally:
            request.url = named

    def _send(self, request: httpx.Request) -> httpx.Response:
        # The time to connect is also the time for TLS, which can really take longer.
        is_instant = request.url.scheme == "http" and is_loopback(str(request.url))
        if not (LOOPBACK_SECONDS and is_instant):
            return super().handle_request(request)
        request.extensions["timeout"] |= {"connect": LOOPBACK_SECONDS}
        try:
            return super().handle_request(request)
        except httpx.ConnectTimeout:
            raise httpx.ConnectError("refused") from ConnectionRefusedError()


def _status_error(response: httpx.Response, url: str, secret: str) -> NetworkError:
    host, status = routes.host_of(url), response.status_code
    if 300 <= status < 400:
        target = routes.without_key(response.headers.get("location", ""), secret)
        return NetworkError(
            f"{host} redirects to {target.partition('?')[0][:200] or 'another address'}, and "
            "redirects are not followed. If that address is right, enter it instead.",
            "setup",
            status,
        )
    schemes = logins.schemes_in(response.headers.get_list("www-authenticate"))
    if status == 401 and logins.is_windows_only(schemes):
        return NetworkError(f"{host} {logins.server_advice(schemes)}", "setup", status)
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > _MAX_ERROR_BYTES:
            break
    return NetworkError(
        f"{host} replied {status} {httpx.codes.get_reason_phrase(status)}".strip() + ".",
        "status",
        status,
        dict(response.headers),
        routes.without_key(data.decode("utf-8", "replace"), secret),
    )


def _transport_error(error: Exception, exchange: Exchange, replied: bool) -> NetworkError:
    url, settings = exchange.url, exchange.settings
    host = routes.host_of(url)
    proxy = routes.proxy_for(url, settings)
    hop = f"the proxy {routes.host_of(proxy)} (model.proxy)" if proxy else host
    cause = _system_error(error)
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        if exchange.untrusted and getattr(cause, "verify_code", 0) in _UNKNOWN_ISSUER:
            # The file has nothing to say about this certificate, but the system may have.
            cause = exchange.untrusted
        return NetworkError(_tls_advice(cause, host, settings), "setup")
    match error:
        case httpx.ProxyError() if _wants_login(error):
            advice = logins.proxy_advice(exchange.proxy_schemes)
            return NetworkError(f"Cannot reach {host}: {hop} {advice}", "setup")
        case httpx.ProxyError():
            return NetworkError(f"Cannot reach {host}: {hop} replied {error}.", "unreachable")
        case httpx.ConnectError() if isinstance(cause, ConnectionRefusedError):
            return NetworkError(
                f"Cannot reach {hop}: the connection was refused. Check that the server is "
                "running, and that the port is right.",
                "refused",
            )
        case httpx.ConnectError() | httpx.ConnectTimeout():
            why = cause.strerror.rstrip(".") if cause and cause.strerror else "it does not respond"
            return NetworkError(
                f"Cannot reach {hop}: {why}. Check the address and the network.", "unreachable"
            )
        case httpx.TimeoutException():
            return NetworkError(f"{host} sent nothing for {exchange.silence:g} seconds.", "silent")
        case httpx.NetworkError() | httpx.RemoteProtocolError():
            # Under TLS 1.3, a hang-up can be all that is seen of a missing client certificate.
            hint = (
                f" {logins.CLIENT_CERT_ADVICE}" if routes.is_encrypted(url) and not replied else ""
            )
            return NetworkError(f"The connection to {host} closed too early.{hint}", "dropped")
        case httpx.DecodingError() | httpx.TooManyRedirects():
            return NetworkError(f"The reply from {host} cannot be read: {error}", "malformed")
    return NetworkError(f"{url.partition('?')[0]} is not a usable address.", "setup")


def _system_error(error: BaseException | None) -> OSError | None:
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return error


def _tls_advice(error: ssl.SSLError, host: str, settings: ModelSettings) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        why = str(getattr(error, "verify_message", error)).rstrip(".")
        advice = "If your site has its own certificate authority, name its file in model.ca_file."
        if settings.ca_file:
            advice = (
                "It must be in date and name that host, and model.ca_file must hold it or an "
                "authority that issued it."
            )
        return f"The certificate of {host} is not trusted: {why}. {advice}"
    reason = str(getattr(error, "reason", None) or error)
    if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return f"{host} does not speak TLS on that port. Check the port, or use http://."
    why = reason.lower().replace("_", " ")
    return f"{host} refused the encrypted connection ({why}). {logins.CLIENT_CERT_ADVICE}"
