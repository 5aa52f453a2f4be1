"""Notices a process that uses OpenCL without the layer, as one with a cleared environment or an old
loader does.
"""

from pathlib import Path

from gensim.output.wording import listed
from gensim.tools.run.processes import family_of, libraries_of

_VENDORS = Path("/etc/OpenCL/vendors")


class BypassWatch:
    """Looks at a program's processes now and then.

    One that lives for less than that can be missed.
    """

    def __init__(self, layer: Path, callers: set[int]) -> None:
        self._layer = str(layer.resolve())
        self.callers = callers
        """The processes whose calls have reached gensim."""
        self._with_a_driver: dict[int, str] = {}
        entries = [entry.read_text(errors="replace").strip() for entry in _VENDORS.glob("*.icd")]
        self._drivers = [
            f"/{Path(entry).name.partition('.so')[0]}.so" for entry in entries if entry
        ]

    def look(self, program: int) -> None:
        for pid, name in family_of(program).items():
            libraries = set() if pid in self.callers else libraries_of(pid)
            if self._layer in libraries:
                self._with_a_driver.pop(pid, None)
            elif any(driver in path for driver in self._drivers for path in libraries):
                self._with_a_driver.setdefault(pid, name)

    def gaps(self) -> list[str]:
        """A loader opens the drivers before the layers, so this is known only when the program has
        ended.
        """
        names = [name for pid, name in self._with_a_driver.items() if pid not in self.callers]
        gap = (
            f"A process ({listed(names)}) used OpenCL without gensim's layer, so none of its "
            "calls was seen. Its environment was cleared, or it has a loader of its own that is "
            "too old for layers."
        )
        return [gap] if names else []
