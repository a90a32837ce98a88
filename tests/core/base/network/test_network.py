import asyncio
import select
import socket
import ssl
import sys
import threading
import time
from base64 import b64encode
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from strongroom_core.base.config.declared.model import ModelSettings
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.network import NetworkError, pool, routes, tls, transport
from strongroom_core.models.llm.messages import Message, Request
from support.model_server import ModelServer, error, events, raw, stall

KEY = "sk-site/0123456789"
NOW = datetime.now(UTC)
KINDS = ["chat", "embeddings", "settings", "download"]


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def tls_server(authority, name="127.0.0.1", ask_for_certificate=False, root=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # Wine matches an address only as if it were a name.
    as_name = ["*.0.0.1"] if name == "127.0.0.1" else []
    chain = authority.issue_cert(name, *as_name).private_key_and_cert_chain_pem.bytes()
    # Wine 8 accepts any chain that stops short of a root.
    chain += root.cert_pem.bytes() if root else b""
    with trustme.Blob(chain).tempfile() as file:
        context.load_cert_chain(file)
    # Where the authority is a root, this sends it too.
    authority.configure_trust(context)
    if ask_for_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
    return ModelServer(context)


@pytest.fixture
def set_file(runtime, tmp_path):
    def set_file(key, data):
        (tmp_path / key).write_bytes(data)
        runtime.config.set(key, f'"{tmp_path / key}"')

    return set_file


@pytest.fixture
def trusting(authority, set_file):
    set_file("model.ca_file", authority.cert_pem.bytes())


@pytest.fixture
def reach(runtime, tmp_path):
    """Makes one kind of request to a server, and returns whether the right thing came back."""

    def reach(server, kind="settings"):
        network, url = runtime.network, f"{server.origin}/file"
        server.routes.setdefault("/file", raw(b"contents"))
        if kind == "settings":
            return asyncio.run(network.fetch(url, 100)) == b"contents"
        if kind == "download":
            network.download(url, tmp_path / "file", max_bytes=100)
            return (tmp_path / "file").read_bytes() == b"contents"
        if kind == "embeddings":
            return len(network.post_json(f"{server.url}/embeddings", {"input": "a"})["data"]) == 1
        runtime.config.set("model.endpoint", server.url)
        server.script("Blue.")
        return asyncio.run(runtime.model.chat(Request([Message("user", "?")]))).text == "Blue."

    return reach


class _Relay(BaseRequestHandler):
    """A proxy to one port on loopback, whatever host is asked for."""

    def handle(self):
        head = self.request.recv(65536)
        method, target, _ = head.split(b" ", 2)
        self.server.targets.append(target.decode())
        self.server.heads.append(head.lower())
        if self.server.login and b64encode(self.server.login.encode()) not in head:
            asks = b"".join(b"Proxy-Authenticate: %b\r\n" % one for one in self.server.challenges)
            self.request.sendall(b"HTTP/1.1 407 Who\r\n%bContent-Length: 0\r\n\r\n" % asks)
            self.request.recv(65536)
            return
        with socket.create_connection(("127.0.0.1", self.server.upstream)) as far:
            if method == b"CONNECT":
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                far.sendall(head.replace(target, urlsplit(target).path, 1))
            other = {self.request: far, far: self.request}
            with suppress(OSError):
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)


@pytest.fixture
def proxy():
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.daemon_threads, proxy.targets, proxy.login = True, [], ""
        proxy.heads, proxy.challenges = [], [b"Negotiate", b'Basic realm="site"']
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize("kind", KINDS)
def test_an_unknown_authority_is_refused_until_its_file_is_named(authority, reach, set_file, kind):
    with tls_server(authority) as server:
        with pytest.raises(StrongroomError, match=r"not trusted.*model\.ca_file"):
            reach(server, kind)
        assert server.received == []
        set_file("model.ca_file", authority.cert_pem.bytes())
        assert reach(server, kind)


@pytest.mark.skipif(sys.platform != "linux", reason="Only OpenSSL's store can be moved for a test")
def test_the_system_store_is_trusted_beside_the_site_file(
    authority, reach, set_file, tmp_path, monkeypatch
):
    authority.cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    set_file("model.ca_file", trustme.CA().cert_pem.bytes())
    with tls_server(authority) as server:
        assert reach(server)


