"""Notices a process that uses OpenCL without the layer, as one with a cleared environment does."""

from collections.abc import Collection, Iterable
from functools import cache

from gensim.output.wording import listed
from gensim.system.searching import file_has
from gensim.tools.run.processes import (
    Executable,
    executable_of,
    libraries_of,
    mapped_size_of,
    name_of,
)


def is_driver(path: str) -> bool:
    """Tells an OpenCL driver by its content, as anything may have named it to the loader."""
    # A loader and gensim's layer have the first name too, and the names of their own variables.
    return file_has(path, b"clIcdGetPlatformIDsKHR") and not any(
        file_has(path, variable) for variable in (b"OCL_ICD_", b"GENSIM_SESSION")
    )


class BypassWatch:
    """Keeps the libraries of each process that has not called gensim, for as long as it lives."""

    def __init__(self, callers: Collection[Executable]) -> None:
        self._callers, self._is_driver = callers, cache(is_driver)
        self._silent: dict[Executable, tuple[str, set[str]]] = {}
        self._bypassing: list[str] = []
        self._sizes: dict[Executable, bytes] = {}
        self.replaced: set[int] = set()
        """The processes that called gensim, and then went on as another executable."""

    def look(self, pids: Iterable[int]) -> None:
        """Notes the libraries of the program's processes."""
        executables = {each for each in map(executable_of, pids) if each.start}
        for executable in executables:
            # A fork has its parent's start, and its layer too.
            if any(executable.start == caller.start for caller in list(self._callers)):
                self._silent.pop(executable, None)
                self.replaced.discard(executable.pid)
                continue
            # It has the same libraries for as long as its address space has the same size.
            size = mapped_size_of(executable.pid)
            if executable in self._silent and size == self._sizes[executable]:
                continue
            name, libraries = name_of(executable.pid), libraries_of(executable.pid)
            if executable_of(executable.pid) == executable:
                self._sizes[executable] = size
                self._silent.setdefault(executable, (name, set()))[1].update(libraries)
                self.replaced.add(executable.pid)
        # A loader opens the drivers before the layers, so a process is judged only once it is over.
        for executable in self._silent.keys() - executables:
            del self._sizes[executable]
            name, libraries = self._silent.pop(executable)
            if executable not in self._callers and any(map(self._is_driver, libraries)):
                self._bypassing.append(name)

    def gaps(self) -> list[str]:
        """Gives a gap if any process had an OpenCL driver and never called gensim."""
        self.look(())
        gap = (
            f"A process ({listed(self._bypassing)}) used OpenCL without gensim's layer, so none "
            "of its calls was seen. Its environment was cleared, it opens a driver itself, or it "
            "has a loader of its own that is too old for layers."
        )
        return [gap] if self._bypassing else []
