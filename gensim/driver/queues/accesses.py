"""Finds the pending memory accesses that overlap a range, without scanning the others."""

from collections.abc import Iterator

from attrs import define

from .commands import Command
from .trace import MemoryAccess


@define(eq=False)
class PendingAccess:
    """An access by a command that a later command might overtake."""

    command: Command
    access: MemoryAccess


class AccessIndex:
    """A set of pending accesses, on a grid for each buffer and each power of two in length."""

    def __init__(self) -> None:
        self._grids: dict[int, dict[int, dict[int, dict[PendingAccess, None]]]] = {}
        """By buffer, then by the base-2 logarithm of the cell size, and then by cell."""

    def add(self, pending: PendingAccess) -> None:
        """Adds an access."""
        buffer, scale, cell = _place_of(pending.access)
        grid = self._grids.setdefault(buffer, {}).setdefault(scale, {})
        grid.setdefault(cell, {})[pending] = None

    def discard(self, pending: PendingAccess) -> None:
        """Removes an access if it is present, and any part of the grid that is left empty."""
        buffer, scale, cell = _place_of(pending.access)
        grids = self._grids.get(buffer, {})
        if pending in (accesses := grids.get(scale, {}).get(cell, {})):
            del accesses[pending]
            if not accesses:
                del grids[scale][cell]
                if not grids[scale]:
                    del grids[scale]
                    if not grids:
                        del self._grids[buffer]

    def overlapping(self, access: MemoryAccess) -> Iterator[PendingAccess]:
        """Yields the accesses that share a byte with this one, oldest first within each cell."""
        for scale, grid in self._grids.get(access.buffer, {}).items():
            # An access is no longer than a cell, so it reaches at most into the next one.
            cells = range((access.start >> scale) - 1, ((access.end - 1) >> scale) + 1)
            for cell in cells if len(cells) <= len(grid) else grid:
                for pending in grid.get(cell, ()):
                    if pending.access.start < access.end and access.start < pending.access.end:
                        yield pending


def _place_of(access: MemoryAccess) -> tuple[int, int, int]:
    scale = (access.end - access.start - 1).bit_length()
    return access.buffer, scale, access.start >> scale
