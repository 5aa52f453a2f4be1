"""Tests the time limit for downloading the compiler's package."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from device_tables import GensimError
from gensim.compiler import download


def test_a_download_from_a_very_slow_server_times_out(monkeypatch):
    def send_slowly():
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 999999\r\n\r\n")
            for _ in range(100):
                connection.sendall(b"x")
                time.sleep(0.02)

    monkeypatch.setattr(download, "_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send_slowly, daemon=True).start()
        with pytest.raises(GensimError, match="sent less than 256 KiB"):
            download.fetch(f"http://127.0.0.1:{server.getsockname()[1]}/file", 999_999)
