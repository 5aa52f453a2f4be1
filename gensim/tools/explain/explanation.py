"""`explain()`, which identifies the GPU, the Beignet version and the failures in a pasted text."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from device_tables import InputError, Revision, Target, revisions
from device_tables.errors import either, must_be
from device_tables.labels import labels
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

from .diagnosis import causes_of, causes_of_wrong_values, lacks_device, root_causes
from .doubts import Doubt, find_doubts
from .failures import mentions_opencl
from .launches import SimilarLaunches, check_launches, group_similar_launches, likeliest_case
from .machines import Machine, chosen_machine, find_machines, revisions_for_version
from .messages import Message
from .pasted import Pasted, Sighting, read_pasted
from .versions import infer_revisions


@frozen(repr=False)
class Explanation:
    """The diagnosis of a pasted text: its GPU, its version of Beignet and its failures.

    `explain` returns this. `str()` lists the failures, and `to_dict()` returns all the details.

    Attributes:
        pasted: The information extracted from the text. `pasted.messages` lists the recognised
            messages, except those that are only consequences of another message.
        drivers: The revisions of Beignet that could have printed the text. If the version is
            unknown, this lists every revision that is not ruled out by the GPU's reported name.
        version_is_known: Whether the text or the `driver` argument identifies Beignet's version.
        machines: One entry for each GPU that the text names, or a single entry for the `devices`
            argument.
        targets: The combinations of GPU and revision against which the messages and launches
            were checked. If the text's revision does not support the GPU, a revision that
            supports the GPU is used instead.
        judgements: The result of checking each launch found in the text, worst first.
        alike: Maps each checked launch to the similar launches that it represents, which were
            not checked separately. Launches are grouped like this only if no GPU is named.
        unknown: Sentences that describe the information missing from the text, and how to get it.
        not_understood: The lines that look like failures but match no known message.
        other_driver: The name of the OpenCL driver that printed the text if that driver is not
            Beignet, and otherwise "".
        doubts: The reasons why the text may not be about a version of Beignet that gensim models.
        dated_by: The titles of the messages whose exact wording narrowed down `drivers`.
        overrules_version: Whether the `driver` argument contradicts the version in the text.
    """

    pasted: Pasted
    drivers: list[Revision]
    version_is_known: bool
    machines: list[Machine]
    targets: list[Target]
    judgements: list[Judgement]
    alike: SimilarLaunches
    unknown: list[str]
    not_understood: list[str]
    other_driver: str
    doubts: list[Doubt]
    dated_by: list[str]
    overrules_version: bool

    @property
    def has_finding(self) -> bool:
        """Whether the text shows a failure that gensim recognises, or an unsupported GPU."""
        # If Beignet lists a device, an unsupported GPU that is merely named is another machine's.
        lacks_support = any(
            not machine.targets
            and (machine.devices or machine.is_named_by_pci_id or not self.pasted.lists_device)
            for machine in self.machines
        )
        return (
            any(message.effect != "none" for message in self.pasted.messages)
            or bool(self.pasted.truncated_launches)
            or lacks_support
            or not all(judgement.passes() for judgement in self.judgements)
        )

    @property
    def exit_status(self) -> int:
        """The exit status of `gensim explain`.

        The status is 1 for a finding, 2 for an unrecognised failure or a driver that gensim does
        not model, and otherwise 0.
        """
        names_other_version = any(
            doubt.code in ("old-version", "unknown-version") for doubt in self.doubts
        )
        is_unchecked = (
            self.not_understood
            or not self.is_modelled
            or (names_other_version and not self.pasted.lists_device)
        )
        return 1 if self.has_finding else 2 if is_unchecked else 0

    @property
    def is_modelled(self) -> bool:
        """Whether the text may come from a version of Beignet that gensim models."""
        return not any(doubt.rules_out_model for doubt in self.doubts)

    @property
    def missing_device(self) -> list[Message]:
        """The messages that show that there is no working device."""
        return [
            each for each in self.pasted.messages if lacks_device(each, self.pasted.lists_device)
        ]

    def causes_of(self, message: Message) -> list[str] | None:
        """Returns the reasons why the text's revisions of Beignet can return an error code.

        Args:
            message: One of `pasted.messages`.

        Returns:
            A description of each possible cause. None if the message is not an error code, or if
            the code is unrelated to launch sizes and none of the driver's checks returns it.
        """
        return causes_of(message, self.targets) if self.is_modelled else None

    @property
    def causes_of_wrong_values(self) -> list[str]:
        """The known causes of wrong results, if the text reports wrong results but no error."""
        has_error = any(message.effect in ("ends", "fails") for message in self.pasted.messages)
        if has_error or not self.is_modelled:
            return []
        return causes_of_wrong_values(self.not_understood, self.targets)

    def likeliest_case(self, judgement: Judgement) -> tuple[Finding, Case]:
        """Returns the GPU, revision and kernel that most likely produced a launch in the text.

        The report, its suggested command and the web page's link all show this same case.

        Args:
            judgement: One of `judgements`.

        Returns:
            A finding of the judgement, and the likeliest case (a target and a kernel) in which
            that finding occurs.
        """
        statuses = {message.status for message in self.pasted.messages if message.status}
        return likeliest_case(judgement, statuses)

    def __repr__(self) -> str:
        codes = ", ".join(message.code for message in self.pasted.messages)
        return f"<exit status {self.exit_status}: {codes or 'no known message'}>"

    def __str__(self) -> str:
        reasons = [doubt.text for doubt in self.doubts]
        reasons += [
            " ".join([f"{message.shown}:", message.meaning, *(self.causes_of(message) or ())])
            for message in self.pasted.messages
        ]
        reasons += [str(judgement) for judgement in self.judgements if not judgement.passes()]
        reasons += [f"Failure with an unknown cause: {line}" for line in self.not_understood]
        return "\n".join(reasons) or "The text shows no failure."

    def others_like(self, judgement: Judgement) -> list[LaunchRecord]:
        """Returns the similar launches in the text that a judgement also represents.

        Args:
            judgement: One of `judgements`.

        Returns:
            The launches that were not checked separately. Empty if a GPU is named, because every
            launch is then checked.
        """
        return self.alike.get(LaunchRecord(judgement.record.name, judgement.record.launch), [])

    def is_foreign(self, message: Message) -> bool:
        """Returns whether an error code may have come from a driver other than Beignet.

        Args:
            message: An error code from `pasted.messages`.

        Returns:
            True if the text contains launches, and Beignet returns this code for none of them.
        """
        cases = (
            (case, judgement.record.launch)
            for judgement in self.judgements
            for case in judgement.cases
        )
        return bool(self.judgements) and all(
            simulate(*case, launch).status != message.status for case, launch in cases
        )

    def to_dict(self) -> dict[str, Any]:
        """Returns the data that `gensim explain --format json` prints."""
        return {
            "beignet": self.pasted.is_beignet,
            "versions": self.pasted.versions,
            "drivers": [revision.name for revision in self.drivers]
            if self.version_is_known
            else None,
            "gpus": [machine.to_dict() for machine in self.machines],
            "eus": next((sighting.eus for sighting in self.pasted.sightings if sighting.eus), None),
            "messages": [
                {
                    "code": message.code,
                    "sizing": message.sizing,
                    "meaning": message.meaning or "Beignet refused the call.",
                    "causes": self.causes_of(message),
                    "next": message.next_step,
                    "effect": message.effect,
                    "detail": message.detail or None,
                    "evidence": list(message.evidence),
                }
                for message in self.pasted.messages
            ],
            "launches": [
                judgement.to_dict()
                | {
                    "alike": [
                        {"kernel": other.name} | other.launch.to_dict()
                        for other in self.others_like(judgement)
                    ]
                }
                for judgement in self.judgements
            ],
            "unknown": self.unknown,
            "not_understood": self.not_understood,
            "other_driver": self.other_driver or None,
            "causes_of_wrong_values": self.causes_of_wrong_values,
            "doubts": [{"code": doubt.code, "text": doubt.text} for doubt in self.doubts],
        }


def explain(
    text: str, devices: Devices | None = None, *, driver: Drivers | None = None
) -> Explanation:
    """Diagnoses a pasted bug report, error message or device listing.

    Finds the GPU, Beignet's version, known messages, OpenCL error codes and the launches in
    OpenCV's error lines, and works out the likely cause of each failure.

    Args:
        text: The text itself (not a file name), such as a program's error output or the output
            of `clinfo` or `lspci -nn`.
        devices: One GPU or several, such as "HD 4600", to use instead of any GPU that the text
            names. By default the GPU is inferred from the text.
        driver: One revision of Beignet or several, such as "1.3.2" or a fork from `load_tables`,
            to use instead of any version in the text. By default the revision is inferred from
            the text.

    Returns:
        An `Explanation` of the machine and of each failure.

    Raises:
        InputError: If `text` is not a string or contains nothing that gensim recognises, or if
            `devices` or `driver` is unknown.

    Examples:
        >>> explanation = explain("HD 4600, beignet 1.2.1: Out of shared local memory 70000")
        >>> print(explanation)
        Out of shared local memory: The kernel uses over 64 KiB of __local memory, ...
        >>> [message.code for message in explanation.pasted.messages]
        ['local-memory']
        >>> explanation.exit_status
        1
    """
    if not isinstance(text, str):
        raise must_be("text", "a string", text)
    user_revisions = [] if driver is None else select_revisions(driver)
    # A fork can add GPU names, so look names up in the fork if there is one.
    name_source = next((revision for revision in user_revisions if revision.file), revisions()[-1])
    pasted = _parse_or_raise(text, name_source)
    doubts = [] if user_revisions else find_doubts(pasted)
    is_modelled = not any(doubt.rules_out_model for doubt in doubts)
    other_driver = ""
    if pasted.other_setup and any(doubt.code == "not-beignet" for doubt in doubts):
        other_driver = pasted.other_setup.name
        # A missing device is worth reporting whichever driver is installed on Linux.
        is_linux_driver = pasted.other_setup.kind == "driver"
        kept = [each for each in pasted.messages if each.no_device == "shown" and is_linux_driver]
        pasted = pasted._replace(messages=kept)
    if not is_modelled:
        # The meaning of an error code depends on the version.
        messages = [
            each for each in pasted.messages if each.status is None or each.no_device != "no"
        ]
        pasted = pasted._replace(
            messages=messages, launches=[], truncated_launches=0, revisions_by_code={}
        )
    inferred = infer_revisions(pasted, user_revisions)
    revisions_in_text = [
        revision for version in pasted.versions for revision in revisions_for_version(version)
    ]
    overrules_version = bool(pasted.versions) and any(
        revision not in revisions_in_text for revision in user_revisions
    )

    drivers = inferred.revisions or list(revisions())
    machines = find_machines(pasted.sightings, drivers, name_source)
    if devices is not None:
        chosen = [
            select_devices(name, [*revisions(), *user_revisions], per_product=True)
            for name in as_list("devices", devices)
        ]
        machines = [chosen_machine(chosen, pasted.sightings, drivers, name_source)]
    elif not user_revisions and len(machines) == 1 and pasted.lists_device:
        # The driver reported this GPU's name, so revisions that lack the GPU are ruled out.
        drivers = list(dict.fromkeys(target.revision for target in machines[0].targets)) or drivers
        machines = [machines[0]._replace(drivers=drivers)]
    targets = list(dict.fromkeys(target for machine in machines for target in machine.targets))
    # If the text's revisions lack the user's GPU, check that GPU under a revision that has it.
    targets = targets or [target for machine in machines for target in machine.preferred_targets]
    is_unknown_gpu = bool(machines and not targets)
    targets = targets or select_targets("all", drivers, per_product=True)

    pasted = pasted._replace(messages=root_causes(inferred.messages, targets, pasted.lists_device))
    # If no GPU is named there are hundreds of targets, so group similar launches to save time.
    alike = {} if machines else group_similar_launches(pasted.launches)
    is_supported = all(machine.targets for machine in machines)
    return Explanation(
        pasted=pasted,
        drivers=drivers,
        version_is_known=bool(inferred.revisions),
        machines=machines if is_supported or not other_driver else [],
        targets=targets,
        judgements=[] if is_unknown_gpu else check_launches(targets, alike or pasted.launches),
        alike=alike,
        unknown=[]
        if other_driver or (machines and not any(machine.devices for machine in machines))
        else list(
            _missing_information(pasted, machines, bool(inferred.revisions) or not is_modelled)
        ),
        not_understood=_not_understood(pasted),
        other_driver=other_driver,
        doubts=doubts,
        dated_by=inferred.dated_by,
        overrules_version=overrules_version,
    )


def _parse_or_raise(text: str, name_source: Revision) -> Pasted:
    """Parses a pasted text, and raises InputError if nothing in the text is recognised."""
    pasted = read_pasted(text, name_source)
    names_gpu = any(sighting.mention for sighting in pasted.sightings)
    # A short text may be just a GPU name in gensim's own format, such as "chv (12 EUs)".
    if not names_gpu and len(text) < 40 and (found := devices_named(text, name_source)):
        eus = found[0].eus if len(found) == 1 else None
        return pasted._replace(sightings=[Sighting(Mention("product", text.strip(), found), eus)])
    has_opencl_failure = any(mentions_opencl(line) for line, _ in pasted.failure_lines)
    has_failure = (
        pasted.messages or has_opencl_failure or pasted.launches or pasted.truncated_launches
    )
    if not (
        pasted.is_beignet or pasted.other_setup or names_gpu or pasted.processor or has_failure
    ):
        raise InputError(
            "the text has no Intel GPU, Beignet version, message or launch that gensim recognises. "
            "Try the output of `clinfo` or `lspci -nn`, or the program's error message. For a "
            f"call log, use {labels().to_check_log}"
        )
    return pasted


def _not_understood(pasted: Pasted) -> list[str]:
    """Returns the lines that look like failures but belong to no known message.

    If a known message already explains a failure, only lines that mention OpenCL are returned.
    """
    understood = {
        line for message in pasted.messages for line in (*message.lines, *message.evidence)
    }
    has_cause = any(message.effect in ("ends", "fails") for message in pasted.messages)
    has_launch = bool(pasted.launches or pasted.truncated_launches)
    lines = [
        line
        for line, codes in pasted.failure_lines
        if line not in understood and not (has_launch and "launch" in codes)
    ]
    return list(dict.fromkeys(filter(mentions_opencl, lines) if has_cause else lines))


def _missing_information(
    pasted: Pasted, machines: list[Machine], version_is_known: bool
) -> Iterator[str]:
    """Yields a description of each piece of information that the text lacks."""
    if not machines:
        eus = next(
            (f" (it has {sighting.eus} EUs)" for sighting in pasted.sightings if sighting.eus), ""
        )
        yield (
            f"The text does not identify the GPU model{eus}. Specify the GPU with "
            f"{labels().to_name_gpu}, or paste the device's name or the output of `lspci -nn`."
        )
        if pasted.processor:
            yield pasted.processor.advice
    for machine in machines:
        if len(names := list(dict.fromkeys(map(str, machine.devices)))) > 1:
            yield (
                f"The GPU could be {either(names)}. To find out which, run `clinfo`, which shows "
                "the GPU's name and its number of EUs (compute units)."
            )
    if pasted.has_ambiguous_name:
        yield (
            "Beignet 1.3.2 gives the device name in the text to Gemini Lake. Releases up to 0.8, "
            "which are older than gensim models, give it to Ivy Bridge."
        )
    if not version_is_known and any(message.predates_models for message in pasted.messages):
        yield (
            "The messages are worded as in Beignet 0.9.1 and earlier, which includes releases that "
            "are older than gensim models."
        )
    if not version_is_known:
        missing = (
            "which version of Beignet is installed"
            if pasted.is_beignet
            else "whether the driver is Beignet, or which version it is"
        )
        yield (
            f"The text does not show {missing}. Find the version with `clinfo`, and specify it "
            f"with {labels().to_name_driver}. Beignet's last release is {LAST_RELEASE}."
        )
    if pasted.truncated_launches:
        yield (
            f"The sizes of {counted(pasted.truncated_launches, 'launch')} are cut off in the "
            "text, so they were not checked."
        )
