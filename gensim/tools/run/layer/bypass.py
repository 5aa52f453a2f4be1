"""Notices a process that uses OpenCL without the layer, as one with a cleared environment or an old loader does."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gensim.output.wording import listed

_VENDORS = Path("/etc/OpenCL/vendors")


class BypassWatch:
    """Looks at a program's processes now and then. One that lives for less than that can be missed."""

    def __init__(self, layer: Path, callers: set[int]) -> None:
        self._layer = bytes(layer.resolve())
        self.callers = callers
        """The processes whose calls have reached gensim."""
        self._with_a_driver: dict[int, str] = {}
        self._drivers: list[bytes] = []
        for entry in _VENDORS.glob("*.icd"):
            stem = _read(entry).strip().rpartition(b"/")[2].partition(b".so")[0]
            self._drivers += [b"/" + stem + b".so"] if stem else []

    def look(self, program: int) -> None:
        for pid in set(_family(program)) - self.callers:
            libraries = _read(Path(f"/proc/{pid}/maps"))
            if self._layer in libraries:
                self._with_a_driver.pop(pid, None)
            elif any(driver in libraries for driver in self._drivers):
                name = _read(Path(f"/proc/{pid}/comm")).decode(errors="replace").strip()
                self._with_a_driver.setdefault(pid, name)

    def gaps(self) -> list[str]:
        """A loader opens the drivers before the layers, so this is known only when the program has ended."""
        names = [name for pid, name in self._with_a_driver.items() if pid not in self.callers]
        gap = (
            f"A process ({listed(names)}) used OpenCL without gensim's layer, so none of its calls was seen. Its "
            "environment was cleared, or it has a loader of its own that is too old for layers."
        )
        return [gap] if names else []


def _family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in _read(children).split():
                yield from _family(int(child))


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""
