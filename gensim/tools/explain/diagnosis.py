"""Separates a text's root causes from their consequences, and lists the causes of error codes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import evolve

from device_tables import Target
from device_tables.checks import Check, checks
from gensim.advice.case_descriptions import describe_drivers
from gensim.driver.calls.miscompilations import STRUCT_LAYOUT_ADVICE
from gensim.launch import Kernel, Launch
from gensim.simulation import simulate
from gensim.tools.check.codes import BUILD_CODES

from .messages import Message
from .symptoms import OPENCL_FUNCTION

_LAUNCH_FUNCTIONS = {"clEnqueueNDRangeKernel", "clEnqueueTask"}
_MAX_CAUSES = 8
# What a program that has no device gets from its later calls.
_FOLLOW_FROM_NO_DEVICE = "-1 -30 -32 -33 -34 -36 -38 -1001 crash no-device-found".split()
_ENDINGS = {"crash-in-call": ("SIGSEGV", "SIGABRT"), "hang-in-call": ("hangs",)}
_WRONG_VALUE_WORDS = re.compile(r"wrong|incorrect|garbage|mismatch|corrupt", re.IGNORECASE)
_INTERMITTENT_WORDS = re.compile(
    r"intermitt|sometimes|occasional|random|sporadic|flicker|now and then|every few|every so often",
    re.IGNORECASE,
)
# Kinds of launch that some revisions run incorrectly. Maps each description to an example launch.
_WRONG_LAUNCHES = {
    "The local size does not divide the global size, so the last rows never run. Round the "
    "global size up, and check the bounds in the kernel.": (Kernel(), Launch(9, 2)),
    "A work-group of a SIMD8 kernel has over 512 work-items, so some of them never run. Use a "
    "smaller local size.": (
        Kernel(8),
        Launch(1024, 1024),
    ),
}
# Maps each cause of a launch error to the check that detects it and an example kernel and launch.
# Simulating the example shows which error code a revision returns for that cause.
_LAUNCH_ERROR_CAUSES = {
    "the local size does not divide the global size": ("divides", Kernel(), Launch(9, 2)),
    "the local size contains a zero": ("zero-local", Kernel(), Launch(8, 0)),
    "the local size is not the kernel's reqd_work_group_size": (
        "required-local",
        Kernel(required_local=4),
        Launch(8, 8),
    ),
    "no local size is given, and Beignet's choice is not the kernel's reqd_work_group_size": (
        "required-local",
        Kernel(required_local=4),
        Launch(8),
    ),
    "the work-group exceeds the kernel's limit": ("oversize", Kernel(), Launch(2**14, 2**14)),
    "the kernel is SIMD8 with SLM or a barrier, and the work-group has over 512 work-items": (
        "half-slice",
        Kernel(8, True),
        Launch(520, 520),
    ),
    "the kernel uses too much __local memory": (
        "local-memory",
        Kernel(slm_bytes=2**20),
        Launch(8, 8),
    ),
    "the kernel spills too many registers": ("scratch", Kernel(scratch_bytes=2**32), Launch(8, 8)),
}


def lacks_device(message: Message, lists_device: bool) -> bool:
    """Returns whether a message shows that there is no working device."""
    return message.no_device == "shown" or (message.no_device == "implied" and not lists_device)


def _with_implied_consequences(messages: Sequence[Message], lists_device: bool) -> list[Message]:
    """Extends each message's `explains` with the consequences that many messages share."""
    cause = next((each for each in messages if each.no_device != "no" and not lists_device), None)
    follow_ons = [
        message.code
        for message in messages
        if cause and message is not cause and message.code in _FOLLOW_FROM_NO_DEVICE
    ]
    extended = []
    for message in messages:
        explains, meaning = message.explains, message.meaning
        explains += tuple(follow_ons) if message is cause else ()
        if "crash" in explains and message.code != "crash-in-call":
            explains += ("crash-in-call",)
        if message.next_step.startswith("gensim kernels"):  # It says why a build failed.
            explains += tuple(BUILD_CODES.values())
        if message.unless_listed and not follow_ons:
            meaning += f" {message.unless_listed}"
        extended.append(evolve(message, explains=explains, meaning=meaning))
    return extended


def root_causes(
    messages: Sequence[Message], targets: Sequence[Target], lists_device: bool
) -> list[Message]:
    """Returns the messages that no other message explains, with their consequences as evidence.

    A message that has no `meaning` in messages.toml is omitted if the driver's checks provide no
    cause for it, or too many causes to be useful. A missing device comes first. `lists_device` is
    whether the text shows a working device of Beignet's.
    """
    messages = [each for each in messages if each.code not in _ENDINGS or causes_of(each, targets)]
    messages = _with_implied_consequences(messages, lists_device)
    messages.sort(key=lambda message: not lacks_device(message, lists_device))

    def is_explained(message: Message) -> bool:
        refined = {
            line for other in messages if other.refines == message.code for line in other.lines
        }
        is_refined = bool(refined) and refined.issuperset(message.lines)
        return is_refined or any(message.code in other.explains for other in messages)

    def evidence(message: Message) -> Iterator[str]:
        for other in messages:
            if other.code in message.explains:
                yield from other.lines
                yield from evidence(other)

    return [
        evolve(
            message,
            evidence=tuple(
                line for line in dict.fromkeys(evidence(message)) if line not in message.lines
            ),
        )
        for message in messages
        if not is_explained(message)
        and (message.meaning or 0 < len(causes_of(message, targets) or ()) <= _MAX_CAUSES)
    ]


