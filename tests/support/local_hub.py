"""A stand-in for the model hub, on this machine, that can be told to misbehave. It runs on the host."""

import hashlib
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tiny_models

_hubs = {}


class _Handler(BaseHTTPRequestHandler):
    def do_OPTIONS(self):
        self._head(204, {"Access-Control-Allow-Headers": "Authorization"})

    def do_GET(self):
        hub, name = self.server, self.path.partition("?")[0].rpartition("/")[2]
        hub.requests.append((self.path, self.headers.get("Authorization")))
        fault, body = hub.faults.get(name, hub.faults.get("*")), hub.files.get(name)
        if fault == "offline":
            return
        if fault == "moved" and not self.path.startswith("/moved"):
            return self._head(307, {"Location": f"/moved{self.path}"})
        if isinstance(fault, str) and fault.startswith("http"):
            return self._head(302, {"Location": f"{fault}/{name}"})
        if fault == "front page" and body is None:
            self._head(200, {"Content-Type": "text/html"})
            return self.wfile.write(b"<!doctype html>")
        if isinstance(fault, int) or body is None:
            return self._head(fault if isinstance(fault, int) else 404, {})
        headers = {} if fault == "no version" else {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        self._head(200, headers if fault == "cut unannounced" else headers | {"Content-Length": len(body)})
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "cut unannounced", "stall") else body)
        if fault == "stall":
            hub.closed.wait()

    def _head(self, status, headers):
        self.send_response(status)
        usual = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "ETag"}
        for name, value in (usual | {"Cache-Control": "no-store"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass


class _Hub(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        pass  # a client that has a file already hangs up


def start(model=None):
    """The address of a server that has a tiny model's files in every folder."""
    hub = _Hub(("127.0.0.1", 0), _Handler)
    hub.faults, hub.requests, hub.closed = {}, [], threading.Event()
    url = f"http://127.0.0.1:{hub.server_port}/{uuid.uuid4().hex}"  # a port may come again, in one store
    _hubs[url] = hub
    publish(url, model)
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    return url


def publish(url, model, files=None):
    paths = tiny_models.folder(model).iterdir() if model else ()
    _hubs[url].files = {path.name: path.read_bytes() for path in paths} | (files or {})


def misbehave(url, faults):
    """`faults` has a status, another server's address or a word for each file, or for "*"."""
    _hubs[url].faults = faults


def requests(url):
    """The path and Authorization header of each GET."""
    return _hubs[url].requests


def stop_all():
    while _hubs:
        _, hub = _hubs.popitem()
        hub.closed.set()
        hub.shutdown()
        hub.server_close()
