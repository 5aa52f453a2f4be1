"""explain(): what a pasted text says of a GPU, of its Beignet, and of what went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from device_tables import InputError, Revision, Target, revisions
from device_tables.errors import either, must_be
from device_tables.mentions import Mention
from device_tables.names import devices_named
from device_tables.revision_names import LAST_RELEASE, revisions_named
from device_tables.selection import (
    Devices,
    Drivers,
    select_devices,
    select_revisions,
    select_targets,
)
from gensim.advice.where import driver_runs
from gensim.launch import Kernel, Launch
from gensim.output.wording import counted
from gensim.simulation import simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Judgement

from .machines import Machine, machines_in, revisions_reporting
from .messages import Message
from .pasted import Pasted, Sighting, read_pasted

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


@frozen
class Explanation:
    pasted: Pasted
    drivers: list[Revision]
    """All that the text's Beignet may be; every revision if it has no version."""
    version_is_known: bool
    machines: list[Machine]
    targets: list[Target]
    """What messages and launches were held to."""
    judgements: list[Judgement]
    unknown: list[str]
    not_understood: list[str]
    """The lines that look like a failure of OpenCL's, and that no message explains."""
    other_driver: str
    """The driver that the text is from, if that is not Beignet."""
    dated_by: list[str]
    """The messages whose spelling has narrowed down the drivers."""

    @property
    def has_finding(self) -> bool:
        lacks_support = any(not machine.targets for machine in self.machines)
        return (
            any(message.effect != "none" for message in self.pasted.messages)
            or bool(self.pasted.cut_launches)
            or lacks_support
            or not all(j.passes() for j in self.judgements)
        )

    @property
    def exit_status(self) -> int:
        return 1 if self.has_finding else 2 if self.not_understood or self.other_driver else 0

    def causes_of(self, message: Message) -> list[str] | None:
        """Gives each cause for which these drivers return a status code from a launch."""
        if message.status is None or message.sizing == "no":
            return None
        drivers_by_cause = defaultdict(list)
        for cause, (check_name, kernel, launch) in _CAUSES.items():
            for target in self.targets:
                stop = simulate(target, kernel, launch).outcome.stop
                if stop and (stop.check, stop.status) == (check_name, message.status):
                    drivers_by_cause[cause].append(target.driver)
        everyone = {target.driver for target in self.targets}
        return [
            cause if set(drivers) == everyone else f"{cause} (under {driver_runs(drivers)})"
            for cause, drivers in drivers_by_cause.items()
        ]

    def is_foreign(self, message: Message) -> bool:
        """Whether the text has launches, and Beignet returns this status for none of them."""
        cases = ((case, j.record.launch) for j in self.judgements for case in j.cases)
        return bool(self.judgements) and all(
            simulate(*case, launch).status != message.status for case, launch in cases
        )

    def to_dict(self) -> dict[str, Any]:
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
                    "meaning": m.meaning,
                    "causes": self.causes_of(m),
                    "next": m.next_step,
                    "effect": m.effect,
                    "detail": m.detail or None,
                }
                for m in self.pasted.messages
            ],
            "launches": [judgement.to_dict() for judgement in self.judgements],
            "unknown": self.unknown,
            "not_understood": self.not_understood,
            "other_driver": self.other_driver or None,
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
    reader = next((revision for revision in given if revision.file), revisions()[-1])
    pasted = read_pasted(text, reader)
    if (
        len(text) < 40
        and not any(s.mention for s in pasted.sightings)
        and (found := devices_named(text, reader))
    ):
        eus = (
            found[0].eus if len(found) == 1 else None
        )  # The text is just a name, such as we print ourselves.
        pasted = pasted._replace(sightings=[Sighting(Mention("product", text.strip(), found), eus)])
    named = [seen for seen in pasted.sightings if seen.mention]
    has_failure = pasted.messages or pasted.failure_lines or pasted.launches or pasted.cut_launches
    if not (pasted.is_beignet or named or pasted.processor or has_failure):
        raise InputError(
            "the text has no Intel GPU, Beignet version, message or launch that gensim knows; "
            "try the output of `clinfo` or `lspci -nn`, or the program's error message. A call "
            "log goes to `gensim check`"
        )
    # The most exact version decides, as when a package's 1.3.2-8 stands beside clinfo's 1.3.
    versions = [
        v
        for v in pasted.versions
        if not any(re.match(rf"{re.escape(v)}[.-]", w) for w in pasted.versions)
    ]
    known = given or list(
        dict.fromkeys(revision for version in versions for revision in revisions_reporting(version))
    )
    other_driver = "" if pasted.is_beignet or given else pasted.other_driver
    if other_driver:
        pasted = pasted._replace(messages=[], launches=[], cut_launches=0)
    pasted, known, dated_by = _dated(pasted, known, may_narrow=not given)
    drivers = known or list(revisions())

    sightings = pasted.sightings
    if devices is not None:
        chosen = select_devices(devices, [*revisions(), *given], real_parts=True)
        eus = (
            None
            if any(device.eus for device in chosen)
            else next((s.eus for s in sightings if s.eus), None)
        )
        sightings = [Sighting(Mention("product", "the GPU of --device", chosen), eus)]
    machines = machines_in(sightings, drivers, reader)
    # A driver that has reported the GPU's name supports it, which rules the others out.
    if (
        not given
        and len(machines) == 1
        and any(s.mention and s.mention.kind == "reported-name" for s in sightings)
    ):
        drivers = list(dict.fromkeys(target.revision for target in machines[0].targets)) or drivers
        machines = [machines[0]._replace(drivers=drivers)]
    targets = list(dict.fromkeys(target for machine in machines for target in machine.targets))
    targets = targets or select_targets("all", drivers, real_parts=True)
    on_devices, on_drivers = [t.device for t in targets], [t.revision for t in targets]
    judgements = (
        check(pasted.launches, dict.fromkeys(on_devices), driver=on_drivers)
        if pasted.launches
        else []
    )
    unknown = [] if other_driver else list(_unknown(pasted, machines, bool(known)))
    not_understood = _not_understood(pasted)
    machines = [] if other_driver and not all(machine.targets for machine in machines) else machines
    return Explanation(
        pasted=pasted,
        drivers=drivers,
        version_is_known=bool(known),
        machines=machines,
        targets=targets,
        judgements=judgements,
        unknown=unknown,
        not_understood=not_understood,
        other_driver=other_driver,
        dated_by=dated_by,
    )


