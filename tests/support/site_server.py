"""A web site on loopback."""

import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def page(title, text="", *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<html><title>{title}</title><body><p>{text}</p>{anchors}</body></html>"


class SiteServer:
    """`pages` has by path a text, bytes, or (status, headers). "*" answers for every path."""

    def __init__(self, pages, port=0):
        self.pages, self.log = pages, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                found = site.pages.get("*") or site.pages.get(self.path, (404, {}))
                status, headers, body = (
                    (*found, b"") if isinstance(found, tuple) else (200, {}, found)
                )
                body = body.encode() if isinstance(body, str) else body
                if status == 200:
                    headers = {"ETag": f'"{zlib.crc32(body)}"'}
                    if self.headers["If-None-Match"] == headers["ETag"]:
                        status, body = 304, b""
                site.log.append((self.path, status))
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def requests(self):
        """The status by path, of the requests since the last call."""
        log, self.log = self.log, []
        return dict(log)
