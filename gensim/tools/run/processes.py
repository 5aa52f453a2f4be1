"""Looks at other processes, any of which may end meanwhile."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Executable(NamedTuple):
    """A process for as long as it runs one executable."""

    pid: int
    start: bytes
    """What Linux told the executable at its start, which has random addresses in it."""


class Descendants:
    """The processes below one that adopts its orphans."""

    def __init__(self, root: int) -> None:
        self._root = root
        self._listing: list[str] = []
        self._found: list[int] = []

    def now(self) -> list[int]:
        """Gives their ids. They are looked up again only if some process has begun or ended."""
        import psutil

        if (listing := os.listdir("/proc")) != self._listing:
            self._listing, self._found = listing, []
            with suppress(psutil.Error):
                below = psutil.Process(self._root).children(recursive=True)
                self._found = [each.pid for each in below]
        return self._found


def _read(pid: int, name: str) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""


def executable_of(pid: int) -> Executable:
    """Gives what a process runs now. Its `start` is empty if the process has gone."""
    return Executable(pid, _read(pid, "auxv"))


def name_of(pid: int) -> str:
    """Gives the name of what a process runs."""
    return os.fsdecode(_read(pid, "comm")).strip()


def mapped_size_of(pid: int) -> bytes:
    """Gives the size of a process's address space, as Linux writes it."""
    return _read(pid, "statm").partition(b" ")[0]


def libraries_of(pid: int) -> set[str]:
    """Gives the paths of the files that a process has mapped as code."""
    # psutil's memory_maps() would also count every page, and hold the process up meanwhile.
    return set(re.findall(r" r-xp [^/\n]*(/.*)", os.fsdecode(_read(pid, "maps"))))


def command_of(pid: int) -> str:
    """Gives a process's command line, with # for the numbers in all but the names of files.

    Those numbers are often descriptors, ports or seeds, which differ from run to run.
    """
    program, *arguments = os.fsdecode(_read(pid, "cmdline")).rstrip("\0").split("\0")
    words = [
        word
        if os.path.isfile(os.path.join(f"/proc/{pid}/cwd", word))
        else re.sub(r"\d+", "#", word)
        for word in arguments
    ]
    return " ".join([os.path.basename(program), *words])
