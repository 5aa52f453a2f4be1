"""The error that describes a failed build."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from device_tables import GensimError
from gensim.output.blocks import Outline, Report, csv_columns, log_blocks

from .quoting import MAX_QUOTED_LINES, SuspectLines


class BuildError(GensimError):
    """Beignet's compiler rejected the source, crashed, or is known to compile it incorrectly.

    This is a finding about the program, so it is not an `InputError`.

    Attributes:
        reason: An explanation of the failure, with a workaround if one is known.
        log: The compiler output. It may be empty.
        signal: The number of the signal that terminates the program during the build, 0 if the
            compiler calls exit(), or None if there is no crash.
        excerpt: The most relevant lines of the log, followed by any suspect source lines.
        log_excerpt: The part of `excerpt` that the constructor was given. The default is the
            start of the log.
        is_wrong: Whether the source builds, but Beignet is known to generate incorrect code.
        suspects: The source lines in which a text search found a likely cause of a crash.
        verdict: "refused" if the build fails, "crashes" if it terminates the program, or "wrong"
            if it generates incorrect code.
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
        return (
            *self.log_excerpt,
            *(line for suspect in self.suspects for line in suspect.quoted()),
        )

    @property
    def verdict(self) -> Literal["refused", "crashes", "wrong"]:
        """The kind of failure: "refused" (build error), "crashes" or "wrong" (incorrect code)."""
        if self.is_wrong:
            return "wrong"
        return "refused" if self.signal is None else "crashes"

    def to_json_fields(self) -> dict[str, Any]:
        """Returns the verdict, reason and log, for a command's JSON output."""
        return {"verdict": self.verdict, "reason": self.reason, "log": self.log}

    def report(self) -> Report:
        """Returns the report that a command prints when this build failure stops it."""
        outline = Outline(f"{self.verdict}: {self.reason}", log_blocks(self.excerpt))
        return Report(self.to_json_fields(), [outline], csv_columns("verdict reason log"), status=1)

    def to_dict(self) -> dict[str, Any]:
        """Returns the constructor arguments that recreate this error from a saved run.

        The log is truncated, so that the result fits on one line of the file.
        """
        return {
            "reason": self.reason,
            "log": self.log[:100_000],
            "signal": self.signal,
            "excerpt": self.excerpt,
            "is_wrong": self.is_wrong,
        }


def symptoms_in(log: str) -> tuple[tuple[str, str], ...]:
    """Returns the distinct error messages in a build log, as ("error N", message) pairs.

    Line numbers, folders and addresses are removed, so that one failure always has the same
    messages.
    """
    messages = re.findall(r"(?:error:|ASSERTION FAILED:|LLVM ERROR:|, function) (.*)", log)
    normalised = (
        re.sub(r"""[^\s'"]*/|, line \d+|0x[0-9a-f]{8,}""", "", message) for message in messages
    )
    return tuple(
        (f"error {n}", message) for n, message in enumerate(dict.fromkeys(normalised), start=1)
    )
