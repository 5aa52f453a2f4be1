"""explain(): what a pasted text says of a GPU, of its Beignet, and of what went wrong."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from device_tables import InputError, Revision, Target, revisions
from device_tables.errors import either, must_be
from device_tables.front_end import labels
from device_tables.names.devices import devices_named
from device_tables.names.mentions import Mention
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import (
    Devices,
    Drivers,
    as_list,
    select_devices,
    select_revisions,
    select_targets,
)
from gensim.output.wording import counted
from gensim.readers.record import LaunchRecord
from gensim.simulation import Case, simulate
from gensim.tools.check.judgement import Finding, Judgement

from .dating import date_text
from .diagnosis import causes_of, causes_of_wrong_values, diagnoses
from .failures import mentions_opencl
from .launches import Alike, judged_on, like_launches, likeliest_case
from .machines import Machine, chosen_machine, machines_in, revisions_reporting
from .messages import Message
from .pasted import Pasted, Sighting, read_pasted


@frozen(repr=False)
class Explanation:
    """What a pasted text says of its machine, and of what went wrong there."""

    pasted: Pasted
    drivers: list[Revision]
    """All that the text's Beignet may be; every revision if it has no version."""
    version_is_known: bool
    machines: list[Machine]
    targets: list[Target]
    """What messages and launches were held to. For a GPU that its driver lacks, a build with it."""
    judgements: list[Judgement]
    alike: Alike
    """With no GPU named, the launches that are not judged, under the one that stands for them."""
    unknown: list[str]
    not_understood: list[str]
    """The lines that look like a failure, and that no message explains."""
    other_driver: str
    """The driver that the text is from, if that is not Beignet."""
    dated_by: list[str]
    """The messages whose spelling has narrowed down the drivers."""
    overrules_version: bool
    """Whether the user has named a driver that the text's version cannot be."""

    @property
    def has_finding(self) -> bool:
        """Whether the text shows a failure that gensim knows, or an unsupported GPU."""
        lacks_support = any(not machine.targets for machine in self.machines)
        return (
            any(message.effect != "none" for message in self.pasted.messages)
            or bool(self.pasted.cut_launches)
            or lacks_support
            or not all(j.passes() for j in self.judgements)
        )

    @property
    def exit_status(self) -> int:
        """1 for a finding, 2 for a failure or a driver that gensim does not know, or 0."""
        return 1 if self.has_finding else 2 if self.not_understood or self.other_driver else 0

    def causes_of(self, message: Message) -> list[str] | None:
        """Gives the causes for which the text's drivers return a status; None for others."""
        return causes_of(message, self.targets)

    @property
    def causes_of_wrong_values(self) -> list[str]:
        """The known ones, if the text tells of wrong values and of no error."""
        has_error = any(each.effect in ("ends", "fails") for each in self.pasted.messages)
        if has_error or self.other_driver:
            return []
        return causes_of_wrong_values(self.not_understood, self.targets)

    def likeliest_case(self, judgement: Judgement) -> tuple[Finding, Case]:
        """Gives the one case of a launch that the report, its command and a link all show."""
        statuses = {message.status for message in self.pasted.messages if message.status}
        return likeliest_case(judgement, statuses)

    def __repr__(self) -> str:
        codes = ", ".join(message.code for message in self.pasted.messages)
        return f"<exit status {self.exit_status}: {codes or 'no known message'}>"

    def __str__(self) -> str:
        reasons = [
            " ".join([f"{each.shown}:", each.meaning, *(self.causes_of(each) or ())])
            for each in self.pasted.messages
        ]
        reasons += [str(each) for each in self.judgements if not each.passes()]
        reasons += [f"The cause is not known: {line}" for line in self.not_understood]
        return "\n".join(reasons) or "The text shows no failure."

    def others_like(self, judgement: Judgement) -> list[LaunchRecord]:
        """Gives the launches of the text that this judgement stands for too."""
        return self.alike.get(LaunchRecord(judgement.record.name, judgement.record.launch), [])

    def is_foreign(self, message: Message) -> bool:
        """Whether the text has launches, and Beignet returns this status for none of them."""
        cases = ((case, j.record.launch) for j in self.judgements for case in j.cases)
        return bool(self.judgements) and all(
            simulate(*case, launch).status != message.status for case, launch in cases
        )

    def to_dict(self) -> dict[str, Any]:
        """Gives the JSON of `gensim explain`."""
        return {
            "beignet": self.pasted.is_beignet,
            "versions": self.pasted.versions,
            "drivers": [revision.name for revision in self.drivers]
            if self.version_is_known
            else None,
            "gpus": [machine.to_dict() for machine in self.machines],
            "eus": next((seen.eus for seen in self.pasted.sightings if seen.eus), None),
            "messages": [
                {
                    "code": m.code,
                    "sizing": m.sizing,
                    "meaning": m.meaning or "Beignet refused the call.",
                    "causes": self.causes_of(m),
                    "next": m.next_step,
                    "effect": m.effect,
                    "detail": m.detail or None,
                    "evidence": list(m.evidence),
                }
                for m in self.pasted.messages
            ],
            "launches": [
                each.to_dict()
                | {
                    "alike": [
                        {"kernel": other.name} | other.launch.to_dict()
                        for other in self.others_like(each)
                    ]
                }
                for each in self.judgements
            ],
            "unknown": self.unknown,
            "not_understood": self.not_understood,
            "other_driver": self.other_driver or None,
            "causes_of_wrong_values": self.causes_of_wrong_values,
        }