def test_a_certificate_for_another_name_is_refused(authority, reach, trusting):
    with tls_server(authority, "other.example") as server:
        with pytest.raises(NetworkError, match="not trusted"):
            reach(server)
        assert server.received == []


@pytest.mark.parametrize("kind", KINDS)
def test_an_issuing_authority_is_enough_without_its_root(authority, reach, set_file, kind):
    issuer = authority.create_child_ca()
    set_file("model.ca_file", issuer.cert_pem.bytes())
    with tls_server(issuer) as server:
        assert reach(server, kind)
    for signer, name in [(authority.create_child_ca(), "127.0.0.1"), (issuer, "other.example")]:
        other = tls_server(signer, name, root=authority)
        with other, pytest.raises(StrongroomError, match=r"not trusted.*ca_file must hold"):
            reach(other, kind)
        assert other.received == []


def test_a_servers_own_certificate_is_enough_where_the_system_ignores_it(
    reach, set_file, tmp_path, monkeypatch
):
    # Windows is given only the file's authorities, and this certificate is none.
    monkeypatch.setattr(tls, "site_context", lambda settings: tls.system_context())
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=llm")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, NOW - day, NOW + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .add_extension(x509.BasicConstraints(False, None), True)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(secret + certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    set_file("model.ca_file", certificate)
    with ModelServer(context) as server:
        assert reach(server)


@pytest.mark.parametrize("form", ["der", "utf-8-sig", "utf-16"])
def test_a_ca_file_as_windows_saves_it(authority, reach, set_file, form):
    pem = authority.cert_pem.bytes().decode()
    text = pem.replace("\n", "\r\n")
    set_file("model.ca_file", ssl.PEM_cert_to_DER_cert(pem) if form == "der" else text.encode(form))
    with tls_server(authority) as server:
        assert reach(server)


@pytest.mark.parametrize("kind", KINDS)
def test_a_client_certificate(authority, reach, set_file, trusting, kind):
    identity = authority.issue_cert("analyst@site.example")
    with tls_server(authority, ask_for_certificate=True) as server:
        with pytest.raises(StrongroomError, match=r"model\.client_cert"):
            reach(server, kind)
        set_file("model.client_cert", identity.private_key_and_cert_chain_pem.bytes())
        assert reach(server, kind)


def test_a_client_certificate_that_is_asked_for_after_the_handshake(
    runtime, authority, set_file, trusting
):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "*.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode, context.post_handshake_auth = ssl.CERT_REQUIRED, True

    class Guarded(BaseRequestHandler):
        def handle(self):
            with context.wrap_socket(self.request, server_side=True) as client:
                client.recv(65536)
                status = b"403 Forbidden"
                with suppress(ssl.SSLError):
                    client.verify_client_post_handshake()
                    client.do_handshake()
                    client.settimeout(0.05)
                    while status != b"200 OK":
                        # Reading takes in the certificate. Until then there is none to look at.
                        with suppress(TimeoutError):
                            client.recv(1)
                        with suppress(ValueError):
                            status = b"200 OK" if client.getpeercert() else status
                client.sendall(b"HTTP/1.1 %b\r\nContent-Length: 2\r\n\r\nok" % status)

    identity = authority.issue_cert("analyst@site.example")
    set_file("model.client_cert", identity.private_key_and_cert_chain_pem.bytes())
    with ThreadingTCPServer(("127.0.0.1", 0), Guarded) as guarded:
        guarded.daemon_threads = True
        threading.Thread(target=guarded.handle_request, daemon=True).start()
        url = f"https://127.0.0.1:{guarded.server_address[1]}/"
        assert asyncio.run(runtime.network.fetch(url, 100)) == b"ok"


def test_a_403_over_tls_may_be_for_want_of_a_certificate(authority, reach, trusting):
    with tls_server(authority) as server:
        server.script(raw(b"<html>", 403))
        with pytest.raises(StrongroomError, match=r"model\.client_cert.*smart card"):
            reach(server, "chat")


