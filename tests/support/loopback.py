"""What the stand-ins for outside services share: an HTTP server on loopback, in a thread."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    """Serves at `url` for the length of a `with` block. Handlers reach it as `server.owner`."""

    def __init__(self, handler, server=ThreadingHTTPServer):
        self._http = server(("127.0.0.1", 0), handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class Handler(BaseHTTPRequestHandler):
    """Passes each body that is posted to a subclass's `respond`, and logs nothing."""

    def do_POST(self):
        self.respond(self.rfile.read(int(self.headers.get("content-length", 0))))

    def log_message(self, *_):
        pass
