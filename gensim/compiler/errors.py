"""A build that failed."""

from collections.abc import Sequence
from typing import Any, Literal

from device_tables import GensimError

MOST_QUOTED_LINES = 8


class BuildError(GensimError):
    """Beignet's compiler rejected the source, or died of it. It is a finding, and not bad input."""

    def __init__(self, reason: str, log: str = "", signal: int | None = None, excerpt: Sequence[str] = ()) -> None:
        super().__init__(f"{reason}\n{log}".strip())
        self.reason, self.log, self.signal = reason, log, signal
        self.excerpt = tuple(excerpt or log.splitlines()[:MOST_QUOTED_LINES])
        """The first errors of the log, with the lines of the source that they are about."""

    @property
    def verdict(self) -> Literal["refused", "crashes"]:
        return "refused" if self.signal is None else "crashes"

    def to_dict(self) -> dict[str, Any]:
        """As its constructor takes it, with no more of the log than a line of a file can hold."""
        return {"reason": self.reason, "log": self.log[:100_000], "signal": self.signal, "excerpt": self.excerpt}
