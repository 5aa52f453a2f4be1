"""The findings of a run other than failing launches: failed builds, refused calls and races."""

import os
import re
import shlex
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from attrs import field, frozen

from device_tables import Target
from device_tables.checks import checks
from device_tables.errors import must_be
from device_tables.opencl import constant_name
from gensim.compiler import BuildError
from gensim.compiler.errors import symptoms_in
from gensim.driver.calls.options import split_options
from gensim.output.blocks import Code, log_blocks
from gensim.output.wording import counted, joined, listed
from gensim.tools.check.codes import UNDECIDED_RACE
from gensim.tools.check.policy import CallValues, Fault

from .older_runs import parse_old_reason

_ENUM_ARGUMENTS = ("order", "channel_type", "image_type", "code")


@frozen
class FailedBuild:
    """A build that Beignet's compiler rejects, crashes on, or compiles to wrong code."""

    target: Target
    error: BuildError
    site: str | None
    kernels: tuple[str, ...] = ()
    options: str = ""
    source_file: str | None = None
    """The path of a saved copy of the source, with its included files inlined."""
    variables: tuple[str, ...] = ()
    """The program's OCL_ environment variables that affect the compiler, as NAME=VALUE."""
    values: CallValues = ()
    """The digest and macros that identify the source. Empty in saved runs before format 4."""

    @property
    def verdict(self) -> str:
        """The kind of build failure: `refused`, `crashes` or `wrong`."""
        return self.error.verdict

    @property
    def reason(self) -> str:
        """An explanation of why the build fails, and how to fix it."""
        return self.error.reason

    @property
    def subject(self) -> str:
        """A phrase that names the build, used as the subject of its heading in a report."""
        return f"The build of {listed(self.kernels)}" if self.kernels else "A build"

    @property
    def grouping_key(self) -> Hashable:
        """A key shared by the failed builds that a report merges into one entry."""
        return self.reason, self.error.excerpt, self.kernels, self.options, self.source_file

    @property
    def command(self) -> str | None:
        """A `gensim kernels` command that reproduces the failure, or None without the source."""
        options = [f"--options={self.options}"] if self.options else []
        words = [*self.variables, "gensim", "kernels", *self.target.flags(), *options]
        return shlex.join([*words, self.kept_source]) if self.kept_source else None

    @property
    def kept_source(self) -> str | None:
        """The path of the saved source, or None if that file does not exist on this machine."""
        return self.source_file if self.source_file and os.path.isfile(self.source_file) else None

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Yields the one fault that identifies this failed build for --allow and --baseline."""
        # Omit -I and -D, because folders and macro values may differ from run to run.
        words = split_options(re.sub(r"(?<!\S)(-[DUI]) +", r"\1", self.options))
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
        """Returns the fields of the JSON report that are specific to a failed build."""
        fields = {"log": self.error.log, "kernels": list(self.kernels), "options": self.options}
        return fields | {"source_file": self.kept_source, "command": self.command}

    def evidence(self) -> Iterator[str | Code]:
        """Yields the compiler output, the build options and a command to reproduce the failure."""
        yield from log_blocks(self.error.excerpt, self.error.log)
        yield f"Build options: {self.options}" if self.options else "No build options were given."
        if self.command:
            locating = " and find the lines that cause it" if self.verdict == "crashes" else ""
            yield f"The source was saved. To reproduce the failure{locating}, run:"
            yield Code([self.command])
        elif self.source_file:
            yield "The saved source is not on this machine. Run the program again for a new copy."


@frozen
class RefusedCall:
    """An OpenCL call that fails on Beignet, other than a build or a launch with bad sizes."""

    target: Target
    function: str
    kernel: str
    status: int | None
    """The error code, or None if the call crashes, or 0 if it succeeds but corrupts data."""
    reason: str
    site: str | None
    check: str = ""
    """The name of the failed check. Like `values`, it is empty in saved runs before format 4."""
    values: CallValues = ()

    @property
    def verdict(self) -> str:
        """The kind of call failure: `refused`, `crashes` or `wrong-data`."""
        return "crashes" if self.status is None else "refused" if self.status else "wrong-data"

    @property
    def subject(self) -> str:
        """The name of the OpenCL function, followed by the kernel's name if there is one."""
        return f"{self.function} for {self.kernel}" if self.kernel else self.function

    @property
    def grouping_key(self) -> Hashable:
        """A key shared by the refused calls that a report merges into one entry."""
        return self.function, self.kernel, self.reason

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Yields the one fault that identifies this refused call for --allow and --baseline."""
        names = (self.function, self.kernel) if self.verdict == "refused" else ()
        cause, values = (
            (self.check, self.values)
            if self.check
            else parse_old_reason(self.reason, self.function, self.status)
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
        """Returns the fields of the JSON report that are specific to a refused call."""
        return {"kernel": self.kernel or None, "call": self.function, "status": self.status}

    def evidence(self) -> Iterator[str | Code]:
        """Yields a line with the call's arguments, to help the user find it in the program."""
        if shown := [self._format_argument(*pair) for pair in self.values if pair[0] != "given"]:
            yield f"Arguments: {', '.join(shown)}."

    def _format_argument(self, name: str, value: str) -> str:
        """Formats one argument, printing OpenCL constants by name."""
        flags = "map_flags" if self.function.startswith("clEnqueue") else "memory_flags"
        kind = flags if name == "flags" else "enum" if name in _ENUM_ARGUMENTS else ""
        return f"{name} {constant_name(kind, int(value)) if kind and value.isdecimal() else value}"


