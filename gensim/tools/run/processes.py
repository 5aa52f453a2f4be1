"""Inspects other processes through /proc, allowing for them to exit at any moment."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Executable(NamedTuple):
    """The identity of a process while it runs one executable. It changes on exec()."""

    pid: int
    auxv: bytes
    """The auxiliary vector (/proc/PID/auxv), whose randomised addresses differ after exec()."""


class Descendants:
    """The descendants of a root process that adopts its orphans (a subreaper)."""

    def __init__(self, root: int) -> None:
        self._root = root
        self._listing: list[str] = []
        self._pids: list[int] = []

    def pids(self) -> list[int]:
        """Returns the descendants' process ids, searching again only if /proc has changed."""
        import psutil

        if (listing := os.listdir("/proc")) != self._listing:
            self._listing, self._pids = listing, []
            with suppress(psutil.Error):
                children = psutil.Process(self._root).children(recursive=True)
                self._pids = [child.pid for child in children]
        return self._pids


def _read_proc_file(pid: int, name: str) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""


def executable_of(pid: int) -> Executable:
    """Returns the identity of a process. The auxiliary vector is empty if the process is gone."""
    return Executable(pid, _read_proc_file(pid, "auxv"))


def name_of(pid: int) -> str:
    """Returns the name of the executable that a process is running."""
    return os.fsdecode(_read_proc_file(pid, "comm")).strip()


def mapped_size_of(pid: int) -> bytes:
    """Returns the size of a process's address space, as the raw field of /proc/PID/statm."""
    return _read_proc_file(pid, "statm").partition(b" ")[0]


def libraries_of(pid: int) -> set[str]:
    """Returns the paths of the files that a process has mapped as executable code."""
    # psutil's memory_maps() would also count every page, which stalls the process.
    return set(re.findall(r" r-xp [^/\n]*(/.*)", os.fsdecode(_read_proc_file(pid, "maps"))))


def command_of(pid: int) -> str:
    """Returns a process's command line, with each number replaced by #, except in file names.

    The numbers are often descriptors, ports or seeds, which differ from run to run.
    """
    program, *arguments = os.fsdecode(_read_proc_file(pid, "cmdline")).rstrip("\0").split("\0")
    words = [
        word
        if os.path.isfile(os.path.join(f"/proc/{pid}/cwd", word))
        else re.sub(r"\d+", "#", word)
        for word in arguments
    ]
    return " ".join([os.path.basename(program), *words])
