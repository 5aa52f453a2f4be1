"""run(): any OpenCL program computes on the host's device, and sees a GPU under Beignet."""

import signal
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from device_tables import GensimError, Target
from device_tables.errors import must_be
from device_tables.revision_names import LAST_RELEASE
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
from .layer.library import layer_in, try_loader
from .layer.server import LayerServer
from .outcome import ProgramOutcome
from .session.answering import Session
from .session.hiding import checked_names
from .settings import Settings
from .supervision import supervise

_NO_CALL = (
    "The program never loaded gensim's OpenCL layer. It made no OpenCL call, or it clears its "
    "environment, or it has a loader of its own that is too old for layers."
)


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
    outcome = ProgramOutcome()
    with holding_signals(then_deliver=True) as received, plain_temporary_folder() as folder:
        library = layer_in(Path(folder))
        # A program may bring a loader of its own, so what the system's lacks is told only if no
        # call comes.
        loaders_lack = try_loader(library)
        for target in targets:
            if not received:
                one_run = _run_once(command, target, settings, library, received)
                if loaders_lack and _NO_CALL in one_run.gaps:
                    raise GensimError(loaders_lack)
                outcome.add(one_run, name_target=len(targets) > 1)
        if skipped := [target.device for target in targets if target not in outcome.targets]:
            outcome.gaps.append(
                f"Nothing is vouched for on {listed(skipped)}, as gensim was stopped first."
            )
        outcome.targets = outcome.targets or targets
        outcome.judge()
        if (outcome.launches or outcome.failed_builds) and (compiler := find_compiler()):
            outcome.notes.append(compiler.note_on_its_facts(outcome.targets))
        if hidden:
            outcome.notes.append(
                f"The program was not shown {listed(hidden)}, and takes another path on Beignet "
                "if it looks for that."
            )
        if received:
            outcome.program_status = outcome.program_status or 128 + received[0]
            name = signal.Signals(received[0]).name
            outcome.notes.append(f"gensim was sent {name}, so later launches may be missing.")
    return outcome


def _run_once(
    command: Sequence[str], target: Target, settings: Settings, library: Path, received: list[int]
) -> ProgramOutcome:
    """Runs the program for one target.

    `received` fills with the signals that are to be passed on.
    """
    status_line = StatusLine()
    with (
        program_environment() as environment,
        closing(Session(target, settings)) as session,
        LayerServer(library, session.answer) as server,
    ):
        watch = BypassWatch(server.callers)

        def look(processes: dict[int, str]) -> None:
            watch.look(processes)
            status_line.show(session.builds.longest_under_way)

        ending = supervise(
            command,
            environment | server.variables,
            stdout_to_stderr=settings.stdout_to_stderr,
            received=received,
            look=look,
        )
        session.builds.abandon()
    status_line.show("")
    outcome = session.outcome(server.repeats)
    outcome.gaps += server.gaps + (watch.gaps() if server.callers else [_NO_CALL])
    outcome.add_ending(ending)
    if (cut_short := server.cut_short - watch.replaced) and not ending.status and not outcome.gaps:
        outcome.untested.append(
            f"The rest of {counted(len(cut_short), 'process')} that used OpenCL and did not end "
            "in the ordinary way, as after a crash, a timeout or a closed pipe. Later launches "
            "may be missing."
        )
    if not outcome.launches and not outcome.gaps:
        outcome.gaps.append("The program used OpenCL, but launched no kernel.")
    return outcome
