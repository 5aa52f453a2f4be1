import socket
import threading
import time
from contextlib import suppress

import pytest

from device_tables import GensimError
from gensim.compiler import download


def test_a_server_that_trickles_is_given_up_on(monkeypatch):
    def trickle():
        with suppress(OSError), server.accept()[0] as line:
            line.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 999999\r\n\r\n")
            for _ in range(100):
                line.sendall(b"x")
                time.sleep(0.02)

    monkeypatch.setattr(download, "_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, daemon=True).start()
        with pytest.raises(GensimError, match="sent under 256 KiB"):
            download.fetch(f"http://127.0.0.1:{server.getsockname()[1]}/file", 999_999)
