"""Serves the built site on this machine."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    """Serves files, and prints nothing."""

    def handle(self) -> None:
        """Serves a connection, which the browser may drop."""
        # A browser drops its downloads when the page is left or reloaded.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        """Drops the line that would be printed for each request."""
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    """Makes a server for the folder that only this machine can reach."""
    QuietHandler.extensions_map |= {
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }
    return ThreadingHTTPServer(("127.0.0.1", port), partial(QuietHandler, directory=str(folder)))
