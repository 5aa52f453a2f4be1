"""The answer of `gensim explain`."""

import re
import shlex

from device_tables.errors import either
from device_tables.revision_names import DEBIAN
from gensim.analysis.explain import Explanation
from gensim.analysis.machines import Machine
from gensim.analysis.where import driver_runs, scope
from gensim.readers.messages import MESSAGES, Message
from gensim.wording import joined

from .blocks import Block, Code, Outline, Report, Table
from .check import finding_blocks

_SIZING = {
    "yes": "The sizes of a launch are the cause.",
    "perhaps": "The sizes of a launch can be the cause.",
    "no": "The sizes of a launch are not the cause.",
}


def explain_report(found: Explanation) -> Report:
    blocks: list[Block] = [_machine(machine, found) for machine in found.machines]
    if found.version_is_known and not found.machines:
        blocks.append(_driver(found))
    blocks += [_message(message, found) for message in found.pasted.messages]
    if found.judgements:
        blocks.append(f"The launches in the text, judged under {scope(found.targets)}:")
        blocks += finding_blocks(found.judgements)
        blocks += [
            f"{j.heading} runs, as far as its sizes tell." for j in found.judgements if j.clean and not j.cautions
        ]
    if found.unknown:
        blocks.append(Outline("What the text does not tell:", found.unknown))
    return Report(found.to_dict(), blocks, int(found.has_finding))


def message_table() -> str:
    """The table of docs/messages.md."""
    lines = ["| Beignet prints or returns | Meaning | Are sizes the cause? | Run next |", "|---|---|---|---|"]
    for message in MESSAGES:
        meaning, command = (
            re.sub(r"__local|\w+_\w+(?:=1)?", r"`\g<0>`", message.meaning),
            message.next_step.replace("|", r"\|"),
        )
        lines.append(f"| {message.shown} | {meaning} | {message.sizing.capitalize()} | `{command}` |")
    return "\n".join(lines)


def _names(found: Explanation) -> str:
    return driver_runs([revision.name for revision in found.drivers])


def _driver(found: Explanation) -> str:
    versions = found.pasted.versions
    if len(found.drivers) == 1 or not versions:
        return f"The driver is Beignet {_names(found)}."
    debian = any(revision.name == DEBIAN for revision in found.drivers) and f" ({DEBIAN} is Debian's build)"
    return joined(f"The driver is Beignet {either(versions)}, which may be any of {_names(found)}", debian, ".", by="")


def _machine(machine: Machine, found: Explanation) -> Outline:
    if not machine.devices:
        return Outline(f"The GPU with the PCI id {machine.named} is one that no Beignet supports.", [])
    devices = either(dict.fromkeys(map(str, machine.devices)))
    eus = f", with {machine.eus} EUs" if machine.eus and "EUs" not in devices else ""
    supporting = [target.driver for target in machine.targets]
    known_to = driver_runs([revision.name for revision in machine.known_to]).replace(
        DEBIAN, f"{DEBIAN} (Debian's build)"
    )
    points: list[str | Table | Code] = []
    if not found.version_is_known:
        is_beignets = found.pasted.is_beignet and "The driver is Beignet."
        points.append(joined(is_beignets, f"These revisions of Beignet support this GPU: {known_to}."))
    elif set(supporting) == {revision.name for revision in found.drivers}:
        points.append(f"{_driver(found)} It supports this GPU.")
    else:
        lacking = driver_runs([revision.name for revision in found.drivers if revision.name not in supporting])
        points.append(f"{_driver(found)} This GPU is not supported by {lacking}. These support it: {known_to}.")
    if machine.likeliest:
        which = "These flags select it" if len(machine.likeliest) == 1 else "One of these lines selects it"
        points += [f"{which} in the other commands:", Code([shlex.join(t.flags()) for t in machine.likeliest])]
    return Outline(f"The GPU is {devices}{eus}, from {machine.named!r}.", points)


def _message(message: Message, found: Explanation) -> Outline:
    causes = found.causes_of(message)
    points: list[str | Table | Code] = [message.meaning, _SIZING[message.sizing]]
    if causes and message.code == "-5":
        points.append(f"A launch returns it here if {', or if '.join(causes)}.")
    elif causes:
        points = [f"{_SIZING['yes']} Beignet {_names(found)} returns it if:", *(f"- {cause}" for cause in causes)]
        if message.code == "-54":
            points.append("A group that is only too large does not give -54 under Beignet, as it does elsewhere.")
    elif causes is not None:
        points = [f"Beignet {_names(found)} never returns this from a launch, so another driver or a library did."]
    flags = next((machine.flags for machine in found.machines if machine.flags), ["--device", "GPU"])
    command = message.next_step.replace("FLAGS", shlex.join(flags))
    return Outline(f"The message {message.shown.replace('`', '')}", [*points, "Run this next:", Code([command])])
