"""Notices a process that uses OpenCL without the layer, as one with a cleared environment does."""

import mmap
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache

from gensim.output.wording import listed
from gensim.tools.run.processes import Image, image_of, libraries_of


def is_driver(path: str) -> bool:
    """Tells an OpenCL driver by its content, as anything may have named it to the loader."""
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        # A loader has the first name too, and the names of its own variables.
        return content.find(b"clIcdGetPlatformIDsKHR") >= 0 and content.find(b"OCL_ICD_") < 0
    return False


class BypassWatch:
    """Keeps the libraries of each process that has not called gensim, for as long as it lives."""

    def __init__(self, callers: Collection[Image]) -> None:
        self._callers, self._is_driver = callers, cache(is_driver)
        self._silent: dict[Image, tuple[str, set[str]]] = {}
        self._bypassing: list[str] = []
        self.replaced: set[int] = set()
        """The processes that called gensim, and then went on as another executable."""

    def look(self, processes: Mapping[int, str]) -> None:
        """Notes the libraries of the program's processes, given as names by their ids."""
        images = {image: name for pid, name in processes.items() if (image := image_of(pid)).start}
        for image, name in images.items():
            # A fork has its parent's start, and its layer too.
            if any(image.start == caller.start for caller in list(self._callers)):
                self._silent.pop(image, None)
                self.replaced.discard(image.pid)
                continue
            libraries = libraries_of(image.pid)
            if image_of(image.pid) == image:
                self._silent.setdefault(image, (name, set()))[1].update(libraries)
                self.replaced.add(image.pid)
        # A loader opens the drivers before the layers, so a process is judged only once it is over.
        for image in self._silent.keys() - images.keys():
            name, libraries = self._silent.pop(image)
            if image not in self._callers and any(map(self._is_driver, libraries)):
                self._bypassing.append(name)

    def gaps(self) -> list[str]:
        """Gives a gap if any process had an OpenCL driver and never called gensim."""
        self.look({})
        gap = (
            f"A process ({listed(self._bypassing)}) used OpenCL without gensim's layer, so none "
            "of its calls was seen. Its environment was cleared, or it has a loader of its own "
            "that is too old for layers."
        )
        return [gap] if self._bypassing else []
