"""The failures of a running program that are no launch's verdict: failed builds and refused calls."""

import shlex
from collections.abc import Collection
from typing import NamedTuple

from device_tables import Target
from gensim.compiler.errors import BuildError


class FailedBuild(NamedTuple):
    target: Target
    error: BuildError
    site: str | None
    kernels: tuple[str, ...] = ()
    options: str = ""
    source_file: str | None = None
    """Where its source is kept, with the files that it included."""
    variables: tuple[str, ...] = ()

    def is_excused(self, allowed: Collection[str]) -> bool:
        return self.error.verdict == "refused" and any(name in allowed for name in ("build", *self.kernels))

    @property
    def command(self) -> str | None:
        """The one that fails in the same way."""
        options = [f"--options={self.options}"] if self.options else []
        words = [*self.variables, "gensim", "kernels", *self.target.flags(), *options, self.source_file or ""]
        return shlex.join(words) if self.source_file else None


class RefusedCall(NamedTuple):
    """A call that fails for another reason than a launch's sizes."""

    target: Target
    function: str
    kernel: str
    status: int | None
    """None if the program crashes in it."""
    reason: str
    site: str | None

    @property
    def verdict(self) -> str:
        return "crashes" if self.status is None else "refused"

    def is_excused(self, allowed: Collection[str]) -> bool:
        return self.status is not None and any(name and name in allowed for name in (self.function, self.kernel))
