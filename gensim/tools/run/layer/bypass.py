"""Detects processes that use OpenCL without the layer, as happens with a cleared environment."""

from collections.abc import Collection, Iterable
from functools import cache

from gensim.output.wording import listed
from gensim.system.searching import file_contains
from gensim.tools.run.processes import (
    Executable,
    executable_of,
    libraries_of,
    mapped_size_of,
    name_of,
)


def is_driver(path: str) -> bool:
    """Returns whether a library is an OpenCL driver.

    The file's content decides, because there are many ways to register a driver with the loader.
    """
    # Loaders and gensim's layer contain this symbol too. Unlike a driver, they also contain the
    # names of their environment variables.
    return file_contains(path, b"clIcdGetPlatformIDsKHR") and not any(
        file_contains(path, variable) for variable in (b"OCL_ICD_", b"GENSIM_SESSION")
    )


class BypassWatch:
    """Tracks the libraries loaded by each running process that has not called gensim."""

    def __init__(self, callers: Collection[Executable]) -> None:
        self._callers, self._is_driver = callers, cache(is_driver)
        self._non_callers: dict[Executable, tuple[str, set[str]]] = {}
        self._bypassing_names: list[str] = []
        self._mapped_sizes: dict[Executable, bytes] = {}
        self.exec_pids: set[int] = set()
        """The ids of processes last seen running an executable that has not called gensim.

        If such a process called gensim earlier, it has since started another executable with exec.
        """

    def look(self, pids: Iterable[int]) -> None:
        """Records the libraries of the running processes, and checks processes that have ended."""
        executables = {running for running in map(executable_of, pids) if running.auxv}
        for executable in executables:
            # A forked child has the same `auxv` as its parent, and inherits the layer.
            if any(executable.auxv == caller.auxv for caller in list(self._callers)):
                self._non_callers.pop(executable, None)
                self.exec_pids.discard(executable.pid)
                continue
            # The libraries are unchanged as long as the address space keeps its size.
            size = mapped_size_of(executable.pid)
            if executable in self._non_callers and size == self._mapped_sizes[executable]:
                continue
            name, libraries = name_of(executable.pid), libraries_of(executable.pid)
            if executable_of(executable.pid) == executable:
                self._mapped_sizes[executable] = size
                self._non_callers.setdefault(executable, (name, set()))[1].update(libraries)
                self.exec_pids.add(executable.pid)
        # A loader opens drivers before layers, so check a process only after it has ended.
        for executable in self._non_callers.keys() - executables:
            del self._mapped_sizes[executable]
            name, libraries = self._non_callers.pop(executable)
            if executable not in self._callers and any(map(self._is_driver, libraries)):
                self._bypassing_names.append(name)

    def gaps(self) -> list[str]:
        """Returns a message if any process loaded an OpenCL driver but never called gensim."""
        self.look(())
        message = (
            f"A process ({listed(self._bypassing_names)}) used OpenCL without gensim's layer, so "
            "none of its calls were checked. Possible causes are that its environment was "
            "cleared, that it opens a driver directly, or that it has its own OpenCL loader that "
            "is too old for layers."
        )
        return [message] if self._bypassing_names else []
