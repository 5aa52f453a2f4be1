"""run(): any OpenCL program computes on the host's device, and sees a GPU under Beignet."""

import signal
from collections.abc import Sequence
from contextlib import closing

from device_tables import Target
from device_tables.errors import must_be
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.progress import StatusLine
from gensim.wording import counted, listed

from .layer.entrance import through_layer
from .outcome import ProgramOutcome
from .panel import Panel
from .serving import WayIn
from .settings import Settings
from .signals import holding_signals
from .supervision import supervise

# PoCL would compile a kernel again for each local size, and the edge of each uneven launch has its own.
_HOSTS_DEFAULTS = {"POCL_WORK_GROUP_SPECIALIZATION": "0"}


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
    """Runs the command once for each device and driver. `platform` is part of the name of the one that computes.

    A signal for this process is passed on to the program, and is then delivered as if it had only been late.
    """
    if isinstance(command, str) or not isinstance(command, Sequence) or not command:
        raise must_be("command", "a list of words, such as ['./app', 'image.png']", command)
    settings = Settings(as_spec(kernel), platform, keep_going, stdout_to_stderr)
    return run_program(command, select_targets(devices, driver, real_parts=True), settings)


def run_program(command: Sequence[str], targets: Sequence[Target], settings: Settings) -> ProgramOutcome:
    with holding_signals(then_deliver=True), through_layer(command) as way_in:
        return run_on(way_in, targets, settings)


def run_on(
    way_in: WayIn, targets: Sequence[Target], settings: Settings, shares_runs: bool = False, once: bool = False
) -> ProgramOutcome:
    """With `shares_runs`, a run serves every target that answers as its first does. With `once`, there is no second."""
    outcome, left, runs = ProgramOutcome(), list(targets), 0
    with holding_signals(then_deliver=True) as received:
        while left and not received and not (once and runs):
            with closing(Panel(left if shares_runs else left[:1], settings)) as panel:
                one_run = _run_once(way_in, panel, settings.stdout_to_stderr, received, len(targets) > 1)
            names = listed(target.device for target in one_run.targets)
            outcome.add(one_run, f"On {names}: " if len(one_run.targets) < len(targets) else "")
            left, runs = [target for target in left if target not in one_run.targets], runs + 1
        if left:
            cause = (
                "gensim was stopped first"
                if received
                else f"the program got another answer than it would there, to {listed(panel.misled.values())}"
            )
            outcome.gaps.append(f"Nothing is vouched for on {listed(t.device for t in left)}, as {cause}.")
        if shares_runs and runs > 1:
            outcome.notes.append(
                f"The program ran {runs} times, as these GPUs answer it differently. --once runs it once."
            )
        outcome.targets = outcome.targets or list(targets)
        _judge(outcome)
        if received:
            outcome.program_status = outcome.program_status or 128 + received[0]
            outcome.notes.append(
                f"gensim was sent {signal.Signals(received[0]).name}, so later launches may be missing."
            )
    return outcome


def _run_once(
    way_in: WayIn, panel: Panel, stdout_to_stderr: bool, received: list[int], is_one_of_many: bool
) -> ProgramOutcome:
    status_line = StatusLine()

    def meanwhile(program: int) -> None:
        entrance.look(program)
        panel.prepare()
        status_line.show(panel.under_way)

    with way_in(panel) as entrance:
        environment = {**_HOSTS_DEFAULTS, **entrance.environment}
        ending = supervise(entrance.command, environment, stdout_to_stderr, received, meanwhile)
    status_line.show("")
    outcome = panel.outcome(entrance.repeats)
    outcome.gaps += entrance.gaps
    outcome.add_ending(ending, f" on {listed(target.device for target in outcome.targets)}" if is_one_of_many else "")
    if entrance.cut_short and not ending.status and not outcome.gaps:
        outcome.untested.append(
            f"The rest of {counted(entrance.cut_short, 'process')} that used OpenCL and did not end in the ordinary "
            "way, as after a crash, a timeout or a closed pipe. Later launches may be missing."
        )
    if not panel.was_asked:
        outcome.gaps.append(entrance.silence)
    elif not outcome.launches and not outcome.gaps:
        outcome.gaps.append("The program used OpenCL, but launched no kernel.")
    return outcome


def _judge(outcome: ProgramOutcome) -> None:
    outcome.judge()
    if outcome.launches or outcome.failed_builds:
        from gensim.compiler import find_compiler

        if compiler := find_compiler():
            outcome.notes.append(compiler.whose_facts(outcome.targets))
