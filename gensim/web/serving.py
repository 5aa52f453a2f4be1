"""Serves the built site on this machine."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    """An HTTP request handler that serves files without logging."""

    def handle(self) -> None:
        """Handles one connection, ignoring the error if the browser disconnects."""
        # A browser drops its downloads when the page is left or reloaded.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        """Suppresses the log line that the base class prints for each request."""
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    """Creates an HTTP server for `folder` that listens only on 127.0.0.1."""
    QuietHandler.extensions_map |= {
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }
    return ThreadingHTTPServer(("127.0.0.1", port), partial(QuietHandler, directory=str(folder)))
