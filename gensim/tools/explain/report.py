"""The answer of `gensim explain`."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from device_tables.errors import either
from device_tables.front_end import labels
from device_tables.names.revisions import DEBIAN
from gensim.advice.reasons import what_happens
from gensim.advice.where import driver_runs, scope
from gensim.output.blocks import Block, Code, Command, Outline, Report, Table, csv_columns
from gensim.output.wording import counted, listed, show
from gensim.simulation import simulate
from gensim.tools.check.judgement import Judgement
from gensim.tools.check.report import finding_blocks

from .diagnosis import calls_of
from .explanation import Explanation
from .launches import like_launches
from .machines import Machine
from .messages import Message

_DEBIANS = f"{DEBIAN} (Debian's build)"
_CHECK = "gensim check FLAGS --global SIZE --local SIZE"
_MAX_FINDINGS = 3
_MAX_LINES = 10
_SIZING = {
    "yes": "The sizes of a launch are the cause.",
    "perhaps": "The sizes of a launch can be the cause.",
    "no": "The sizes of a launch are not the cause.",
}


_COLUMNS = """beignet versions drivers gpus eus messages launches unknown not_understood
other_driver causes_of_wrong_values"""


def explain_report(found: Explanation) -> Report:
    """Reports first what rules all else out, then the failures, and then the machine."""
    blocks: list[Block] = []
    if found.other_driver:
        blocks.append(
            f"The driver in the text, {found.other_driver}, is not Beignet. It has other rules, so "
            f"gensim gives no cause. If Beignet did print this, say which with "
            f"{labels().to_name_driver}."
        )
    machines = [] if found.other_driver else found.machines
    blocks += [_machine(machine, found) for machine in machines if not machine.targets]
    launches = _launches(found) if found.judgements else []
    if _failing_launch(found):
        blocks, launches = blocks + launches, []
    blocks += [
        _message(message, found)
        for message in found.pasted.messages
        if message.effect in ("ends", "fails")
    ]
    blocks += launches
    if lines := found.not_understood:
        rest = counted(len(lines) - _MAX_LINES, "more line")
        more = [f"{rest} are in {labels().to_see_everything}."] if lines[_MAX_LINES:] else []
        heading = "These lines look like a failure, and gensim does not know their cause:"
        blocks.append(Outline(heading, [_quoted(lines), *more]))
    if causes := found.causes_of_wrong_values:
        points = [f"- {cause}" for cause in causes]
        heading = "Wrong values with no error have these known causes, among others:"
        blocks.append(Outline(heading, [*points, *_next("gensim run FLAGS -- PROGRAM", found)]))
    blocks += [
        _message(message, found)
        for message in found.pasted.messages
        if message.effect in ("harmless", "none")
    ]
    blocks += [_machine(machine, found) for machine in machines if machine.targets]
    if found.version_is_known and not found.machines:
        blocks.append(_driver(found))
    if found.unknown:
        blocks.append(Outline("What the text does not tell:", found.unknown))
    return Report(found.to_dict, blocks, csv_columns(_COLUMNS), status=found.exit_status)


def _failing_launch(found: Explanation) -> Judgement | None:
    """Gives the worst launch of the text, if it fails on the GPU that the text names."""
    return next((each for each in found.judgements if found.machines and not each.clean), None)


def _has_only_foreign_gpus(found: Explanation) -> bool:
    return bool(found.machines) and not any(machine.devices for machine in found.machines)


def _next(command: str, found: Explanation) -> list[str | Code]:
    """Fills a command in with all that the text tells. For an unknown GPU there may be none."""
    if "FLAGS" in command and _has_only_foreign_gpus(found):
        return []
    flags = next((machine.flags for machine in found.machines if machine.flags), [])
    if found.judgements:
        launch = found.judgements[0].record.launch.to_dict()
        sizes = " ".join(f"--{name} {show(size)}" for name, size in launch.items() if size)
        command = re.sub(r"--global SIZE --local SIZE( --source FILE.cl)?", sizes, command)
        if found.machines:
            flags = found.likeliest_case(found.judgements[0])[1].target.flags()
    line = command.replace("FLAGS", shlex.join(flags or ["--device", "GPU"]))
    return ["Run this next:", Command([line])]


def _launches(found: Explanation) -> list[Block]:
    """Tells what becomes of the text's launches. One with many fates gets a table by version."""
    few = [each for each in found.judgements if len(each.findings) <= _MAX_FINDINGS]
    many = {each.record: each for each in found.judgements if len(each.findings) > _MAX_FINDINGS}
    blocks: list[Block] = [f"The launches in the text, judged under {scope(found.targets)}:"]
    blocks += finding_blocks(few)
    others_like = {each.record: found.others_like(each) for each in found.judgements}
    for first, others in like_launches(many).items():
        blocks.append(_by_version(many[first], found))
        others_like[first] = [*others_like[first], *others]
    blocks += [
        f"{each.heading} runs, as far as its sizes tell."
        for each in few
        if each.clean and not each.cautions
    ]
    blocks += [
        f"As for {each.heading}, so for {listed((f'{o.name}: {o.launch}' for o in others), 4)}."
        for each in found.judgements
        if (others := others_like[each.record])
    ]
    if _failing_launch(found):
        lead, command = _next(_CHECK, found)
        blocks.append(Outline(str(lead), [command]))
    return blocks


