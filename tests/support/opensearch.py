"""Real OpenSearch nodes on loopback, and a proxy in front of one that asks for logins."""

import fnmatch
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from base64 import b64decode
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_NOBODY = 65534
_START_SECONDS = 240


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class Node:
    """`prefix` is a conda environment with OpenSearch. One that `joins` another only has data."""

    def __init__(self, prefix, heap="384m", joins=None):
        self._prefix, self._heap = Path(prefix), heap
        self.folder = Path(tempfile.mkdtemp(prefix="opensearch-"))
        self.port, self.transport = _free_port(), _free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        home, config = self._prefix / "libexec/opensearch", self.folder / "config"
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", config)
        options = (config / "jvm.options").read_text(encoding="utf-8").splitlines()
        kept = (line for line in options if "logs/" not in line)
        (config / "jvm.options").write_text("\n".join(kept), encoding="utf-8")
        manager = joins or self
        settings = {
            "node.name": f"node-{self.port}",
            "node.roles": ["data"] if joins else ["data", "cluster_manager"],
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport,
            "discovery.seed_hosts": [f"127.0.0.1:{manager.transport}"],
            "cluster.initial_cluster_manager_nodes": [f"node-{manager.port}"],
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
        }
        (config / "opensearch.yml").write_text(json.dumps(settings, indent=0), encoding="utf-8")
        # OpenSearch refuses to run as root.
        self._user = {} if os.getuid() else {"user": _NOBODY, "group": _NOBODY}
        for path in [self.folder, *self.folder.rglob("*")] if self._user else ():
            os.chown(path, _NOBODY, _NOBODY)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self._heap} -Xmx{self._heap}",
        }
        log = self.folder / "output"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [self._prefix / "libexec/opensearch/bin/opensearch"],
                env=environment,
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self._user,
            )
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and self._process.poll() is None:
            with suppress(OSError):
                if self.ask("GET", "/_cluster/health?wait_for_status=yellow").get("status") in (
                    "yellow",
                    "green",
                ):
                    return self
            time.sleep(0.3)
        self.kill()
        raise RuntimeError(f"OpenSearch did not start:\n{log.read_text(encoding='utf-8')[-3000:]}")

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def relay(self, method, path, body=None, kind="application/json"):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=600)
        try:
            connection.request(method, path, body or None, {"Content-Type": kind})
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())
        finally:
            connection.close()

    def ask(self, method, path, body=None):
        return self.relay(method, path, body and json.dumps(body))[1]

    def count(self, query=None):
        return self.ask("POST", "/_count", {"query": query or {"match_all": {}}})["count"]


class Proxy(ThreadingHTTPServer):
    """Stands for the security plug-in with `do_not_fail_on_forbidden`, in its documented replies.

    `readers` maps each login to the aliases that it may read, and is None to let everyone in.
    `meddle` gets each request's path and body, and a function that passes a body on.
    """

    def __init__(self, node, readers=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.node, self.readers, self.requests = node, readers, []
        self.meddle = lambda path, body, send: send(body)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A desk that gives up hangs up."""


def error_reply(status, kind, reason):
    cause = {"type": kind, "reason": reason}
    return status, {"error": {"root_cause": [cause], **cause}, "status": status}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, body))
        status, reply = self._reply(body)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="OpenSearch Security"')
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def _reply(self, body):
        proxy, kind = self.server, self.headers.get("Content-Type", "application/json")
        if proxy.readers is not None:
            scheme, _, login = self.headers.get("Authorization", "").partition(" ")
            login = b64decode(login).decode() if scheme == "Basic" else login
            if login not in proxy.readers:
                return 401, b"Unauthorized"
            if self.path != "/_msearch" or not proxy.readers[login]:
                user = f"User [name={login.partition(':')[0]}, backend_roles=[]]"
                return error_reply(
                    403, "security_exception", f"no permissions for [{self.path}] and {user}"
                )
            lines = [json.loads(line) for line in body.splitlines()]
            for header in lines[::2]:
                allowed = (fnmatch.filter(proxy.readers[login], each) for each in header["index"])
                header["index"] = [name for names in allowed for name in names] or ["nothing"]
            body = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        return proxy.meddle(
            self.path, body, lambda sent: proxy.node.relay(self.command, self.path, sent, kind)
        )

    def log_message(self, *_):
        pass
