"""Serves the built site on this machine."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(
            ConnectionError
        ):  # A browser drops its downloads when the page is left or reloaded.
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    QuietHandler.extensions_map |= {
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }
    return ThreadingHTTPServer(("127.0.0.1", port), partial(QuietHandler, directory=str(folder)))