def test_a_client_key_in_its_own_file(authority, reach, set_file, trusting):
    identity = authority.issue_cert("analyst@site.example")
    key = identity.private_key_pem.bytes()
    locked = serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"password"),
    )
    set_file("model.client_cert", identity.cert_chain_pems[0].bytes())
    with tls_server(authority, ask_for_certificate=True) as server:
        with pytest.raises(NetworkError, match=r"name it in model\.client_key"):
            reach(server)
        set_file("model.client_key", locked)
        with pytest.raises(NetworkError, match="needs a password"):
            reach(server)
        set_file("model.client_key", key)
        assert reach(server)


@pytest.mark.parametrize("key", ["model.ca_file", "model.client_cert"])
def test_a_missing_or_wrong_file_is_named(runtime, authority, reach, set_file, tmp_path, key):
    with tls_server(authority) as server:
        runtime.config.set(key, str(tmp_path / "missing.pem"))
        with pytest.raises(NetworkError, match=rf"Cannot read .*missing\.pem \({key}\)"):
            reach(server)
        set_file(key, b"not a certificate")
        with pytest.raises(NetworkError, match=f"(?=.*PEM).*{key}"):
            reach(server)


@pytest.mark.parametrize("kind", KINDS)
def test_every_request_goes_through_the_proxy(runtime, authority, reach, trusting, proxy, kind):
    runtime.config.set("model.proxy", proxy.address)
    for server in (ModelServer(), tls_server(authority)):
        with server:
            proxy.upstream, proxy.targets = server.port, []
            assert reach(server, kind)
            assert len(proxy.targets) == len(server.received)


@pytest.mark.parametrize("kind", KINDS)
def test_a_proxys_password_comes_from_the_keyring_alone(
    runtime, authority, reach, trusting, proxy, kind
):
    password = "'grün @:/ 9"
    proxy.login = f"SITE\\me:{password}"
    with pytest.raises(StrongroomError, match="key set --proxy"):
        runtime.config.set("model.proxy", f"http://me:hunter2@{proxy.address}")
    runtime.config.set("model.proxy", f"SITE\\me@{proxy.address}")
    for server in (ModelServer(), tls_server(authority)):
        with server:
            proxy.upstream = server.port
            runtime.keys.clear(f"http://{proxy.address}")
            with pytest.raises(StrongroomError, match="wants a login"):
                reach(server, kind)
            runtime.keys.set(f"http://{proxy.address}", f"{password}\r\n")
            assert reach(server, kind)


@pytest.mark.parametrize(
    ("challenges", "said"),
    [
        ([b"Negotiate", b"NTLM"], r"a Windows login \(Negotiate, NTLM\)"),
        ([b'Digest realm="a, Basic b", qop=auth'], r"a login \(Digest\)"),
        ([], "does not say which"),
    ],
)
def test_a_proxy_that_does_not_ask_for_basic_gets_no_password(
    runtime, authority, reach, trusting, proxy, challenges, said
):
    proxy.login, proxy.challenges = "no password will do", challenges
    runtime.config.set("model.proxy", f"me@{proxy.address}")
    runtime.keys.set(f"http://{proxy.address}", "domain password")
    for server in (ModelServer(), tls_server(authority)):
        with server, pytest.raises(NetworkError, match=f"{said}.*model.no_proxy"):
            reach(server)
    assert [b"proxy-authorization" in head for head in proxy.heads] == [False, False]


def test_a_proxy_that_asks_for_nothing_gets_no_password(runtime, authority, reach, trusting, proxy):
    runtime.config.set("model.proxy", f"me@{proxy.address}")
    runtime.keys.set(f"http://{proxy.address}", "domain password")
    with tls_server(authority) as server:
        proxy.upstream = server.port
        assert reach(server)
        server.routes["/file"] = raw(b"", 407, {"Proxy-Authenticate": "Basic"})
        with pytest.raises(NetworkError, match="407"):
            reach(server)
    assert [b"proxy-authorization" in head for head in proxy.heads] == [False, False]


@pytest.mark.parametrize("kind", KINDS)
def test_a_server_that_wants_a_windows_login_is_named_as_one(server, reach, kind):
    refusal = raw(b"<html>", 401, {"WWW-Authenticate": "Negotiate, NTLM"})
    server.routes = dict.fromkeys(["/file", "/v1/embeddings"], refusal)
    server.script(refusal)
    with pytest.raises(StrongroomError, match=r"Windows login \(Negotiate, NTLM\)") as caught:
        reach(server, kind)
    assert "key set" not in str(caught.value)


