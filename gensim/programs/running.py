"""run(): any OpenCL program computes on the host's device, and sees a GPU under Beignet."""

import os
import subprocess
from collections.abc import Sequence

from device_tables import GensimError
from device_tables.errors import must_be
from device_tables.revision_names import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.children import child_command
from gensim.compiler import HOW_TO_GET, find_compiler
from gensim.launch import Kernel, KernelSpec, as_spec
from gensim.wording import listed

from . import layer, wire
from .outcome import ProgramOutcome, check_on
from .session import Session
from .supervision import Ending, supervise

# They choose a platform by its name or its place, and the program now sees just one, under another name.
_PLATFORM_CHOICES = ("PYOPENCL_CTX", "PYOPENCL_TEST")


def run(
    command: Sequence[str],
    devices: Devices,
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
    platform: str | None = None,
    stdout_to_stderr: bool = False,
) -> ProgramOutcome:
    """Runs the command once for each device and driver. `platform` is part of the name of the one that computes."""
    if isinstance(command, str) or not isinstance(command, Sequence) or not command:
        raise must_be("command", "a list of words, such as ['./app', 'image.png']", command)
    targets, flags, outcome = (select_targets(devices, driver, real_parts=True), as_spec(kernel), ProgramOutcome())
    compiler = find_compiler()
    for target in targets:
        session = Session(target, flags, platform)
        ending = _run_once(command, session, stdout_to_stderr, outcome)
        outcome.add_ending(ending, f" on {target.device}" if len(targets) > 1 else "")
        if ending.interruption or session.error:
            break

    if outcome.launches:
        made_for = {pair for record in outcome.launches for pair in record.made_for}
        outcome.judgements = check_on(outcome.launches, [t for t in targets if (str(t.device), t.driver) in made_for])
    if compiler and (outcome.launches or outcome.failed_builds):
        outcome.notes.append(compiler.whose_facts(targets))
    elif outcome.launches and flags.simd is None:
        outcome.notes.append(
            f"Without Beignet's compiler, every kernel was assumed to build, at SIMD16. To get it, {HOW_TO_GET}."
        )
    return outcome


def _run_once(command: Sequence[str], session: Session, stdout_to_stderr: bool, outcome: ProgramOutcome) -> Ending:
    library = str(layer.compiled_layer())
    others = [name for name in os.environ.get("OPENCL_LAYERS", "").split(":") if name and name != library]
    with wire.serving(session.answer) as folder:
        environment = {name: value for name, value in os.environ.items() if name not in _PLATFORM_CHOICES}
        environment |= {"OPENCL_LAYERS": ":".join([library, *others]), "GENSIM_SESSION": str(folder)}
        ending = supervise(command, environment, stdout_to_stderr)
        records = session.records(wire.repeats_in(folder))
        if not session.layer_was_loaded and not ending.interruption:
            _check_the_loader(session, environment)
            outcome.gaps.append(
                "The program never loaded gensim's OpenCL layer. It made no OpenCL call, or it clears its environment, "
                "or it has a loader of its own that is too old for layers."
            )
        elif not records and not session.builds.failed:
            outcome.gaps.append(f"The program used OpenCL, but launched no kernel on {session.target.device}.")
    if session.error and not (records or outcome.launches):
        raise session.error
    _collect(session, outcome)
    outcome.launches += records
    return ending


def _collect(session: Session, outcome: ProgramOutcome) -> None:
    target = session.target
    outcome.targets.append(target)
    outcome.failed_builds += session.builds.failed
    outcome.problems += session.problems
    outcome.notes += session.notes
    if session.error:
        outcome.gaps.append(f"gensim had to end the program: {session.error}.")
    if session.lowered_limits:
        outcome.notes.append(
            f"The host cannot run as much as {target.device}, so the program was shown less, and may choose other "
            f"sizes there: {listed(session.lowered_limits)}."
        )


def _check_the_loader(session: Session, environment: dict[str, str]) -> None:
    """Raises what to install, if no program could have loaded the layer."""
    probe = subprocess.run(
        child_command(layer.__name__), env=environment, capture_output=True, text=True, errors="replace"
    )
    if session.error:
        raise session.error
    if "libOpenCL" in probe.stderr:
        raise GensimError("found no OpenCL loader: install one, such as Debian's ocl-icd-libopencl1")
    if probe.stdout.split()[-1:] == ["0"]:
        raise GensimError(layer.NO_DEVICE)
    if not session.layer_was_loaded:
        raise GensimError("the OpenCL loader is too old for layers: install ocl-icd 2.3 or later, or Khronos' loader")
