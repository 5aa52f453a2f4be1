"""The failures of a running program that are no launch's verdict: builds and other calls."""

import re
import shlex
from collections.abc import Hashable, Iterator
from typing import Any

from attrs import frozen

from device_tables import Target
from gensim.compiler import BuildError
from gensim.output.blocks import Code, log_blocks
from gensim.output.wording import listed
from gensim.tools.check.policy import Fault


@frozen
class FailedBuild:
    """A source that Beignet's compiler rejects, or dies of."""

    target: Target
    error: BuildError
    site: str | None
    kernels: tuple[str, ...] = ()
    options: str = ""
    source_file: str | None = None
    """Where its source is kept, with the files that it included."""
    variables: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        """`refused` or `crashes`."""
        return self.error.verdict

    @property
    def reason(self) -> str:
        """Why it fails, and what mends it."""
        return self.error.reason

    @property
    def subject(self) -> str:
        """What failed, to begin a sentence."""
        return f"The build of {listed(self.kernels)}" if self.kernels else "A build"

    @property
    def identity(self) -> Hashable:
        """What is equal for the same failure on another GPU, or from another site."""
        return self.reason, self.error.excerpt, self.kernels, self.options, self.source_file

    @property
    def command(self) -> str | None:
        """The command that fails in the same way."""
        options = [f"--options={self.options}"] if self.options else []
        words = [*self.variables, "gensim", "kernels", *self.target.flags(), *options]
        return shlex.join([*words, self.source_file]) if self.source_file else None

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives its one fault."""
        # Lines move, and folders differ from machine to machine.
        errors = re.findall(r"error: (.*)", self.error.log)
        options = re.sub(r'-I\s*(?:"[^"]*"|\S+)', "", self.options).split()
        cause = " ".join([self.reason, *errors, *options])
        names = ("build", *self.kernels) if self.verdict == "refused" else ()
        yield Fault(self.subject, str(self.target.device), self.verdict, cause, names)

    def details(self) -> dict[str, Any]:
        """Gives the keys that its JSON has besides those of every failure."""
        about = {"log": self.error.log, "kernels": list(self.kernels), "options": self.options}
        return about | {"source_file": self.source_file, "command": self.command}

    def evidence(self) -> Iterator[str | Code]:
        """Gives what the report shows below the reason."""
        yield from log_blocks(self.error.excerpt)
        yield f"Its options are: {self.options}" if self.options else "It has no options."
        if self.command:
            yield "Its source is kept, and this command fails in the same way:"
            yield Code([self.command])


@frozen
class RefusedCall:
    """A call that fails for another reason than a launch's sizes."""

    target: Target
    function: str
    kernel: str
    status: int | None
    """None if the program crashes in it, and 0 if it succeeds with the wrong data."""
    reason: str
    site: str | None

    @property
    def verdict(self) -> str:
        """`refused`, `crashes` or `wrong-data`."""
        return "crashes" if self.status is None else "refused" if self.status else "wrong-data"

    @property
    def subject(self) -> str:
        """The call, with its kernel if it has one."""
        return f"{self.function} for {self.kernel}" if self.kernel else self.function

    @property
    def identity(self) -> Hashable:
        """What is equal for the same failure on another GPU, or from another site."""
        return self.function, self.kernel, self.reason

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives its one fault."""
        names = (self.function, self.kernel) if self.verdict == "refused" else ()
        yield Fault(self.subject, str(self.target.device), self.verdict, self.reason, names)

    def details(self) -> dict[str, Any]:
        """Gives the keys that its JSON has besides those of every failure."""
        return {"kernel": self.kernel or None, "call": self.function, "status": self.status}

    def evidence(self) -> Iterator[str | Code]:
        """Gives nothing, as its reason has all the values."""
        yield from ()


Failure = FailedBuild | RefusedCall