def test_a_server_that_also_takes_a_key_gets_advice_on_keys(server, reach):
    server.script(raw(b"", 401, {"WWW-Authenticate": 'Negotiate, Bearer realm="llm"'}))
    with pytest.raises(StrongroomError, match="No key is stored"):
        reach(server, "chat")


def test_no_other_proxy_is_used(runtime, server, reach, proxy, monkeypatch):
    proxy.upstream = server.port
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://{proxy.address}")
    monkeypatch.setenv("no_proxy", "")
    assert reach(server)
    runtime.config.set("model.proxy", proxy.address)
    runtime.config.set("model.no_proxy", ["127.0.0.1"])
    assert reach(server) and proxy.targets == []


def test_a_proxy_that_is_down_is_named(runtime, server, reach):
    with ModelServer() as gone:
        runtime.config.set("model.proxy", f"http://me@127.0.0.1:{gone.port}")
    with pytest.raises(NetworkError, match=r"the proxy 127\.0\.0\.1:\d+ \(model\.proxy\)"):
        reach(server)


@pytest.mark.parametrize("kind", KINDS)
def test_redirects_are_not_followed(server, reach, kind):
    with ModelServer() as other:
        moved = raw(b"", 307, {"Location": f"{other.origin}/file"})
        server.routes = dict.fromkeys(["/file", "/v1/embeddings"], moved)
        server.script(moved)
        with pytest.raises(StrongroomError, match="redirects are not followed"):
            reach(server, kind)
        assert other.received == []


def test_a_download_may_follow_redirects_and_carries_no_key(runtime, server, tmp_path):
    runtime.keys.set(server.url, KEY)
    server.routes = {"/old": raw(b"", 302, {"Location": "/new"}), "/new": raw(b"contents")}
    progress = []
    runtime.network.download(
        f"{server.origin}/old",
        tmp_path / "file",
        max_bytes=8,
        follow_redirects=True,
        on_progress=lambda done, total: progress.append(done),
    )
    assert (tmp_path / "file").read_bytes() == b"contents" and progress[-1] == 8
    assert not any("Authorization" in request.headers for request in server.received)


@pytest.mark.parametrize("kind", ["settings", "download"])
@pytest.mark.parametrize("reply", [raw(b"x" * 101), raw(b"half", drop=True)])
def test_a_file_that_is_too_large_or_cut_off_is_not_kept(server, reach, tmp_path, kind, reply):
    server.routes["/file"] = reply
    with pytest.raises(NetworkError, match=r"limit of 100 bytes|closed too early"):
        reach(server, kind)
    assert list(tmp_path.glob("*file*")) == []


@pytest.mark.parametrize("kind", ["chat", "embeddings"])
def test_a_key_goes_to_its_own_origin_only(runtime, server, reach, kind):
    runtime.keys.set(server.url, KEY)
    with ModelServer() as other:
        assert reach(server, kind) and reach(other, kind)
    assert server.received[-1].headers["Authorization"] == f"Bearer {KEY}"
    assert not any(KEY in str(request.headers) for request in other.received)


def test_the_key_header_can_be_named(runtime, server, reach):
    runtime.keys.set(server.url, KEY)
    runtime.config.set("model.key_header", "X-Api-Key")
    assert reach(server, "chat")
    assert server.received[-1].headers["X-Api-Key"] == KEY