@frozen
class CallSite:
    """One of the two calls in a race: its function, its kernel and its place in the program."""

    function: str
    kernel: str
    site: str | None

    def __str__(self) -> str:
        kernel = f" of {self.kernel}" if self.kernel else ""
        return f"{self.function}{kernel} at {self.site}" if self.site else self.function + kernel


@frozen
class Race:
    """A call that does not wait for an earlier command, and fails if that command is slow."""

    target: Target
    check: str = field()
    earlier: CallSite
    later: CallSite
    hazard: str = ""
    """The kind of conflict, such as `write-after-read`. Saved runs before format 5 lack it."""
    memory: str = field(default="", eq=False)
    """A description of the memory that the two calls share, if any."""
    is_undecided: bool = False
    """Whether there is no race if the program waits for a callback, which gensim cannot see."""

    @check.validator
    def _is_known(self, _: object, name: str) -> None:
        if name not in checks():
            raise must_be("check", "the name of a check in this version of gensim", name)

    @property
    def site(self) -> str | None:
        """The source line or test that made the later call."""
        return self.later.site

    @property
    def verdict(self) -> str:
        """The possible result of the race: `crashes`, `hangs` or `wrong-data`."""
        return checks()[self.check].verdict

    @property
    def reason(self) -> str:
        """An explanation of what goes wrong, and which wait fixes the race."""
        return checks()[self.check].explanation

    @property
    def subject(self) -> str:
        """A phrase that names the race, used as the subject of its heading in a report."""
        return "An undecided race" if self.is_undecided else "A race"

    @property
    def grouping_key(self) -> Hashable:
        """A key shared by the races that a report merges into one entry."""
        return self.check

    def faults(self, strict: bool) -> Iterator[Fault]:
        """Yields the one fault that identifies this race for --allow and --baseline."""
        yield Fault(
            call=self.later.function,
            kernel=self.later.kernel,
            gpu=str(self.target.device),
            verdict=self.verdict,
            cause=self.check,
            values=(
                ("earlier", joined(self.earlier.function, self.earlier.kernel)),
                *([("hazard", self.hazard)] if self.hazard else []),
                *([("undecided", "true")] if self.is_undecided else []),
            ),
            names=(UNDECIDED_RACE,) if self.is_undecided else (),
        )

    def details(self) -> dict[str, Any]:
        """Returns the fields of the JSON report that are specific to a race."""
        return {
            "kernel": self.later.kernel or None,
            "call": self.later.function,
            "race": self.check,
        }

    def evidence(self) -> Iterator[str | Code]:
        """Yields a line that names the hazard, the two calls and their memory."""
        hazard = f"{self.hazard}: " if self.hazard else ""
        memory = f" ({self.memory})" if self.memory else ""
        yield f"{hazard}{self.later}, after {self.earlier}{memory}"


def undecided_race_messages(races: Sequence[Race]) -> Iterator[str]:
    """Yields one message for each kind of race that only a wait for a callback would prevent."""
    for check in dict.fromkeys(race.check for race in races):
        pairs = dict.fromkeys((r.earlier, r.later, r.hazard) for r in races if r.check == check)
        earlier, later, hazard = next(iter(pairs))
        yield (
            f"Only a callback can order {counted(len(pairs), 'pair')} of conflicting calls, such "
            f"as {later}, after {earlier} ({hazard}). gensim cannot see whether the program waits "
            f"for its callbacks. If it does not, it has the race {check}. Call clWaitForEvents or "
            "clFinish between the two calls, or make the second call inside the callback. If the "
            f"program does wait, add --allow {UNDECIDED_RACE}."
        )


Failure = FailedBuild | RefusedCall | Race
