"""The two ways in: standard input and output, or HTTP on loopback with a token."""

import secrets
import socket
from asyncio import to_thread
from collections.abc import Callable
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from strongroom_core.config.config import Config
from strongroom_core.errors import StrongroomError

HOST = "127.0.0.1"


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def serve_http(
    server: Server[Any],
    port: int,
    config: Config,
    token: Callable[[], str | None],
    announce: Callable[[str], None],
) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise StrongroomError(f"Cannot listen on port {port}: {error}.") from error
    port = listener.getsockname()[1]
    # Origins are checked by the gate, so that a change to the setting needs no restart.
    own = TransportSecuritySettings(
        allowed_hosts=[f"{HOST}:{port}", f"localhost:{port}"], validate_origin=False
    )
    app = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=own
    )
    options = uvicorn.Config(
        _gate(app, config, token), log_config=None, ws="none", proxy_headers=False, lifespan="on"
    )
    announce(f"http://{HOST}:{port}/mcp")
    with listener:
        await uvicorn.Server(options).serve([listener])


def _gate(app: ASGIApp, config: Config, token: Callable[[], str | None]) -> ASGIApp:
    def refusal(headers: Headers) -> PlainTextResponse | None:
        allowed = {origin.lower().rstrip("/") for origin in config.current.mcp.allowed_origins}
        if any(origin.lower() not in allowed for origin in headers.getlist("origin")):
            return PlainTextResponse("This Origin is not in mcp.allowed_origins.", 403)
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        expected = token()
        matches = expected and secrets.compare_digest(offered.encode(), expected.encode())
        if matches and scheme.lower() == "bearer":
            return None
        advice = "Send the token from `strongroom mcp --token` as a bearer token."
        return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and await to_thread(refusal, Headers(scope=scope))
        await (refused or app)(scope, receive, send)

    return guarded