def test_a_key_needs_consent_to_cross_the_network_unencrypted(runtime, server, proxy):
    url = "http://llm.site.example:8080/v1/embeddings"
    proxy.upstream = server.port
    runtime.config.set("model.proxy", proxy.address)
    assert runtime.network.post_json(url, {"input": "without a key"})
    runtime.keys.set(url, KEY)
    runtime.config.set("model.plain_http_origins", ["http://llm.site.example"])
    with pytest.raises(NetworkError, match=r"model\.plain_http_origins"):
        runtime.network.post_json(url, {"input": "a"})
    assert len(proxy.targets) == 1
    runtime.config.set("model.plain_http_origins", ["http://LLM.site.example:8080/"])
    runtime.network.post_json(url, {"input": "a"})
    assert server.received[-1].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("url", "proxy", "exposed"),
    [
        ("http://localhost:1", "", False),
        ("http://[::1]:1", "", False),
        ("https://llm.site.example", "", False),
        ("http://localhost.site.example", "", True),
        ("http://127.0.0.1.site.example", "", True),
        ("http://localhost:1", "proxy.site.example:3128", True),
    ],
)
def test_what_counts_as_exposed(url, proxy, exposed):
    assert routes.is_exposed(url, ModelSettings(proxy=proxy)) is exposed


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Incorrect key: {KEY}"),
        raw(b'{"error": "Bad key %b"}' % KEY.replace("/", r"\/").encode(), 400),
        raw(f"Bearer {KEY} is wrong".encode(), 400),
        raw(b"", 302, {"Location": f"/login/{KEY}"}),
        events({"error": {"message": f"Upstream refused {KEY}"}}),
    ],
)
def test_an_echoed_key_never_reaches_a_message(runtime, server, reach, reply):
    runtime.keys.set(server.url, KEY)
    server.script(reply)
    with pytest.raises(StrongroomError, match=r"\[key\]") as caught:
        reach(server, "chat")
    assert "0123456789" not in str(caught.value)


def test_https_to_a_plain_port_says_so(runtime):
    class Plain(BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with ThreadingTCPServer(("127.0.0.1", 0), Plain) as plain:
        threading.Thread(target=plain.handle_request, daemon=True).start()
        with pytest.raises(NetworkError, match="does not speak TLS"):
            runtime.network.post_json(f"https://127.0.0.1:{plain.server_address[1]}/", {})


def test_localhost_keeps_its_name_and_is_tried_over_ipv4_first(
    runtime, authority, trusting, monkeypatch
):
    tried, connect = [], socket.create_connection

    def noted(address, *arguments, **options):
        tried.append(address[0])
        return connect(address, *arguments, **options)

    monkeypatch.setattr(socket, "create_connection", noted)
    with tls_server(authority, "localhost") as server:
        url = f"https://localhost:{server.port}/v1/embeddings"
        assert runtime.network.post_json(url, {"input": "a"})
        assert server.received[0].headers["Host"] == f"localhost:{server.port}"
    with pytest.raises(NetworkError, match=r"localhost.*refused"):
        runtime.network.post_json(url, {"input": "a"})
    assert tried == ["127.0.0.1", "127.0.0.1", "::1"]


def test_where_a_refusal_is_slow_a_wait_on_this_computer_counts_as_one(runtime, monkeypatch):
    monkeypatch.setattr(transport, "LOOPBACK_SECONDS", 0.1)
    # With its queue full, a listener leaves the next caller waiting.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
        pytest.raises(NetworkError, match="connection was refused"),
    ):
        runtime.network.post_json(f"http://127.0.0.1:{full.getsockname()[1]}/", {}, silence=1)


@pytest.fixture(params=["http", "https"])
def keeping(request, runtime, authority, trusting):
    """A server that keeps its connections open."""
    with tls_server(authority) if request.param == "https" else ModelServer() as server:
        server.keep_alive = True
        yield server
        runtime.network.close()


def wait_for_requests():
    for thread in threading.enumerate():
        if thread.name == "request":
            thread.join(10)


def becomes_closed(connection):
    deadline = time.monotonic() + 10
    while connection.fileno() >= 0 and time.monotonic() < deadline:
        time.sleep(0.01)
    return connection.fileno() < 0


def test_requests_of_every_kind_share_one_connection(keeping, reach, monkeypatch):
    # However slow the machine, the end of a stream is waited for.
    monkeypatch.setattr(threading, "Timer", lambda *_: threading.Thread())
    assert reach(keeping, "chat")
    wait_for_requests()
    # The first chat also probes the server, with several requests at once.
    opened = len(keeping.connections)
    for kind in KINDS * 3:
        assert reach(keeping, kind)
        wait_for_requests()
    assert len(keeping.connections) == opened < len(keeping.received) - 11


def test_the_tls_context_is_built_once_though_the_server_closes_connections(
    authority, reach, trusting, monkeypatch
):
    built, build = [], tls.site_context
    monkeypatch.setattr(tls, "site_context", lambda settings: built.append(1) or build(settings))
    with tls_server(authority) as server:
        assert reach(server) and reach(server) and reach(server)
    assert (len(built), len(server.connections)) == (1, 3)


