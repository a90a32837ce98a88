"""A scripted OpenAI-compatible server on loopback, which speaks real HTTP and real SSE.

    with ModelServer() as server:
        server.script(call("search_documents", query="pump"), "It is blue [1].")

A reply is a str, or what `call`, `calls`, `answer`, `error`, `events`, `raw` or `stall` returns.
`reasoner` imitates a model whose reasoning counts against the reply limit.
"""

import json
import random
import re
import threading
import zlib
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace

DONE = b"data: [DONE]\n\n"
_call_numbers = count(1)


def event(value):
    return b"data: " + json.dumps(value, ensure_ascii=False).encode() + b"\n\n"


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def _words(text, field="content"):
    return [event(chunk(**{field: word})) for word in re.findall(r"\s*\S+|\s+", text)]


def filler(words):
    """So many words that never repeat in a pattern, which the client would stop as a loop."""
    return " ".join(random.Random(words).choices(["word", "line", "note", "page"], k=words))


def _ending(finish, usage):
    ending = [event(chunk(finish))]
    if usage:
        read, written, cached = (*usage, 0)[:3]
        counts = {"prompt_tokens": read, "completion_tokens": written}
        counts["prompt_tokens_details"] = {"cached_tokens": cached}
        ending.append(event({"choices": [], "usage": counts}))
    return [*ending, DONE]


class raw:
    """Exactly these bytes as the body. `body` may be an iterable of pieces, sent as they come.

    With `drop`, the connection closes where the body's end should be, as when a server dies.
    """

    def __init__(self, body, status=200, headers=None, *, drop=False):
        self.pieces = [body] if isinstance(body, bytes) else body
        self.status = status
        self.headers = {"Content-Type": "text/event-stream", **(headers or {})}
        self.drop = drop


def events(*values, drop=False):
    """A stream of just these JSON values."""
    return raw([event(value) for value in values], drop=drop)


def answer(text, *, reasoning="", finish="stop", usage=(100, 20)):
    """`usage` is (input, output), (input, output, cached) or None."""
    return raw(_words(reasoning, "reasoning_content") + _words(text) + _ending(finish, usage))


def call(tool, /, **arguments):
    return calls((tool, arguments))


def calls(*wanted, text="", usage=(100, 20), reasoning="", field="reasoning_content"):
    """Several calls in one reply: each is `call(...)`, or (name, a dict or the arguments' text)."""
    pairs = [pair for one in wanted for pair in getattr(one, "pairs", [one])]
    pieces = _words(reasoning, field) + _words(text)
    for index, (name, arguments) in enumerate(pairs):
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        first = {"id": f"call{next(_call_numbers):05}", "type": "function"}
        first["function"] = {"name": name, "arguments": written[:3]}
        for part in (first, {"function": {"arguments": written[3:]}}):
            pieces.append(event(chunk(tool_calls=[{"index": index, **part}])))
    reply = raw(pieces + _ending("tool_calls", usage))
    reply.pairs = pairs
    return reply


def reasoner(tokens, text, *, hidden=False, obeys_off=False, window=None, prompt=100):
    """A `respond` for a model that reasons for so many tokens, and then writes a token a word.

    `text` may be a function of the body. The server counts `prompt` tokens of input.
    """

    def respond(body):
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 10**9
        limit = min(limit, window - prompt) if window else limit
        wanted = 0 if obeys_off and body.get("reasoning_effort") == "none" else tokens
        thought = min(wanted, limit)
        words = (text(body) if callable(text) else text).split(" ")
        said = words[: limit - thought]
        shown = [] if hidden else [event(chunk(reasoning_content="hm " * thought))]
        ending = _ending("stop" if said == words else "length", (prompt, thought + len(said)))
        return raw(shown + _words(" ".join(said)) + ending)

    return respond


def json_reply(value, status=200, headers=None):
    headers = {"Content-Type": "application/json", **(headers or {})}
    return raw(json.dumps(value).encode(), status, headers)


def error(status, body="Scripted failure", headers=None):
    """`body` is the error's message, or the whole JSON body."""
    value = {"error": {"message": body}} if isinstance(body, str) else body
    return json_reply(value, status, headers)


class stall(raw):
    """Sends `before`, sets `reached`, and is silent until `release()`; then sends `after`."""

    def __init__(self, before="", after=""):
        self.reached = threading.Event()
        self._released = threading.Event()
        super().__init__(self._pieces(before, after))

    def release(self):
        self._released.set()

    def _pieces(self, before, after):
        yield from _words(before)
        self.reached.set()
        self._released.wait()
        yield from _words(after) + _ending("stop", (100, 20))


def word_vector(text, size=64):
    """Texts that share words get near vectors."""
    vector = [0.001] * size
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % size] += 1
    return vector


class ModelServer:
    """`requests` holds the chat bodies, and `received` every request (method, path, headers, body).

    Scripted replies are used first, then `respond(body)`. `routes` maps any other path to a
    reply, or to a function from the body to one. `embed(text)` gives each vector.

    With `keep_alive` set, a connection serves many requests. `connections` holds the socket of
    each one that was accepted, which is closed when either side ends it.
    """

    def __init__(self, tls=None):
        self.requests = []
        self.received = []
        self.respond = lambda body: error(400, "The test scripted no reply for this request.")
        self.embed = word_vector
        self.models = ["main"]
        self.context_tokens = 32768
        self.routes = {"/v1/models": self._models, "/v1/embeddings": self._embeddings}
        self.chat_path = "/v1/chat/completions"
        self._script = deque()
        self._stalls = []
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.reply_to = self._reply_to
        self._http.owner = self
        self.keep_alive = False
        self.connections = []
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_port
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """After this, connections are refused."""
        for stalled in self._stalls:
            stalled.release()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *replies):
        self._script.extend(replies)

    def _reply_to(self, request):
        self.received.append(request)
        path = request.path.partition("?")[0]
        if path == self.chat_path:
            self.requests.append(request.body)
            reply = self._script.popleft() if self._script else self.respond
        else:
            reply = self.routes.get(path) or error(404, "Not found")
        if callable(reply):
            reply = reply(request.body)
        if isinstance(reply, stall):
            self._stalls.append(reply)
        return answer(reply) if isinstance(reply, str) else reply

    def _models(self, _):
        listed = [{"id": name, "max_model_len": self.context_tokens} for name in self.models]
        return json_reply({"object": "list", "data": listed})

    def _embeddings(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        rows = [{"index": i, "embedding": self.embed(text)} for i, text in enumerate(texts)]
        return json_reply({"object": "list", "data": rows})


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.owner.connections.append(self.connection)

    def handle(self):
        # A client may reset a connection that it kept.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.close_connection = True
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        reply = self.server.reply_to(
            SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        )
        # A client that was stopped has hung up.
        with suppress(OSError):
            self._send(reply)

    do_POST = do_GET

    def _send(self, reply):
        self.send_response(reply.status)
        framing = {"Transfer-Encoding": "chunked", "Connection": "close"}
        if self.server.owner.keep_alive:
            framing["Connection"] = "keep-alive"
        for name, value in (reply.headers | framing).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in filter(None, reply.pieces):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if not reply.drop:
            self.wfile.write(b"0\r\n\r\n")
        self.close_connection |= reply.drop

    def log_message(self, *_):
        pass
