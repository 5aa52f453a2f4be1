"""A build that failed."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from device_tables import GensimError
from gensim.output.blocks import Outline, Report, csv_columns, log_blocks

from .quoting import MAX_QUOTED_LINES, SuspectLines


class BuildError(GensimError):
    """Beignet's compiler rejected the source, died of it, or is known to build it wrongly.

    It is a finding, and not bad input.
    """

    def __init__(
        self,
        reason: str,
        log: str = "",
        signal: int | None = None,
        excerpt: Sequence[str] = (),
        is_wrong: bool = False,
        suspects: Sequence[SuspectLines] = (),
    ) -> None:
        super().__init__(f"{reason}\n{log}".strip())
        self.reason, self.log, self.signal, self.is_wrong = reason, log, signal, is_wrong
        self.log_excerpt = tuple(excerpt or log.splitlines()[:MAX_QUOTED_LINES])
        self.suspects = suspects

    @property
    def excerpt(self) -> tuple[str, ...]:
        """The first errors in the log, followed by the source lines that may have caused them."""
        return (*self.log_excerpt, *(line for each in self.suspects for line in each.quoted()))

    @property
    def verdict(self) -> Literal["refused", "crashes", "wrong"]:
        """Whether the build only fails, kills the program, or gives wrong code."""
        if self.is_wrong:
            return "wrong"
        return "refused" if self.signal is None else "crashes"

    def to_entry(self) -> dict[str, Any]:
        """Gives what a command's JSON says of it."""
        return {"verdict": self.verdict, "reason": self.reason, "log": self.log}

    def report(self) -> Report:
        """Gives the answer of a command that needs the source to build."""
        outline = Outline(f"{self.verdict}: {self.reason}", log_blocks(self.excerpt))
        return Report(self.to_entry(), [outline], csv_columns("verdict reason log"), status=1)

    def to_dict(self) -> dict[str, Any]:
        """Gives its constructor's arguments, with no more of the log than a line of a file can
        hold.
        """
        return {
            "reason": self.reason,
            "log": self.log[:100_000],
            "signal": self.signal,
            "excerpt": self.excerpt,
            "is_wrong": self.is_wrong,
        }


def symptoms_in(log: str) -> tuple[tuple[str, str], ...]:
    """Picks out the compiler's own words for a failure, without its lines and folders."""
    found = re.findall(r"(?:error:|ASSERTION FAILED:|LLVM ERROR:|, function) (.*)", log)
    plain = (re.sub(r"""[^\s'"]*/|, line \d+|0x[0-9a-f]{8,}""", "", words) for words in found)
    return tuple((f"error {n}", words) for n, words in enumerate(dict.fromkeys(plain), start=1))
