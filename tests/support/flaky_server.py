"""A server of one site whose files can be made to break off, to fall silent or to trickle."""

import mimetypes
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pywebgl._tools.sites.site import read


class FlakyServer(ThreadingHTTPServer):
    """`faults` maps a path to what befalls its requests.

    "cut" and "stall" come after half of the body, and "mute" before the headers. "slow" sends the body in
    40 pieces, a twentieth of a second apart.
    """

    request_queue_size = 64

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site, self.faults, self.knows_ranges = site, {}, True
        self.log = []  # each request's path, and the first byte sent
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = re.sub("/$", "/index.html", self.path)[1:]
        if path not in self.server.site:
            return self.send_error(404)
        body, fault = read(self.server.site[path]), self.server.faults.get(path)
        asked = self.server.knows_ranges and re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        self.server.log.append((path, start))
        try:
            if fault != "mute":
                self._answer(
                    path, memoryview(body)[start:], asked and f"{start}-{len(body) - 1}/{len(body)}", fault
                )
        except ConnectionError:
            return None
        if fault in ("stall", "mute"):
            self.server.closing.wait()

    def _answer(self, path, body, part, fault):
        self.send_response(206 if part else 200)
        self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        if part:
            self.send_header("Content-Range", f"bytes {part}")
        self.end_headers()
        if fault != "slow":
            self.wfile.write(body[: len(body) // 2] if fault else body)
            return
        for piece in range(40):
            self.wfile.write(body[piece * len(body) // 40 : (piece + 1) * len(body) // 40])
            self.server.closing.wait(0.05)

    def log_message(self, *_):
        pass
