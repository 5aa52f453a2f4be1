"""Downloads a file from a Debian mirror.

What is trusted is its checksum, so any address will do.
"""

import http.client
import shutil
import subprocess
import urllib.error
import urllib.request

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.progress import with_progress

_SECONDS = 30
_CHUNK_BYTES = 2**16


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
    try:
        with urllib.request.urlopen(url, timeout=_SECONDS) as response:
            steps = with_progress(range(expected_bytes // _CHUNK_BYTES + 1), "downloading", True)
            content = b"".join(response.read(_CHUNK_BYTES) for _ in steps)
            if response.length and len(content) < expected_bytes:
                raise GensimError(f"the connection to {url} was cut after {len(content):,} bytes")
            return content
    except urllib.error.HTTPError as error:
        raise GensimError(f"{url} answered {error.code} ({error.reason})") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise GensimError(f"{url} could not be read ({getattr(error, 'reason', error)})") from None


def _words_of(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.split()