def _by_version(judgement: Judgement, found: Explanation) -> Outline:
    """Gives each version's worst finding, where all of them would be too many."""
    launch = judgement.record.launch
    findings = [
        (finding, {target.driver for target in finding.targets}) for finding in judgement.findings
    ]
    alike = defaultdict(list)
    for driver in dict.fromkeys(target.driver for target in found.targets):
        worst, *milder = [finding for finding, drivers in findings if driver in drivers]
        extent = "at worst" if milder else "always"
        alike[f"{extent} {worst.fate.label}: {worst.reason}"].append(driver)
    table = Table(
        ["Beignet", "what happens"],
        [[driver_runs(drivers), told] for told, drivers in alike.items()],
    )
    if not found.machines:
        return Outline(judgement.heading, [table, judgement.remedy])
    finding, case = found.likeliest_case(judgement)
    reason = "." if finding.fate.clean else f": {what_happens(simulate(*case, launch))}"
    verdict = f"{finding.fate.label} under {case.target}{reason}"
    return Outline(judgement.heading, [verdict, judgement.remedy, "By version:", table])


def _quoted(lines: Sequence[str]) -> Code:
    return Code([line if len(line) <= 200 else f"{line[:197]}..." for line in lines[:_MAX_LINES]])


def _names(found: Explanation) -> str:
    return driver_runs([revision.name for revision in found.drivers])


def _driver(found: Explanation) -> str:
    versions = found.pasted.versions
    if found.overrules_version:
        return (
            f"The driver is Beignet {_names(found)}, from {labels().to_name_driver}. That "
            f"overrules the text's {either(versions)}."
        )
    if found.dated_by:
        return f"The driver is Beignet {_names(found)}, as no other prints these words."
    if len(found.drivers) == 1 or not versions:
        return f"The driver is Beignet {_names(found)}."
    names = _names(found).replace(DEBIAN, _DEBIANS)
    return f"The driver is Beignet {either(versions)}, which may be any of {names}."


def _support(machine: Machine, found: Explanation) -> str:
    key, supporting = machine.devices[0].key, {target.driver for target in machine.targets}
    known_to = driver_runs([revision.name for revision in machine.known_to])
    if not found.version_is_known:
        return f"These revisions of Beignet support {key}: {known_to}."
    if lacking := [revision.name for revision in found.drivers if revision.name not in supporting]:
        return (
            f"{key} is not supported by {driver_runs(lacking)}. These support it: "
            f"{known_to.replace(DEBIAN, _DEBIANS)}."
        )
    return f"It supports {key}."


def _machine(machine: Machine, found: Explanation) -> Outline:
    if not machine.devices:
        unjudged = ["So its launches are not judged."] if found.pasted.launches else []
        heading = f"The GPU with the PCI id {machine.named} is one that no Beignet supports."
        return Outline(heading, unjudged)
    devices = either(dict.fromkeys(map(str, machine.devices)))
    eus = f", with {machine.eus} EUs" if machine.eus and "EUs" not in devices else ""
    points: list[str | Table | Code] = []
    if found.version_is_known or found.pasted.is_beignet:
        points.append(_driver(found) if found.version_is_known else "The driver is Beignet.")
    by_key = {device.key: machine._replace(devices=[device]) for device in machine.devices}
    points += dict.fromkeys(_support(each, found) for each in by_key.values())
    if machine.likeliest and labels().takes_flags:
        which = (
            "These flags select it"
            if len(machine.likeliest) == 1
            else "One of these lines selects it"
        )
        points += [
            f"{which} in the other commands:",
            Code([shlex.join(t.flags()) for t in machine.likeliest]),
        ]
    lack = "" if machine.targets else " This Beignet does not support it."
    return Outline(f"The GPU is {devices}{eus}, from {machine.named!r}.{lack}", points)


def _sizing(message: Message, found: Explanation) -> str:
    """Says whether sizes are the cause.

    They are ruled out only if nothing in the text points to them.
    """
    failures = [each for each in found.pasted.messages if each.effect in ("ends", "fails")]
    may_be_sizes = any(each.sizing != "no" for each in failures) or not all(
        each.passes() for each in found.judgements
    )
    is_told = message in failures and (message.sizing != "no" or not may_be_sizes)
    return _SIZING[message.sizing] if is_told else ""


def _message(message: Message, found: Explanation) -> Outline:
    causes, drivers = (
        found.causes_of(message),
        driver_runs([target.driver for target in found.targets]),
    )
    points: list[str | Table | Code] = (
        [_quoted(message.detail.splitlines())] if message.detail else []
    )
    is_foreign = bool(causes) and message.sizing != "no" and found.is_foreign(message)
    if causes and message.sizing != "no" and _has_only_foreign_gpus(found):
        other = "Beignet launches nothing on this GPU, so another driver has returned it."
        return Outline(f"In the text: {message.shown}", [other])
    if is_foreign:
        points.append(
            "The sizes in the text do not give this status by themselves, so another driver may "
            f"have. Beignet {drivers} returns it if:"
        )
    elif message.sizing == "yes" and causes is not None:
        never = (
            f"Beignet {drivers} never returns this from a launch, so another driver or a library "
            "did."
        )
        points.append(f"{_SIZING['yes']} Beignet {drivers} returns it if:" if causes else never)
    else:
        points += filter(None, [message.meaning, _sizing(message, found)])
        if causes:
            calls = sorted(calls_of(message, found.targets)) or ["a call"]
            points.append(f"Beignet {drivers} returns it from {either(calls)} if:")
    points += [f"- {cause}" for cause in causes or ()]
    if causes and message.code == "-54":
        points.append(
            "A group that is only too large does not give -54 under Beignet, as it does elsewhere."
        )
    if message.evidence:
        points += ["These lines follow from it:", _quoted(message.evidence)]
    if not (_failing_launch(found) and message.next_step.startswith(_CHECK)):
        points += _next(message.next_step, found)
    return Outline(f"In the text: {message.shown}", points)
