"""Runs a whole program under the hooks, in a process of its own, so that no way of dying loses the trace."""

import atexit
import json
import os
import pickle
import runpy
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

from attrs import evolve

from device_tables import Target
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.children import child_command, require_pyopencl
from gensim.compiler import BuildError, find_compiler
from gensim.launch import KernelSpec
from gensim.readers import LaunchRecord
from gensim.readers.json_launches import read_json_lines
from gensim.wording import listed

from .outcome import ProgramOutcome, check_on
from .supervision import Ending, supervise
from .tracing import Trace


def trace_program(
    command: Sequence[str],
    devices: Devices,
    kernel: KernelSpec,
    *,
    driver: Drivers = LAST_RELEASE,
    once: bool = False,
    stdout_to_stderr: bool = False,
) -> ProgramOutcome:
    """Runs `script.py ARGS` or `-m module ARGS` with one target's limits.

    Unless `once`, it runs again for the targets that would have answered one of its questions differently.
    """
    require_pyopencl()
    outcome, left, runs = ProgramOutcome(), select_targets(devices, driver, real_parts=True), []
    while left:
        trace = Trace(left, kernel)
        ending = _run_once(command, trace, stdout_to_stderr, outcome)
        served = list(dict.fromkeys([left[0], *trace.vouched]))
        if left[0] not in trace.vouched:
            outcome.notes.append(f"The host cannot run as much as {left[0].device}, so the program was shown less.")
        runs.append((served, trace.launches))
        outcome.targets += served
        outcome.failed_builds += [failed for failed in trace.failed_builds if failed.target in served]
        outcome.gaps += filter(None, [trace.unseen_processes])
        outcome.add_ending(ending, f" on {listed(t.device for t in served)}" if runs[1:] else "")
        left = [target for target in left if target not in served]
        if left and (once or ending.interruption):
            outcome.gaps.append(trace.why_not_vouched(left))
            break

    for served, launches in runs:
        made_for = tuple((str(t.device), t.driver) for t in served) if runs[1:] or left else ()
        outcome.launches += [evolve(record, made_for=made_for) for record in launches]
    if runs[1:]:
        outcome.notes.append(
            f"The program ran {len(runs)} times, as it asks for limits in which these GPUs differ. --once runs it once."
        )
    if outcome.launches:
        outcome.targets = [t for served, launches in runs if launches for t in served]
        outcome.judgements = check_on(outcome.launches, outcome.targets, kernel)
    if outcome.launches and (compiler := find_compiler()):
        outcome.notes.append(compiler.whose_facts(outcome.targets))
        if not outcome.failed_builds and (unseen := [r.name for r in outcome.launches if not r.compiled]):
            outcome.gaps.append(
                f"Beignet's compiler did not see {listed(unseen)}, whose program was linked or loaded from a binary, "
                "so it is assumed to build. `gensim run` follows a program through linking."
            )
    return outcome


def _run_once(command: Sequence[str], trace: Trace, stdout_to_stderr: bool, outcome: ProgramOutcome) -> Ending:
    with tempfile.TemporaryDirectory() as folder:
        settings, log = Path(folder, "settings"), Path(folder, "log")
        settings.write_bytes(pickle.dumps((trace.targets, trace.defaults)))
        log.touch()
        ending = supervise(child_command(__name__, str(settings), str(log), *command), os.environ, stdout_to_stderr)
        with log.open(encoding="utf-8") as lines:
            counts = Counter(filter(None, map(str.strip, lines)))
    for line, count in counts.items():
        try:
            _replay(line, count, trace)
        except json.JSONDecodeError:
            outcome.gaps.append("The program died while a launch was being written down, so that launch is missing.")
    return ending


def _replay(line: str, count: int, trace: Trace) -> None:
    entry = json.loads(line)
    if "process" in entry:
        trace.add_process(entry["process"])
    elif "misled" in entry:
        trace.add_misled(trace.targets[entry["misled"]], entry["query"])
    elif "unbuilt" in entry:
        trace.add_unbuilt(trace.targets[entry["unbuilt"]], BuildError(*entry["error"]), entry["site"])
    else:
        (record,) = read_json_lines(iter([(1, line)]))
        trace.add(evolve(record, count=count))


class _Log:
    """In the child: writes down at once what the hooks tell, for `_replay` to hand to the parent's trace."""

    def __init__(self, path: str, targets: list[Target]) -> None:
        self._file, self._targets = os.open(path, os.O_WRONLY | os.O_APPEND), targets
        self._misled: set[tuple[Target, str]] = set()

    def _write(self, **entry: object) -> None:
        # It starts with a line break, so that a line which was cut short cannot spoil the next.
        os.write(self._file, f"\n{json.dumps(entry)}".encode())

    def add(self, record: LaunchRecord) -> None:
        self._write(**record.to_saved())

    def add_misled(self, target: Target, query: str) -> None:
        if (target, query) not in self._misled:
            self._misled.add((target, query))
            self._write(misled=self._targets.index(target), query=query)

    def add_unbuilt(self, target: Target, error: BuildError, site: str | None) -> None:
        self._write(unbuilt=self._targets.index(target), error=[error.reason, error.log, error.signal], site=site)

    def add_process(self, command: str) -> None:
        self._write(process=command)


def main(settings: str, log: str, *command: str) -> None:
    """In the child: becomes the program."""
    from .hooks import hooked

    # The hooks outlast the main module, for the program's threads and exit handlers.
    stack = ExitStack()
    atexit.register(stack.close)
    targets, defaults = pickle.loads(Path(settings).read_bytes())
    stack.enter_context(hooked(targets, targets[:1], defaults, _Log(log, targets), sees_forks=True))
    try:
        if command[0] == "-m":
            sys.argv, sys.path[0] = list(command[1:]), os.getcwd()
            runpy.run_module(command[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = list(command), os.path.dirname(os.path.realpath(command[0]))
            # Not runpy.run_path, which takes __main__ away again before exit handlers run.
            script = sys.modules["__main__"] = ModuleType("__main__")
            script.__file__ = os.path.abspath(command[0])
            exec(compile(Path(command[0]).read_bytes(), script.__file__, "exec"), vars(script))
    except (Exception, KeyboardInterrupt) as error:
        # The traceback starts at the program, as it would without us.
        frames = error.__traceback__
        while frames and (frames.tb_frame.f_globals is globals() or frames.tb_frame.f_globals is vars(runpy)):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)
