"""Decides which of a text's messages are causes, and which only follow from them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from device_tables import Target
from device_tables.checks import checks
from gensim.advice.where import driver_runs
from gensim.driver.calls.kernel_code import MISPLACED_FIELDS
from gensim.launch import Kernel, Launch
from gensim.simulation import simulate

from .messages import Message

_LAUNCHES = {"clEnqueueNDRangeKernel", "clEnqueueTask"}
_MAX_CAUSES = 8
_WRONG_VALUES = re.compile(r"wrong|incorrect|garbage|mismatch|corrupt", re.IGNORECASE)
# The words for a kind of launch that some revisions run wrongly, and one such launch.
_WRONG_LAUNCHES = {
    "The local size does not divide the global size, so the last rows are lost. Round the "
    "global size up, and check the bounds.": (Kernel(), Launch(9, 2)),
    "A SIMD8 group has over 512 work-items, of which some are lost. Use a smaller one.": (
        Kernel(8),
        Launch(1024, 1024),
    ),
}
# For each cause of a status, the check that finds it and a launch that has it.
# Whether a driver answers with that status is simulated.
_CAUSES = {
    "the local size does not divide the global size": ("divides", Kernel(), Launch(9, 2)),
    "the local size has a zero": ("zero-local", Kernel(), Launch(8, 0)),
    "the local size is not the kernel's reqd_work_group_size": (
        "required-local",
        Kernel(required_local=4),
        Launch(8, 8),
    ),
    "no local size is given, and Beignet's pick is not the kernel's reqd_work_group_size": (
        "required-local",
        Kernel(required_local=4),
        Launch(8),
    ),
    "the group is over the kernel's limit": ("oversize", Kernel(), Launch(2**14, 2**14)),
    "the kernel is SIMD8 with SLM or a barrier, and the group is over 512": (
        "half-slice",
        Kernel(8, True),
        Launch(520, 520),
    ),
    "the kernel takes too much __local memory": (
        "local-memory",
        Kernel(slm_bytes=2**20),
        Launch(8, 8),
    ),
    "the kernel spills too many registers": ("scratch", Kernel(scratch_bytes=2**32), Launch(8, 8)),
}


def diagnoses(messages: Sequence[Message], targets: Sequence[Target]) -> list[Message]:
    """Gives the messages that no other explains, each with its evidence.

    A status is left out if the driver's checks give no cause for it, or too many to help.
    """

    def is_explained(message: Message) -> bool:
        refined = {line for each in messages if each.refines == message.code for line in each.lines}
        is_refined = bool(refined) and refined.issuperset(message.lines)
        return is_refined or any(message.code in each.explains for each in messages)

    def evidence(message: Message) -> Iterator[str]:
        for other in messages:
            if other.code in message.explains:
                yield from other.lines
                yield from evidence(other)

    return [
        evolve(
            each,
            evidence=tuple(
                line for line in dict.fromkeys(evidence(each)) if line not in each.lines
            ),
        )
        for each in messages
        if not is_explained(each)
        and (each.meaning or 0 < len(causes_of(each, targets) or ()) <= _MAX_CAUSES)
    ]


def causes_of_wrong_values(lines: Sequence[str], targets: Sequence[Target]) -> list[str]:
    """Gives the usual ways in which these drivers compute wrongly, if a line tells of that."""
    if not any(map(_WRONG_VALUES.search, lines)):
        return []
    launches = [
        cause
        for cause, (kernel, launch) in _WRONG_LAUNCHES.items()
        if any(simulate(target, kernel, launch).verdict == "wrong" for target in targets)
    ]
    calls = [
        f"{checks()[name].cause}. {checks()[name].remedy}"
        for name in ("stale-constant", "constant-offset")
        if any(name in target.capabilities.checks for target in targets)
    ]
    return [*launches, *calls, MISPLACED_FIELDS]


def calls_of(message: Message, targets: Sequence[Target]) -> set[str]:
    """Finds the functions that the message's lines name."""
    named = set(re.findall(r"\bcl[A-Z]\w+", " ".join(message.lines)))
    return named & {name for target in targets for name in target.capabilities.functions}


def causes_of(message: Message, targets: Sequence[Target]) -> list[str] | None:
    """Gives each cause for which these drivers return a status from the text's calls."""
    if message.status is None:
        return None
    calls, drivers_by_cause = calls_of(message, targets), defaultdict(list)
    # No cause of a launch's status depends on the GPU.
    by_driver = {target.driver: target for target in targets}
    for driver, target in by_driver.items():
        for cause, (name, kernel, launch) in _CAUSES.items() if message.sizing != "no" else ():
            stop = simulate(target, kernel, launch).outcome.stop
            if (
                stop
                and (stop.check, stop.status) == (name, message.status)
                and (not calls or calls & _LAUNCHES or message.sizing == "yes")
            ):
                drivers_by_cause[cause].append(driver)
        made = {n for each in targets if each.driver == driver for n in each.capabilities.checks}
        for name, check in checks().items():
            if (
                check.status == message.status
                and name in made
                and any(map(check.is_made_by, calls or target.capabilities.functions))
            ):
                remedy = "" if "{" in check.remedy else f" {check.remedy}"
                drivers_by_cause[f"{check.cause}.{remedy}"].append(driver)
    causes = [
        cause if len(drivers) == len(by_driver) else f"{cause} (under {driver_runs(drivers)})"
        for cause, drivers in drivers_by_cause.items()
    ]
    return causes if causes or message.sizing != "no" else None
