"""The failures of a running program that are no launch's verdict: builds and other calls."""

import os
import re
import shlex
from collections.abc import Hashable, Iterator
from typing import Any

from attrs import field, frozen

from device_tables import Target
from device_tables.checks import checks
from device_tables.errors import must_be
from device_tables.opencl import constant_name
from gensim.compiler import BuildError
from gensim.compiler.errors import symptoms_in
from gensim.driver.calls.options import option_words
from gensim.output.blocks import Code, log_blocks
from gensim.output.wording import joined, listed
from gensim.tools.check.policy import Fault, Values

from .older_runs import check_and_values_in

_ENUM_ARGUMENTS = ("order", "channel_type", "image_type", "code")


@frozen
class FailedBuild:
    """A source that Beignet's compiler rejects or dies of, or a kernel that it builds wrongly."""

    target: Target
    error: BuildError
    site: str | None
    kernels: tuple[str, ...] = ()
    options: str = ""
    source_file: str | None = None
    """Where its source is kept, with the files that it included."""
    variables: tuple[str, ...] = ()
    values: Values = ()
    """What tells its source from others. Files before format 4 have none."""

    @property
    def verdict(self) -> str:
        """`refused`, `crashes` or `wrong`."""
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
    def grouping_key(self) -> Hashable:
        """What is equal for the failures that a report tells once."""
        return self.reason, self.error.excerpt, self.kernels, self.options, self.source_file

    @property
    def command(self) -> str | None:
        """The command that fails in the same way."""
        options = [f"--options={self.options}"] if self.options else []
        words = [*self.variables, "gensim", "kernels", *self.target.flags(), *options]
        return shlex.join([*words, self.kept_source]) if self.kept_source else None

    @property
    def kept_source(self) -> str | None:
        """The file of its source, unless the cache has dropped it or is another machine's."""
        return self.source_file if self.source_file and os.path.isfile(self.source_file) else None

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives its one fault."""
        # Folders and the values of macros may differ from run to run.
        words = option_words(re.sub(r"(?<!\S)(-[DUI]) +", r"\1", self.options))
        options = " ".join(word for word in words if not word.startswith(("-D", "-I")))
        yield Fault(
            call="clBuildProgram",
            kernel=" ".join(self.kernels),
            gpu=str(self.target.device),
            verdict=self.verdict,
            cause="build",
            values=(*self.values, *symptoms_in(self.error.log), ("options", options)),
            is_partial=not self.values,
            names=(*self.kernels, "build") if self.verdict == "refused" else (),
        )

    def details(self) -> dict[str, Any]:
        """Gives the keys that its JSON has besides those of every failure."""
        about = {"log": self.error.log, "kernels": list(self.kernels), "options": self.options}
        return about | {"source_file": self.kept_source, "command": self.command}

    def evidence(self) -> Iterator[str | Code]:
        """Gives what the report shows below the reason."""
        yield from log_blocks(self.error.excerpt, self.error.log)
        yield f"Its options are: {self.options}" if self.options else "It has no options."
        if self.command:
            locates = ", with the lines that matter" if self.verdict == "crashes" else ""
            yield f"Its source is kept, and this command fails in the same way{locates}:"
            yield Code([self.command])
        elif self.source_file:
            yield "Its source is no longer kept here. Run the program again for a copy."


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
    check: str = ""
    """The name of the check that it fails. Files before format 4 have neither this nor values."""
    values: Values = ()

    @property
    def verdict(self) -> str:
        """`refused`, `crashes` or `wrong-data`."""
        return "crashes" if self.status is None else "refused" if self.status else "wrong-data"

    @property
    def subject(self) -> str:
        """The call, with its kernel if it has one."""
        return f"{self.function} for {self.kernel}" if self.kernel else self.function

    @property
    def grouping_key(self) -> Hashable:
        """What is equal for the failures that a report tells once."""
        return self.function, self.kernel, self.reason

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives its one fault."""
        names = (self.function, self.kernel) if self.verdict == "refused" else ()
        cause, values = (
            (self.check, self.values)
            if self.check
            else check_and_values_in(self.reason, self.function, self.status)
        )
        yield Fault(
            call=self.function,
            kernel=self.kernel,
            gpu=str(self.target.device),
            verdict=self.verdict,
            cause=cause,
            values=(*values, ("status", str(self.status))) if self.status else values,
            is_partial=not self.check,
            names=names,
        )

    def details(self) -> dict[str, Any]:
        """Gives the keys that its JSON has besides those of every failure."""
        return {"kernel": self.kernel or None, "call": self.function, "status": self.status}

    def evidence(self) -> Iterator[str | Code]:
        """Gives the call's arguments, by which it can be found in the program."""
        if shown := [self._argument(*pair) for pair in self.values if pair[0] != "given"]:
            yield f"Arguments: {', '.join(shown)}."

    def _argument(self, name: str, value: str) -> str:
        """Formats one argument, with OpenCL's constants by name."""
        flags = "map_flags" if self.function.startswith("clEnqueue") else "memory_flags"
        kind = flags if name == "flags" else "enum" if name in _ENUM_ARGUMENTS else ""
        return f"{name} {constant_name(kind, int(value)) if kind and value.isdecimal() else value}"


@frozen
class CallSite:
    """One of the two calls of a race."""

    function: str
    kernel: str
    site: str | None

    def __str__(self) -> str:
        kernel = f" of {self.kernel}" if self.kernel else ""
        return f"{self.function}{kernel} at {self.site}" if self.site else self.function + kernel


@frozen
class Race:
    """A call that goes wrong if an earlier command is slow, and that does not wait for it."""

    target: Target
    check: str = field()
    earlier: CallSite
    later: CallSite

    @check.validator
    def _is_known(self, _: object, name: str) -> None:
        if name not in checks():
            raise must_be("check", "one that this gensim knows", name)

    @property
    def site(self) -> str | None:
        """The line or the test of the later call."""
        return self.later.site

    @property
    def verdict(self) -> str:
        """`crashes`, `hangs` or `wrong-data`."""
        return checks()[self.check].verdict

    @property
    def reason(self) -> str:
        """What happens, and the wait that mends it."""
        return f"{checks()[self.check].cause}. {checks()[self.check].remedy}"

    @property
    def subject(self) -> str:
        """What fails, to begin a sentence."""
        return "A race"

    @property
    def grouping_key(self) -> Hashable:
        """What is equal for the failures that a report tells once."""
        return self.check

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Gives its one fault."""
        yield Fault(
            call=self.later.function,
            kernel=self.later.kernel,
            gpu=str(self.target.device),
            verdict=self.verdict,
            cause=self.check,
            values=(("earlier", joined(self.earlier.function, self.earlier.kernel)),),
        )

    def details(self) -> dict[str, Any]:
        """Gives the keys that its JSON has besides those of every failure."""
        return {
            "kernel": self.later.kernel or None,
            "call": self.later.function,
            "race": self.check,
        }

    def evidence(self) -> Iterator[str | Code]:
        """Gives its two calls."""
        yield f"{self.later}, after {self.earlier}"


Failure = FailedBuild | RefusedCall | Race