def _dated(
    pasted: Pasted, known: list[Revision], may_narrow: bool
) -> tuple[Pasted, list[Revision], list[str]]:
    """Narrows the revisions to those that spell the messages so, and drops what another program
    said.
    """
    messages: list[Message] = []
    dated_by: list[str] = []
    for message in pasted.messages:
        possible, spelling = known or list(revisions()), pasted.dates.get(message.code)
        names = {revision.name for revision in revisions_named(spelling)} if spelling else None
        # A fork, or an earlier upload of Debian's, prints what the revision that it is based on
        # does.
        fitting = [r for r in possible if names is None or _recorded_ancestor(r).name in names]
        if fitting or message.whose == "beignet":
            messages.append(message)
        if may_narrow and message.whose == "beignet" and 0 < len(fitting) < len(possible):
            known, dated_by = fitting, [*dated_by, message.shown]
    return pasted._replace(messages=messages), known, dated_by


def _recorded_ancestor(revision: Revision) -> Revision:
    return next(each for each in reversed(revision.lineage) if each in revisions())


def _not_understood(pasted: Pasted) -> list[str]:
    understood = {code for message in pasted.messages for code in (message.code, *message.replaces)}
    understood |= {"launch"} if pasted.launches or pasted.cut_launches else set()
    return list(
        dict.fromkeys(line for line, codes in pasted.failure_lines if not codes & understood)
    )


def _unknown(pasted: Pasted, machines: list[Machine], version_is_known: bool) -> Iterator[str]:
    if not machines:
        eus = next((f", though it has {seen.eus} EUs" for seen in pasted.sightings if seen.eus), "")
        yield (
            f"Which GPU it is{eus}. Give --device, or paste the device's name or the output of "
            "`lspci -nn`."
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
            f"How Beignet {either(pasted.versions)} behaves: gensim has no such revision. Give "
            "--driver or --tables."
        )
    elif not version_is_known:
        question = (
            "Which version it is"
            if pasted.is_beignet
            else "Whether the driver is Beignet, and which version"
        )
        yield (
            f"{question}. `clinfo` shows it, and --driver gives it; {LAST_RELEASE} is the last "
            "release."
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