def causes_of_wrong_values(lines: Sequence[str], targets: Sequence[Target]) -> list[str]:
    """Returns the known causes of wrong results on `targets`, if any line reports wrong results.

    Races come first if the results are wrong only some of the time.
    """
    if not any(map(_WRONG_VALUE_WORDS.search, lines)):
        return []
    launches = [
        cause
        for cause, (kernel, launch) in _WRONG_LAUNCHES.items()
        if any(simulate(target, kernel, launch).verdict == "wrong" for target in targets)
    ]
    races = _explain_checks(("reordered", "overtaken", "stale-constant"), targets)
    named = set(OPENCL_FUNCTION.findall(" ".join(lines)))
    of_named_calls = [
        name
        for name, check in checks().items()
        if check.status == 0 and not check.is_race and any(map(check.applies_to, named))
    ]
    calls = _explain_checks(list(dict.fromkeys([*of_named_calls, "constant-offset"])), targets)
    if any(map(_INTERMITTENT_WORDS.search, lines)):
        return [*races, *launches, *calls, STRUCT_LAYOUT_ADVICE]
    if of_named_calls and not named & _LAUNCH_FUNCTIONS:
        return [*calls, *races, *launches, STRUCT_LAYOUT_ADVICE]
    return [*launches, *races, *calls, STRUCT_LAYOUT_ADVICE]


def _explain_checks(names: Sequence[str], targets: Sequence[Target]) -> list[str]:
    """Returns the explanation of each named check that any of the targets has."""
    return [
        checks()[name].explanation
        for name in names
        if any(name in target.capabilities.checks for target in targets)
    ]


def functions_named_with(message: Message, targets: Sequence[Target]) -> set[str]:
    """Returns the OpenCL functions that are named on the lines where the message was found."""
    named = set(re.findall(r"\bcl[A-Z]\w+", " ".join(message.lines)))
    return named & {name for target in targets for name in target.capabilities.functions}


def causes_of(message: Message, targets: Sequence[Target]) -> list[str] | None:
    """Returns the reasons why the calls named in the text can return the message's error code.

    A crash or hang in a named call has causes too. Returns None for any other message, or if the
    code is unrelated to launch sizes and no check in the targets' revisions returns it.
    """
    if message.code in _ENDINGS:
        return _causes_of_ending(message, targets)
    if message.status is None:
        return None
    calls, drivers_by_cause = functions_named_with(message, targets), defaultdict(list)
    # The causes of launch errors do not depend on the GPU, so one target per revision is enough.
    by_driver = {target.driver: target for target in targets}
    for driver, target in by_driver.items():
        for cause, (name, kernel, launch) in (
            _LAUNCH_ERROR_CAUSES.items() if message.sizing != "no" else ()
        ):
            stop = simulate(target, kernel, launch).outcome.stop
            if (
                stop
                and (stop.check, stop.status) == (name, message.status)
                and (not calls or calls & _LAUNCH_FUNCTIONS or message.sizing == "yes")
            ):
                drivers_by_cause[cause].append(driver)
        driver_checks = {
            name
            for other in targets
            if other.driver == driver
            for name in other.capabilities.checks
        }
        for name, check in checks().items():
            if (
                check.status == message.status
                and name in driver_checks
                and any(map(check.applies_to, calls or target.capabilities.functions))
            ):
                drivers_by_cause[_describe_check(check)].append(driver)
    causes = _with_revisions(drivers_by_cause, targets)
    return causes if causes or message.sizing != "no" else None


def _causes_of_ending(message: Message, targets: Sequence[Target]) -> list[str] | None:
    """Returns the reasons why the calls that are named with a crash or a hang can end that way."""
    text = " ".join(message.lines)
    endings = set(_ENDINGS[message.code])
    if re.search("segmentation|segfault|sigsegv", text, re.IGNORECASE):
        endings.discard("SIGABRT")
    elif re.search("abort|sigabrt", text, re.IGNORECASE):
        endings.discard("SIGSEGV")
    drivers_by_cause: dict[str, dict[str, None]] = defaultdict(dict)
    for function in dict.fromkeys(OPENCL_FUNCTION.findall(text)):
        for target in targets:
            is_missing = function not in (
                *target.capabilities.functions,
                *target.capabilities.extension_functions,
            )
            for name in ("no-function",) if is_missing else target.capabilities.checks:
                check = checks()[name]
                applies = check.applies_to(function) and is_missing == (name == "no-function")
                if applies and check.ends in endings:
                    drivers_by_cause[_describe_check(check, function)][target.driver] = None
    return _with_revisions(drivers_by_cause, targets) or None


def _describe_check(check: Check, function: str = "") -> str:
    """Returns a check's cause, and its remedy unless that needs values from the call."""
    remedy = "" if "{" in check.remedy else f" {check.remedy_for(function)}"
    return f"{check.cause}.{remedy}"


def _with_revisions(
    drivers_by_cause: Mapping[str, Collection[str]], targets: Sequence[Target]
) -> list[str]:
    """Returns the causes, each with its revisions unless all of the targets' revisions have it."""
    count = len({target.driver for target in targets})
    return [
        cause if len(drivers) == count else f"{cause} (under {describe_drivers(list(drivers))})"
        for cause, drivers in drivers_by_cause.items()
    ]