def test_a_new_key_or_proxy_applies_to_the_next_request(runtime, keeping, reach, proxy):
    for key in (KEY, KEY, "sk-another/0123456789"):
        runtime.keys.set(keeping.url, key)
        assert reach(keeping, "embeddings")
        assert keeping.received[-1].headers["Authorization"] == f"Bearer {key}"
    assert len(keeping.connections) == 2
    proxy.upstream = keeping.port
    runtime.config.set("model.proxy", proxy.address)
    assert reach(keeping, "embeddings") and len(proxy.targets) == 1


def test_a_certificate_file_that_changes_applies_to_the_next_request(
    runtime, authority, reach, trusting, tmp_path
):
    with tls_server(authority) as server, closing(runtime.network):
        server.keep_alive = True
        assert reach(server)
        trustme.CA().cert_pem.write_to_path(tmp_path / "model.ca_file")
        with pytest.raises(NetworkError, match="not trusted"):
            reach(server)
        (tmp_path / "model.ca_file").unlink()
        with pytest.raises(NetworkError, match="Cannot read"):
            reach(server)
    assert len(server.received) == 1


def test_a_connection_that_the_server_closed_meanwhile_fails_no_request(keeping, reach):
    assert reach(keeping)
    socket.socket.shutdown(keeping.connections[0], socket.SHUT_RDWR)
    assert reach(keeping) and len(keeping.connections) == 2


def test_a_connection_that_closes_as_it_is_reused_is_replaced_once(keeping, reach):
    def close_the_first(count):
        def reply(_):
            if len(keeping.connections) <= count:
                socket.socket.shutdown(keeping.connections[-1], socket.SHUT_RDWR)
            return raw(b"contents")

        return reply

    assert reach(keeping)
    keeping.routes["/file"] = close_the_first(1)
    assert reach(keeping) and len(keeping.connections) == 2
    keeping.routes["/file"] = close_the_first(100)
    with pytest.raises(NetworkError, match="closed too early"):
        reach(keeping)
    assert len(keeping.connections) == 3


def test_stop_hangs_up_a_kept_connection_before_any_reply_and_no_other(runtime, keeping, reach):
    arrived, released = threading.Semaphore(0), threading.Event()

    def slow(_):
        arrived.release()
        released.wait(30)
        return raw(b"late")

    async def begin():
        task = asyncio.create_task(runtime.network.fetch(f"{keeping.origin}/slow", 100))
        assert await asyncio.to_thread(arrived.acquire, timeout=10)
        return task

    async def scenario():
        stopped, other = await begin(), await begin()
        stopped.cancel()
        readable, _, _ = await asyncio.to_thread(select.select, keeping.connections, [], [], 10)
        assert readable == keeping.connections[:1]
        released.set()
        assert await other == b"late"

    assert reach(keeping)
    keeping.routes["/slow"] = slow
    asyncio.run(scenario())
    wait_for_requests()
    assert (len(keeping.received), len(keeping.connections)) == (3, 2)


def test_a_stream_that_is_left_unfinished_is_hung_up(runtime, keeping):
    async def read_a_little():
        with runtime.network.stream(f"{keeping.origin}/file", None, None, silence=60) as incoming:
            assert await incoming.read()

    keeping.routes["/file"] = stall("Blue")
    asyncio.run(read_a_little())
    assert select.select(keeping.connections, [], [], 10)[0]


def test_no_cookie_is_kept(keeping, reach):
    keeping.routes["/file"] = raw(b"contents", headers={"Set-Cookie": "visitor=1"})
    assert reach(keeping) and reach(keeping)
    assert "Cookie" not in keeping.received[-1].headers


def test_only_a_few_connections_stay_open_and_closing_ends_them(runtime, keeping, reach):
    for number in range(pool.MAX_IDLE + 1):
        runtime.keys.set(keeping.url, f"{KEY}{number}")
        assert reach(keeping, "embeddings")
    oldest, *others = keeping.connections
    assert becomes_closed(oldest) and all(other.fileno() >= 0 for other in others)
    runtime.network.close()
    assert reach(keeping)
    assert all(map(becomes_closed, keeping.connections))


def test_connections_are_closed_with_the_runtime(runtime, keeping, reach):
    assert reach(keeping)
    runtime.close()
    assert becomes_closed(keeping.connections[0])
