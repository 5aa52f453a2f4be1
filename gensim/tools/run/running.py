"""Runs any OpenCL program on a real driver, while showing it an Intel GPU under Beignet."""

import signal
import textwrap
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from device_tables import GensimError, Target
from device_tables.errors import must_be
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers, select_targets
from gensim.compiler import find_compiler
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.output.wording import counted, listed
from gensim.system.folders import plain_temporary_folder
from gensim.system.optional import require
from gensim.system.progress import StatusLine
from gensim.system.signals import deferring_signals

from .environment import program_environment
from .layer.bypass import BypassWatch
from .layer.library import install_layer
from .layer.loaders import Loader, find_loader
from .layer.server import LayerServer
from .outcome import ProgramOutcome
from .session.answering import Session
from .session.hiding import names_to_hide
from .settings import Settings
from .standard_input import repeatable_input
from .supervision import supervise

_LAYER_NOT_LOADED = (
    "The program never loaded gensim's OpenCL layer. Either it made no OpenCL call, it clears its "
    "environment, or it bundles an ICD loader that is too old to support layers."
)


class _SingleRun(NamedTuple):
    """The result of running the program once, on one GPU."""

    outcome: ProgramOutcome
    programs: set[str]
    """The command lines of the processes that used OpenCL."""
    backend: str


def run(
    command: Sequence[str],
    devices: Devices,
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = DEBIAN,
    platform: str | None = None,
    stdout_to_stderr: bool = False,
    keep_going: bool = False,
    hide: Sequence[str] = (),
) -> ProgramOutcome:
    """Runs an OpenCL program against simulated GPUs, and checks every call that it makes.

    The program runs once for each GPU and driver. It sees Beignet's device, limits and errors,
    while a real OpenCL driver (the backend, such as PoCL) computes its results. This needs Linux, a
    C compiler with the OpenCL headers, an ICD loader that supports layers, and an OpenCL device.

    If this process receives SIGINT, SIGTERM, SIGHUP or SIGQUIT, the signal is forwarded to the
    program, and is delivered to this process after the program has exited.

    Args:
        command: The program and its arguments, such as `["./app", "image.png"]`.
        devices: The GPU to simulate, or several. Each is a product name ("HD 4600"), a key
            ("hsw-gt2"), a PCI id, a family or a `Device`.
        kernel: Kernel properties, such as the SIMD width, to assume for every kernel. By default
            the properties come from Beignet's compiler, if it is installed.
        driver: The revision of Beignet or a fork from `load_tables`, or several. The default is
            Debian's build.
        platform: Part of the name of the OpenCL platform to use as the backend.
        stdout_to_stderr: Whether to redirect the program's standard output to standard error.
        keep_going: Whether a build that crashes Beignet's compiler returns an error, instead of
            crashing the program. One run can then list every bad kernel.
        hide: The extensions, image formats and channel orders to hide from the program.

    Returns:
        The findings on all the GPUs. Call the outcome's `exit_status` to learn whether the program
        passed.

    Raises:
        InputError: If an argument is invalid, or the program cannot be started.
        GensimError: If a requirement is missing, such as an OpenCL device or the psutil package,
            or a signal arrives before the program has started.
    """
    if isinstance(command, str) or not isinstance(command, Sequence) or not command:
        raise must_be("command", "a list of arguments, such as ['./app', 'image.png']", command)
    targets = select_targets(devices, driver, per_product=True)
    hidden = names_to_hide(hide, targets)
    settings = Settings(as_spec(kernel), platform, keep_going, stdout_to_stderr, hidden)
    require("psutil", extra="run")
    outcome, runs = ProgramOutcome(), []
    with (
        deferring_signals(then_deliver=True) as received,
        plain_temporary_folder() as folder,
        repeatable_input(len(targets)) as standard_input,
    ):
        library = install_layer(Path(folder))
        loader = find_loader(library, command[0])
        for target in targets:
            if not received and not standard_input.error:
                with standard_input.for_one_run() as stdin:
                    runs.append(
                        _run_once(command, target, settings, library, loader, stdin, received)
                    )
                if loader.missing_message and not runs[0].programs:
                    raise GensimError(loader.missing_message)
        if not runs:
            raise GensimError(f"received {_signal_name(received[0])} before the program started")
        for one_run in runs:
            _report_missing_work(one_run, runs)
            outcome.add(one_run.outcome, name_target=len(targets) > 1)
        if standard_input.error:
            outcome.gaps.append(
                "gensim could not copy standard input to replay it for each GPU: "
                f"{standard_input.error.strerror}. Redirect the input from a file, which needs no "
                "copy. If the disk is full, you can also set TMPDIR to another folder."
            )
        if skipped := [target.device for target in targets if target not in outcome.targets]:
            outcome.gaps.append(f"gensim stopped before it ran the program on {listed(skipped)}.")
        outcome.judge()
        if (outcome.launches or outcome.failed_builds) and (compiler := find_compiler()):
            outcome.notes.append(compiler.provenance_note(outcome.targets))
        if runs[0].backend and any(one_run.outcome.host_fell_short for one_run in runs):
            outcome.notes.append(f"The backend is {runs[0].backend}.")
        if hidden:
            outcome.notes.append(
                f"gensim hid {listed(hidden)} from the program. Real Beignet hides nothing, so "
                "the program may take a different code path there."
            )
        if received:
            outcome.program_status = outcome.program_status or 128 + received[0]
            outcome.host_fell_short = False
            name = _signal_name(received[0])
            outcome.notes.append(f"gensim received {name}, so later launches may be missing.")
    return outcome


