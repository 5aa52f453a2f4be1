"""run(): any OpenCL program computes on the host's device, and sees a GPU under Beignet."""

import os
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

from .layer.bypass import BypassWatch
from .layer.library import layer_in, try_loader
from .layer.server import LayerServer
from .outcome import ProgramOutcome
from .session.answering import Session
from .settings import Settings
from .supervision import supervise

# PoCL would compile a kernel again for each local size, and the edge of each uneven launch has its
# own.
_HOSTS_DEFAULTS = {"POCL_WORK_GROUP_SPECIALIZATION": "0"}
# These choose a platform by its name or its place, and the program now sees just one, under another
# name.
_PLATFORM_CHOICES = ("PYOPENCL_CTX", "PYOPENCL_TEST")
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
) -> ProgramOutcome:
    """Runs the command once for each device and driver.

    `platform` is part of the name of the one that computes. A signal for this process is passed on
    to the program, and is then delivered as if it had only been late.
    """
    if isinstance(command, str) or not isinstance(command, Sequence) or not command:
        raise must_be("command", "a list of words, such as ['./app', 'image.png']", command)
    settings = Settings(as_spec(kernel), platform, keep_going, stdout_to_stderr)
    targets = select_targets(devices, driver, real_parts=True)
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
            outcome.notes.append(compiler.whose_facts(outcome.targets))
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
        closing(Session(target, settings)) as session,
        LayerServer(library, session.answer) as server,
    ):
        watch = BypassWatch(library, server.callers)

        def meanwhile(program: int) -> None:
            watch.look(program)
            status_line.show(session.builds.longest_under_way)

        inherited = {
            name: value for name, value in os.environ.items() if name not in _PLATFORM_CHOICES
        }
        environment = _HOSTS_DEFAULTS | inherited | server.variables
        ending = supervise(command, environment, settings.stdout_to_stderr, received, meanwhile)
        session.builds.abandon()
    status_line.show("")
    outcome = session.outcome(server.repeats)
    outcome.gaps += server.gaps + (watch.gaps() if server.callers else [_NO_CALL])
    outcome.add_ending(ending)
    if server.cut_short and not ending.status and not outcome.gaps:
        outcome.untested.append(
            f"The rest of {counted(server.cut_short, 'process')} that used OpenCL and did not end "
            "in the ordinary way, as after a crash, a timeout or a closed pipe. Later launches "
            "may be missing."
        )
    if not outcome.launches and not outcome.gaps:
        outcome.gaps.append("The program used OpenCL, but launched no kernel.")
    return outcome
