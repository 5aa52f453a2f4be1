"""Downloads a file from a Debian mirror.

The caller verifies the file's checksum, so the mirror does not need to be trusted.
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


def apt_mirrors() -> list[str]:
    """Returns the Debian mirrors that apt is configured to use, or an empty list without apt.

    The query runs none of apt's hooks.
    """
    command = ("apt-get", "indextargets", "--format", "$(REPO_URI)")
    unlabelled = [
        uri
        for uri in _output_words(*command, "--no-release-info")
        if uri.rstrip("/").endswith("/debian")
    ]
    return [
        uri
        for uri in dict.fromkeys(_output_words(*command, "Label: Debian") or unlabelled)
        if uri.startswith("http")
    ]


def fetch(url: str, expected_bytes: int) -> bytes:
    """Downloads a file, and stops soon after `expected_bytes` if the file is longer.

    The message of a download error is a clause that the caller can put after "because".
    """
    if not url.lower().startswith(("http://", "https://")):
        raise must_be("the address", "a URL that starts with http:// or https://", url)
    # A socket's timeout restarts with every byte, so a slow server would never trigger it. Read in
    # a thread instead, with a time limit for each chunk.
    chunks: Queue[bytes | GensimError] = Queue()
    chunk_count = expected_bytes // _CHUNK_BYTES + 1
    threading.Thread(target=_read, args=(url, chunk_count, chunks), daemon=True).start()
    content = bytearray()
    for _ in with_progress(range(chunk_count), "downloading", True):
        try:
            chunk = chunks.get(timeout=_SECONDS)
        except Empty:
            raise GensimError(
                f"{url} sent less than {_CHUNK_BYTES // 1024} KiB in {_SECONDS} s"
            ) from None
        if isinstance(chunk, GensimError):
            raise chunk
        content += chunk
    return bytes(content)


def _read(url: str, chunk_count: int, chunks: Queue[bytes | GensimError]) -> None:
    try:
        with urllib.request.urlopen(url, timeout=2 * _SECONDS) as response:
            for number in range(chunk_count):
                chunk = response.read(_CHUNK_BYTES)
                if len(chunk) < _CHUNK_BYTES and response.length:
                    received_bytes = number * _CHUNK_BYTES + len(chunk)
                    chunks.put(
                        GensimError(
                            f"the connection to {url} was lost after {received_bytes:,} bytes"
                        )
                    )
                chunks.put(chunk)
    except urllib.error.HTTPError as error:
        chunks.put(GensimError(f"{url} returned HTTP {error.code} ({error.reason})"))
    except (OSError, ValueError, http.client.HTTPException) as error:
        chunks.put(GensimError(f"{url} could not be read ({getattr(error, 'reason', error)})"))


def _output_words(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.split()