def _signal_name(number: int) -> str:
    return signal.Signals(number).name


def _report_missing_work(one_run: _SingleRun, runs: list[_SingleRun]) -> None:
    """Reports a run that launched no kernel, or skipped a program that ran on another GPU."""
    programs, outcome = one_run.programs, one_run.outcome
    # Compare counts rather than names, because a program may have a random name in every run.
    fullest_run = max(runs, key=lambda other: len(other.programs))
    if len(fullest_run.programs) > len(programs):
        missing = [
            textwrap.shorten(command_line, 200)
            for command_line in sorted(fullest_run.programs - programs)
        ]
        (outcome.untested if programs else outcome.gaps).append(
            f"{listed(missing, 4)} used OpenCL on {fullest_run.outcome.targets[0].device}, but "
            f"did not run on {outcome.targets[0].device}. If a tool such as make skipped work "
            "that looked up to date, force it (`make -B`), or clean up at the start of the command."
        )
    elif not programs and not outcome.gaps:
        outcome.gaps.append(_LAYER_NOT_LOADED)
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
) -> _SingleRun:
    """Runs the program once, on one simulated GPU and driver.

    The caller appends the signals that gensim receives to `received`, and they are forwarded to the
    program.
    """
    status_line = StatusLine()
    with (
        program_environment() as environment,
        closing(Session(target, settings)) as session,
        LayerServer(library, session.answer, session.memory_of) as server,
    ):
        watch = BypassWatch(server.callers)

        def on_poll(processes: list[int]) -> None:
            watch.look(processes)
            status_line.show(session.builds.longest_in_progress)

        ending = supervise(
            command,
            environment | loader.variables | server.variables,
            stdin=stdin,
            stdout_to_stderr=settings.stdout_to_stderr,
            received=received,
            on_poll=on_poll,
        )
        session.builds.abandon()
    status_line.show("")
    outcome = session.outcome(server.repeats)
    outcome.gaps += server.gaps + watch.gaps()
    outcome.add_ending(ending)
    commands = {caller.pid: line for caller, line in server.callers.items()}
    if (
        (interrupted_pids := server.interrupted_pids - watch.exec_pids)
        and not ending.status
        and not outcome.gaps
    ):
        names = [
            textwrap.shorten(commands.get(pid, "a forked child"), 200)
            for pid in sorted(interrupted_pids)
        ]
        outcome.untested.append(
            f"{counted(len(interrupted_pids), 'process')} ({listed(names, 4)}) used OpenCL and "
            "then ended abnormally, for example by crashing, timing out or being killed. Later "
            "launches may be missing."
        )
    return _SingleRun(outcome, set(server.callers.values()), session.backend)
