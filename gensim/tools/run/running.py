"""run(): any OpenCL program computes on the host's device, and sees a GPU under Beignet."""

import signal
import textwrap
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from device_tables import GensimError, Target
from device_tables.errors import must_be
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.compiler import find_compiler
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.output.wording import counted, listed
from gensim.system.folders import plain_temporary_folder
from gensim.system.optional import require
from gensim.system.progress import StatusLine
from gensim.system.signals import holding_signals

from .environment import program_environment
from .layer.bypass import BypassWatch
from .layer.library import layer_in
from .layer.loaders import Loader, find_loader
from .layer.server import LayerServer
from .outcome import ProgramOutcome
from .session.answering import Session
from .session.hiding import checked_names
from .settings import Settings
from .standard_input import repeatable_input
from .supervision import supervise

_NO_CALL = (
    "The program never loaded gensim's OpenCL layer. It made no OpenCL call, or it clears its "
    "environment, or it has a loader of its own that is too old for layers."
)


class _Run(NamedTuple):
    """What came of the program on one GPU."""

    outcome: ProgramOutcome
    programs: set[str]
    """The command lines of the processes that used OpenCL."""
    backend: str


def run(
    command: Sequence[str],
    devices: Devices,
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
    platform: str | None = None,
    stdout_to_stderr: bool = False,
    keep_going: bool = False,
    hide: Sequence[str] = (),
) -> ProgramOutcome:
    """Runs the command once for each device and driver.

    `platform` is part of the name of the one that computes. A signal for this process is passed on
    to the program, and is then delivered as if it had only been late.
    """
    if isinstance(command, str) or not isinstance(command, Sequence) or not command:
        raise must_be("command", "a list of words, such as ['./app', 'image.png']", command)
    targets = select_targets(devices, driver, real_parts=True)
    hidden = checked_names(hide, targets)
    settings = Settings(as_spec(kernel), platform, keep_going, stdout_to_stderr, hidden)
    require("psutil", extra="run")
    outcome, runs = ProgramOutcome(), []
    with (
        holding_signals(then_deliver=True) as received,
        plain_temporary_folder() as folder,
        repeatable_input(len(targets)) as standard_input,
    ):
        library = layer_in(Path(folder))
        loader = find_loader(library, command[0])
        for target in targets:
            if not received and not standard_input.error:
                with standard_input.for_one_run() as stdin:
                    runs.append(
                        _run_once(command, target, settings, library, loader, stdin, received)
                    )
                if loader.lack and not runs[0].programs:
                    raise GensimError(loader.lack)
        if not runs:
            raise GensimError(f"it was sent {_name_of(received[0])} before the program had started")
        for one_run in runs:
            _note_what_did_not_run(one_run, runs)
            outcome.add(one_run.outcome, name_target=len(targets) > 1)
        if standard_input.error:
            outcome.gaps.append(
                "gensim could not copy standard input, which each GPU needs: "
                f"{standard_input.error.strerror}. Redirect the input from a file, which needs no "
                "copy. If the disk is full, you can also set TMPDIR to another folder."
            )
        if skipped := [target.device for target in targets if target not in outcome.targets]:
            outcome.gaps.append(f"gensim stopped before it ran the program on {listed(skipped)}.")
        outcome.judge()
        if (outcome.launches or outcome.failed_builds) and (compiler := find_compiler()):
            outcome.notes.append(compiler.note_on_its_facts(outcome.targets))
        if runs[0].backend and any(each.outcome.host_fell_short for each in runs):
            outcome.notes.append(f"The host is {runs[0].backend}.")
        if hidden:
            outcome.notes.append(
                f"The program was not shown {listed(hidden)}, and takes another path on Beignet "
                "if it looks for that."
            )
        if received:
            outcome.program_status = outcome.program_status or 128 + received[0]
            outcome.host_fell_short = False
            name = _name_of(received[0])
            outcome.notes.append(f"gensim was sent {name}, so later launches may be missing.")
    return outcome


def _name_of(number: int) -> str:
    return signal.Signals(number).name


def _note_what_did_not_run(one_run: _Run, runs: list[_Run]) -> None:
    """Writes it down if a run lacks a program that used OpenCL in another, or has no launch."""
    own, outcome = one_run.programs, one_run.outcome
    # A program whose name is random is missing from each, and makes no run the longer one.
    fuller = max(runs, key=lambda other: len(other.programs))
    if len(fuller.programs) > len(own):
        missing = [textwrap.shorten(each, 200) for each in sorted(fuller.programs - own)]
        (outcome.untested if own else outcome.gaps).append(
            f"{listed(missing, 4)} used OpenCL on {fuller.outcome.targets[0].device}, but did not "
            f"run on {outcome.targets[0].device}. If a tool such as make took its work to be done, "
            "force it, as with `make -B`, or clean up first inside the command."
        )
    elif not own and not outcome.gaps:
        outcome.gaps.append(_NO_CALL)
    if not outcome.launches and not outcome.gaps:
        outcome.gaps.append("The program used OpenCL, but launched no kernel.")


def _run_once(
    command: Sequence[str],
    target: Target,
    settings: Settings,
    library: Path,
    loader: Loader,
    stdin: int | None,
    received: list[int],
) -> _Run:
    """Runs the program for one target.

    `received` fills with the signals that are to be passed on.
    """
    status_line = StatusLine()
    with (
        program_environment() as environment,
        closing(Session(target, settings)) as session,
        LayerServer(library, session.answer, session.memory_of) as server,
    ):
        watch = BypassWatch(server.callers)

        def look(processes: list[int]) -> None:
            watch.look(processes)
            status_line.show(session.builds.longest_under_way)

        ending = supervise(
            command,
            environment | loader.variables | server.variables,
            stdin=stdin,
            stdout_to_stderr=settings.stdout_to_stderr,
            received=received,
            look=look,
        )
        session.builds.abandon()
    status_line.show("")
    outcome = session.outcome(server.repeats)
    outcome.gaps += server.gaps + watch.gaps()
    outcome.add_ending(ending)
    commands = {caller.pid: line for caller, line in server.callers.items()}
    if (cut_short := server.cut_short - watch.replaced) and not ending.status and not outcome.gaps:
        names = [textwrap.shorten(commands.get(pid, "a fork"), 200) for pid in sorted(cut_short)]
        outcome.untested.append(
            f"The rest of {counted(len(cut_short), 'process')} ({listed(names, 4)}) that used "
            "OpenCL and did not end in the ordinary way, as after a crash, a timeout or a kill. "
            "Later launches may be missing."
        )
    return _Run(outcome, set(server.callers.values()), session.backend)
