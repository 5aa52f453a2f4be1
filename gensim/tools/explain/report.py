"""Formats the report that `gensim explain` prints."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from device_tables.errors import either
from device_tables.labels import labels
from device_tables.names.revisions import DEBIAN
from gensim.advice.case_descriptions import describe_drivers, describe_targets
from gensim.advice.reasons import describe_result
from gensim.output.blocks import Block, Code, Command, Outline, Report, Table, csv_columns
from gensim.output.wording import counted, format_size, listed
from gensim.simulation import simulate
from gensim.tools.check.judgement import Judgement
from gensim.tools.check.report import finding_blocks

from .diagnosis import functions_named_with
from .explanation import Explanation
from .launches import group_similar_launches
from .machines import Machine
from .messages import Message

_DEBIAN_LABEL = f"{DEBIAN} (Debian's build)"
_CHECK_COMMAND = "gensim check FLAGS --global SIZE --local SIZE"
_MAX_FINDINGS = 3
_MAX_LINES = 10
_SIZING_SENTENCES = {
    "yes": "The launch sizes are the cause.",
    "perhaps": "The launch sizes may be the cause.",
    "no": "The launch sizes are not the cause.",
}


_COLUMNS = """beignet versions drivers gpus eus messages launches unknown not_understood
other_driver causes_of_wrong_values doubts"""


def explain_report(explanation: Explanation) -> Report:
    """Builds the report for an explanation.

    The report leads with the first of these that fails: the driver is Beignet, gensim models its
    version, the GPU is supported, and there is a working device. The failures follow, and then the
    description of the machine.
    """
    blocks: list[Block] = [doubt.text for doubt in explanation.doubts]
    machines = explanation.machines if explanation.is_modelled else []
    blocks += [
        _describe_machine(machine, explanation) for machine in machines if not machine.targets
    ]
    missing_device = explanation.missing_device
    blocks += [_describe_message(message, explanation) for message in missing_device]
    launches = _launch_blocks(explanation) if explanation.judgements else []
    if _failing_launch(explanation):
        blocks, launches = blocks + launches, []
    blocks += [
        _describe_message(message, explanation)
        for message in explanation.pasted.messages
        if message.effect in ("ends", "fails") and message not in missing_device
    ]
    blocks += launches
    if lines := explanation.not_understood:
        omitted = counted(len(lines) - _MAX_LINES, "more line")
        more = [f"For {omitted}, see {labels().to_see_everything}."] if lines[_MAX_LINES:] else []
        heading = "These lines look like failures, but gensim does not know their cause:"
        blocks.append(Outline(heading, [_quoted(lines), *more]))
    if causes := explanation.causes_of_wrong_values:
        points = [f"- {cause}" for cause in causes]
        heading = "Known causes of wrong results without an error include:"
        blocks.append(
            Outline(heading, [*points, *_next_step("gensim run FLAGS -- PROGRAM", explanation)])
        )
    blocks += [
        _describe_message(message, explanation)
        for message in explanation.pasted.messages
        if message.effect in ("harmless", "none")
    ]
    blocks += [_describe_machine(machine, explanation) for machine in machines if machine.targets]
    if explanation.version_is_known and not explanation.machines:
        blocks.append(_describe_driver(explanation))
    if explanation.unknown:
        blocks.append(Outline("Not determined from the text:", explanation.unknown))
    return Report(
        explanation.to_dict, blocks, csv_columns(_COLUMNS), status=explanation.exit_status
    )


def _failing_launch(explanation: Explanation) -> Judgement | None:
    """Returns the worst launch in the text, if a GPU is named and the launch fails on it."""
    return next(
        (
            judgement
            for judgement in explanation.judgements
            if explanation.machines and not judgement.clean
        ),
        None,
    )


def _has_only_unknown_gpus(explanation: Explanation) -> bool:
    return bool(explanation.machines) and not any(
        machine.devices for machine in explanation.machines
    )


def _next_step(command: str, explanation: Explanation) -> list[str | Code]:
    """Returns the suggested next command, with the text's GPU, revision and sizes filled in.

    Returns an empty list if the command needs a GPU, but gensim does not model the text's setup.
    """
    if "FLAGS" in command and (_has_only_unknown_gpus(explanation) or not explanation.is_modelled):
        return []
    flags = next((machine.flags for machine in explanation.machines if machine.flags), [])
    if explanation.judgements:
        launch = explanation.judgements[0].record.launch.to_dict()
        sizes = " ".join(f"--{name} {format_size(size)}" for name, size in launch.items() if size)
        command = re.sub(r"--global SIZE --local SIZE( --source FILE.cl)?", sizes, command)
        if explanation.machines:
            flags = explanation.likeliest_case(explanation.judgements[0])[1].target.flags()
    line = command.replace("FLAGS", shlex.join(flags or ["--device", "GPU"]))
    return ["Run this next:", Command([line])]


def _launch_blocks(explanation: Explanation) -> list[Block]:
    """Describes the outcome of each launch. A launch with many findings gets a table by version."""
    brief = [
        judgement
        for judgement in explanation.judgements
        if len(judgement.findings) <= _MAX_FINDINGS
    ]
    tabulated = {
        judgement.record: judgement
        for judgement in explanation.judgements
        if len(judgement.findings) > _MAX_FINDINGS
    }
    blocks: list[Block] = [
        f"The launches in the text, checked under {describe_targets(explanation.targets)}:"
    ]
    blocks += finding_blocks(brief)
    similar = {
        judgement.record: explanation.others_like(judgement) for judgement in explanation.judgements
    }
    for first, others in group_similar_launches(tabulated).items():
        blocks.append(_outcomes_by_version(tabulated[first], explanation))
        similar[first] = [*similar[first], *others]
    blocks += [
        f"{judgement.heading} has valid sizes."
        for judgement in brief
        if judgement.clean and not judgement.cautions
    ]
    blocks += [
        f"The result for {judgement.heading} also applies to "
        f"{listed((f'{other.name}: {other.launch}' for other in others), 4)}."
        for judgement in explanation.judgements
        if (others := similar[judgement.record])
    ]
    if _failing_launch(explanation):
        heading, command = _next_step(_CHECK_COMMAND, explanation)
        blocks.append(Outline(str(heading), [command]))
    return blocks


def _outcomes_by_version(judgement: Judgement, explanation: Explanation) -> Outline:
    """Tabulates the worst finding of each version, for a launch with too many findings to list."""
    launch = judgement.record.launch
    findings = [
        (finding, {target.driver for target in finding.targets}) for finding in judgement.findings
    ]
    drivers_by_outcome = defaultdict(list)
    for driver in dict.fromkeys(target.driver for target in explanation.targets):
        worst, *milder = [finding for finding, drivers in findings if driver in drivers]
        qualifier = "at worst" if milder else "always"
        drivers_by_outcome[f"{qualifier} {worst.fate.label}: {worst.reason}"].append(driver)
    table = Table(
        ["Beignet", "what happens"],
        [[describe_drivers(drivers), outcome] for outcome, drivers in drivers_by_outcome.items()],
    )
    if not explanation.machines:
        return Outline(judgement.heading, [table, judgement.remedy])
    finding, case = explanation.likeliest_case(judgement)
    reason = "." if finding.fate.clean else f": {describe_result(simulate(*case, launch))}"
    verdict = f"{finding.fate.label} under {case.target}{reason}"
    return Outline(judgement.heading, [verdict, judgement.remedy, "By version:", table])


def _quoted(lines: Sequence[str]) -> Code:
    return Code([line if len(line) <= 200 else f"{line[:197]}..." for line in lines[:_MAX_LINES]])


def _driver_names(explanation: Explanation) -> str:
    return describe_drivers([revision.name for revision in explanation.drivers], "or")


def _describe_driver(explanation: Explanation) -> str:
    versions = explanation.pasted.versions
    if explanation.overrules_version:
        return (
            f"The driver is Beignet {_driver_names(explanation)}, as specified with "
            f"{labels().to_name_driver}. This overrides version {either(versions)} in the text."
        )
    if explanation.dated_by:
        return (
            f"The driver is Beignet {_driver_names(explanation)}, because no other version words "
            "its messages as the text does."
        )
    if len(explanation.drivers) == 1 or not versions:
        return f"The driver is Beignet {_driver_names(explanation)}."
    names = _driver_names(explanation).replace(DEBIAN, _DEBIAN_LABEL)
    return f"The driver reports Beignet {either(versions)}, so the exact revision may be {names}."


def _describe_support(machine: Machine, explanation: Explanation) -> str:
    key, supporting = machine.devices[0].key, {target.driver for target in machine.targets}
    known_to = describe_drivers([revision.name for revision in machine.known_to])
    if not explanation.version_is_known:
        return f"These revisions of Beignet support {key}: {known_to}."
    if lacking := [
        revision.name for revision in explanation.drivers if revision.name not in supporting
    ]:
        return (
            f"{key} is not supported by {describe_drivers(lacking)}. It is supported by "
            f"{known_to.replace(DEBIAN, _DEBIAN_LABEL)}."
        )
    return f"This version supports {key}."


def _describe_machine(machine: Machine, explanation: Explanation) -> Outline:
    if not machine.devices:
        unchecked_note = (
            ["The launches in the text were therefore not checked."]
            if explanation.pasted.launches
            else []
        )
        gpu = (
            f"with PCI id {machine.named}"
            if machine.is_named_by_pci_id
            else f"that the text calls {machine.named!r}"
        )
        supported = "Beignet supports Intel's GPUs from Ivy Bridge to Comet Lake."
        return Outline(
            f"No version of Beignet supports the GPU {gpu}.", [supported, *unchecked_note]
        )
    devices = either(dict.fromkeys(map(str, machine.devices)))
    eus = f", with {machine.eus} EUs" if machine.eus and "EUs" not in devices else ""
    points: list[str | Table | Code] = []
    if explanation.version_is_known or explanation.pasted.is_beignet:
        points.append(
            _describe_driver(explanation)
            if explanation.version_is_known
            else "The driver is Beignet."
        )
    by_key = {device.key: machine._replace(devices=[device]) for device in machine.devices}
    points += dict.fromkeys(
        _describe_support(candidate, explanation) for candidate in by_key.values()
    )
    if machine.preferred_targets and labels().takes_flags:
        advice = (
            "these flags" if len(machine.preferred_targets) == 1 else "one of these sets of flags"
        )
        points += [
            f"To select this GPU in other commands, use {advice}:",
            Code([shlex.join(target.flags()) for target in machine.preferred_targets]),
        ]
    unsupported_note = "" if machine.targets else " This version of Beignet does not support it."
    origin = (
        f"as specified with {machine.named}"
        if machine.named == labels().to_name_gpu
        else f"identified from {machine.named!r}"
    )
    return Outline(f"The GPU is {devices}{eus}, {origin}.{unsupported_note}", points)


def _describe_sizing(message: Message, explanation: Explanation) -> str:
    """Returns a sentence on whether the launch sizes caused the message, or "" if none applies.

    Sizes are ruled out only if nothing else in the text suggests a problem with them.
    """
    failures = [other for other in explanation.pasted.messages if other.effect in ("ends", "fails")]
    may_be_sizes = any(failure.sizing != "no" for failure in failures) or not all(
        judgement.passes() for judgement in explanation.judgements
    )
    should_report = (
        explanation.is_modelled
        and message in failures
        and (message.sizing != "no" or not may_be_sizes)
    )
    return _SIZING_SENTENCES[message.sizing] if should_report else ""


def _describe_message(message: Message, explanation: Explanation) -> Outline:
    causes, drivers = (
        explanation.causes_of(message),
        describe_drivers([target.driver for target in explanation.targets]),
    )
    points: list[str | Table | Code] = (
        [_quoted(message.detail.splitlines())] if message.detail else []
    )
    is_foreign = bool(causes) and message.sizing != "no" and explanation.is_foreign(message)
    if causes and message.status and _has_only_unknown_gpus(explanation):
        other = "Beignet does not support this GPU, so another driver returned this error."
        return Outline(f"In the text: {message.shown}", [other])
    if is_foreign:
        points.append(
            "The sizes in the text do not cause this error by themselves, so it may come from "
            f"another driver. Beignet {drivers} returns it if:"
        )
    elif message.sizing == "yes" and causes is not None:
        never = (
            f"Beignet {drivers} never returns this error from a launch, so it came from another "
            "driver or a library."
        )
        points.append(
            f"{_SIZING_SENTENCES['yes']} Beignet {drivers} returns this error if:"
            if causes
            else never
        )
    else:
        points += filter(None, [message.meaning, _describe_sizing(message, explanation)])
        if causes and message.status is None:
            points.append(f"Beignet {drivers} does that if:")
        elif causes:
            calls = sorted(functions_named_with(message, explanation.targets)) or ["a call"]
            points.append(f"Beignet {drivers} returns this error from {either(calls)} if:")
    points += [f"- {cause}" for cause in causes or ()]
    if causes and message.code == "-54":
        points.append(
            "Unlike other drivers, Beignet does not return -54 for a work-group that is merely "
            "too large."
        )
    if message.evidence:
        points += ["These lines result from the same failure:", _quoted(message.evidence)]
    if not (_failing_launch(explanation) and message.next_step.startswith(_CHECK_COMMAND)):
        points += _next_step(message.next_step, explanation)
    return Outline(f"In the text: {message.shown}", points)