def explain(
    text: str, devices: Devices | None = None, *, driver: Drivers | None = None
) -> Explanation:
    """Says what a pasted text means.

    `devices` and `driver` supply or overrule what the text says. Text with nothing known is an
    InputError.
    """
    if not isinstance(text, str):
        raise must_be("text", "a string", text)
    given = [] if driver is None else select_revisions(driver)
    # Only a fork knows the names that it adds.
    reader = next((revision for revision in given if revision.file), revisions()[-1])
    pasted = _read(text, reader)
    other_driver = "" if pasted.is_beignet or given else pasted.other_driver
    if other_driver:
        pasted = pasted._replace(messages=[], launches=[], cut_launches=0)
    dating = date_text(pasted, given)
    reporting = [each for version in pasted.versions for each in revisions_reporting(version)]
    overrules_version = bool(pasted.versions) and any(each not in reporting for each in given)

    drivers = dating.revisions or list(revisions())
    machines = machines_in(pasted.sightings, drivers, reader)
    if devices is not None:
        chosen = [
            select_devices(name, [*revisions(), *given], real_parts=True)
            for name in as_list("devices", devices)
        ]
        machines = [chosen_machine(chosen, pasted.sightings, drivers, reader)]
    elif not given and len(machines) == 1 and _has_reported_name(pasted.sightings):
        # A driver that has reported the GPU's name supports it, which rules the others out.
        drivers = list(dict.fromkeys(target.revision for target in machines[0].targets)) or drivers
        machines = [machines[0]._replace(drivers=drivers)]
    targets = list(dict.fromkeys(target for machine in machines for target in machine.targets))
    # The user's own GPU is the only one to judge on, even if another build must stand in.
    targets = targets or [target for machine in machines for target in machine.likeliest]
    is_unknown_gpu = bool(machines and not targets)
    targets = targets or select_targets("all", drivers, real_parts=True)

    pasted = pasted._replace(messages=diagnoses(dating.messages, targets))
    # With no GPU named, each launch would be judged on hundreds of targets.
    alike = {} if machines else like_launches(pasted.launches)
    is_supported = all(machine.targets for machine in machines)
    return Explanation(
        pasted=pasted,
        drivers=drivers,
        version_is_known=bool(dating.revisions),
        machines=machines if is_supported or not other_driver else [],
        targets=targets,
        judgements=[] if is_unknown_gpu else judged_on(targets, alike or pasted.launches),
        alike=alike,
        unknown=[] if other_driver else list(_unknown(pasted, machines, bool(dating.revisions))),
        not_understood=_not_understood(pasted),
        other_driver=other_driver,
        dated_by=dating.dated_by,
        overrules_version=overrules_version,
    )


def _read(text: str, reader: Revision) -> Pasted:
    """Picks the facts out of a text, or raises InputError if it has none."""
    pasted = read_pasted(text, reader)
    names_gpu = any(seen.mention for seen in pasted.sightings)
    # A short text may be just a name, such as we print ourselves.
    if not names_gpu and len(text) < 40 and (found := devices_named(text, reader)):
        eus = found[0].eus if len(found) == 1 else None
        return pasted._replace(sightings=[Sighting(Mention("product", text.strip(), found), eus)])
    has_lines = any(mentions_opencl(line) for line, _ in pasted.failure_lines)
    has_failure = pasted.messages or has_lines or pasted.launches or pasted.cut_launches
    if not (pasted.is_beignet or names_gpu or pasted.processor or has_failure):
        raise InputError(
            "the text has no Intel GPU, Beignet version, message or launch that gensim knows; "
            "try the output of `clinfo` or `lspci -nn`, or the program's error message. A call "
            f"log goes to {labels().to_check_log}"
        )
    return pasted


def _has_reported_name(sightings: list[Sighting]) -> bool:
    return any(seen.mention and seen.mention.kind == "reported-name" for seen in sightings)


def _not_understood(pasted: Pasted) -> list[str]:
    """Finds the failures that are no message's. Beside a cause, only those of OpenCL's are told."""
    understood = {line for each in pasted.messages for line in (*each.lines, *each.evidence)}
    has_cause = any(each.effect in ("ends", "fails") for each in pasted.messages)
    has_launch = bool(pasted.launches or pasted.cut_launches)
    lines = [
        line
        for line, codes in pasted.failure_lines
        if line not in understood and not (has_launch and "launch" in codes)
    ]
    return list(dict.fromkeys(filter(mentions_opencl, lines) if has_cause else lines))


def _unknown(pasted: Pasted, machines: list[Machine], version_is_known: bool) -> Iterator[str]:
    if not machines:
        eus = next((f", though it has {seen.eus} EUs" for seen in pasted.sightings if seen.eus), "")
        yield (
            f"Which GPU it is{eus}. Name it with {labels().to_name_gpu}, or paste the device's "
            "name or the output of `lspci -nn`."
        )
        if pasted.processor:
            yield pasted.processor.advice
    for machine in machines:
        if len(names := list(dict.fromkeys(map(str, machine.devices)))) > 1:
            yield (
                f"Whether the GPU is {either(names)}. clinfo shows its name and its EUs (compute "
                "units)."
            )
    if pasted.versions and not version_is_known:
        yield (
            f"How Beignet {either(pasted.versions)} behaves: gensim has no such revision. Name "
            f"the nearest with {labels().to_name_other_driver}."
        )
    elif not version_is_known:
        question = (
            "Which version it is"
            if pasted.is_beignet
            else "Whether the driver is Beignet, and which version"
        )
        yield (
            f"{question}. `clinfo` shows it, and {labels().to_name_driver} takes it; "
            f"{LAST_RELEASE} is the last release."
        )
    if pasted.other_driver and pasted.messages:
        yield (
            f"Which driver failed. The text also names {pasted.other_driver}, to which none of "
            "this applies."
        )
    if pasted.cut_launches:
        yield (
            f"The sizes of {counted(pasted.cut_launches, 'launch')}, whose line is cut short. "
            "That was not judged."
        )
