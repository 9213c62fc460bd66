"""Built sites on a plain static host, which lets browsers keep files for an hour and can go down."""

import contextlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from command_line import PATIENCE, pywebgl

from pywebgl._tools.sites.archives import pure_wheel


def build(folder, *arguments, **options):
    done = pywebgl(folder, "build", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def write_wheel(folder, name, version="1", requires=(), source="", tag="py3-none-any"):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {line}\n" for line in requires)
    file_name, content = pure_wheel(name, version, metadata, {f"{name}/__init__.py": source.encode()})
    folder.mkdir(exist_ok=True)
    path = folder / file_name.replace("py3-none-any", tag)
    path.write_bytes(content)
    return path


def only_index(folder):
    """The variables that make pip look for packages in `folder` alone."""
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.server.is_down:
            return
        del self.headers["If-Modified-Since"]  # whole seconds are too coarse
        fault = self.server.faults.get(self.path.rpartition("/")[2])
        if fault is None:
            return super().do_GET()
        self.send_response(fault if isinstance(fault, int) else 200)
        self.end_headers()
        self.wfile.write(b"\0asm")
        if fault == "stall":
            self.server.closed.wait()

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def log_request(self, code="-", size="-"):
        self.server.answers.append((self.path, int(code)))

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def static_host(folder):
    """It has `url`, `answers`, `is_down`, and `faults`: a status, "cut" or "stall" by file name."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as host:
        host.url = f"http://127.0.0.1:{host.server_port}/"
        host.is_down, host.answers, host.faults, host.closed = False, [], {}, threading.Event()
        host.handle_error = lambda *_: None  # a browser hangs up when it likes
        host.socket.listen(64)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield host
        finally:
            host.closed.set()
            host.shutdown()


def until(page, condition):
    """Wait for a JavaScript expression, which may await."""
    page.evaluate(
        f"""async () => {{
            for (const end = Date.now() + {1000 * PATIENCE}; !({condition}); ) {{
                if (Date.now() > end) throw new Error("it never came true");
                await new Promise((go) => setTimeout(go, 50));
            }}
        }}"""
    )


def until_kept(page, path="pywebgl-offline.json?state"):
    until(page, f"await caches.match(new URL({path!r}, location), {{ ignoreSearch: true }})")


def go_offline(page, host):
    """Nothing is left but what the site has stored."""
    host.is_down = True
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
