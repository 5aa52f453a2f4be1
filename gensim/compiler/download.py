"""Downloads a file from a Debian mirror.

What is trusted is its checksum, so any address will do.
"""

import http.client
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from queue import Empty, Queue

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.progress import with_progress

_SECONDS = 30
_CHUNK_BYTES = 2**18


def own_mirrors() -> list[str]:
    """Asks apt, if there is one, which mirrors it is set up with. That runs none of its hooks."""
    listing = ("apt-get", "indextargets", "--format", "$(REPO_URI)")
    unlabelled = [
        uri
        for uri in _words_of(*listing, "--no-release-info")
        if uri.rstrip("/").endswith("/debian")
    ]
    return [
        uri
        for uri in dict.fromkeys(_words_of(*listing, "Label: Debian") or unlabelled)
        if uri.startswith("http")
    ]


def fetch(url: str, expected_bytes: int) -> bytes:
    """Downloads at most about `expected_bytes`. The words of its errors can follow "as"."""
    if not url.lower().startswith(("http://", "https://")):
        raise must_be("the address", "one that starts with http:// or https://", url)
    # A socket's timeout starts again with each byte, so a thread reads, and each chunk has a limit.
    chunks: Queue[bytes | GensimError] = Queue()
    count = expected_bytes // _CHUNK_BYTES + 1
    threading.Thread(target=_read, args=(url, count, chunks), daemon=True).start()
    content = bytearray()
    for _ in with_progress(range(count), "downloading", True):
        try:
            chunk = chunks.get(timeout=_SECONDS)
        except Empty:
            raise GensimError(
                f"{url} sent under {_CHUNK_BYTES // 1024} KiB in {_SECONDS} s"
            ) from None
        if isinstance(chunk, GensimError):
            raise chunk
        content += chunk
    return bytes(content)


def _read(url: str, count: int, chunks: Queue[bytes | GensimError]) -> None:
    try:
        with urllib.request.urlopen(url, timeout=2 * _SECONDS) as response:
            for number in range(count):
                chunk = response.read(_CHUNK_BYTES)
                if len(chunk) < _CHUNK_BYTES and response.length:
                    so_far = number * _CHUNK_BYTES + len(chunk)
                    chunks.put(
                        GensimError(f"the connection to {url} was cut after {so_far:,} bytes")
                    )
                chunks.put(chunk)
    except urllib.error.HTTPError as error:
        chunks.put(GensimError(f"{url} answered {error.code} ({error.reason})"))
    except (OSError, ValueError, http.client.HTTPException) as error:
        chunks.put(GensimError(f"{url} could not be read ({getattr(error, 'reason', error)})"))


def _words_of(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.split()
