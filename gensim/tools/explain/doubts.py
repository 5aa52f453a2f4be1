"""Asks the two questions that come before any diagnosis: is it Beignet, in a modelled version?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from device_tables import revisions
from device_tables.errors import either
from device_tables.labels import labels
from gensim.output.wording import listed

from .machines import revisions_for_version
from .origin import OtherSetup
from .pasted import Pasted
from .versions import distinct_versions


class Doubt(NamedTuple):
    """A reason why gensim's model of Beignet may not apply to a text."""

    code: str
    text: str
    rules_out_model: bool
    """Whether the model certainly does not apply, so that gensim offers none of its causes."""


def find_doubts(pasted: Pasted) -> list[Doubt]:
    """Returns the doubts about a text, starting with whether it is about Beignet at all."""
    doubts = list(_doubts_about_driver(pasted))
    if any(doubt.rules_out_model for doubt in doubts):
        return doubts
    return doubts + list(_doubts_about_version(pasted))


def _doubts_about_driver(pasted: Pasted) -> Iterator[Doubt]:
    if not (other := pasted.other_setup):
        return
    if other.rules_out_beignet:
        yield Doubt("not-beignet", _not_beignet(other, pasted), True)
    elif other.is_in_use or pasted.messages:
        reason = " where Beignet does not run," if other.kind == "system" else ""
        text = (
            f"The text also mentions {other.name},{reason} so it may be about another driver. "
            "This explanation applies only to what happened under Beignet."
        )
        yield Doubt("perhaps-not-beignet", text, False)


def _not_beignet(other: OtherSetup, pasted: Pasted) -> str:
    start = {
        "system": f"The text is about {other.name}, where Beignet does not run",
        "driver": f"The driver in the text, {other.name}, is not Beignet",
        "GPU": f"The text's GPU ({other.name}) is not Intel's, and Beignet does not drive it",
    }[other.kind]
    hint = (
        " On other drivers, error -54 usually means that the work-group is too large, or that the "
        "local size does not divide the global size."
        if any(message.code == "-54" for message in pasted.messages)
        else ""
    )
    return (
        f"{start}, so gensim cannot diagnose it.{hint} If Beignet did print this text, specify "
        f"the version with {labels().to_name_driver}."
    )


def _doubts_about_version(pasted: Pasted) -> Iterator[Doubt]:
    versions, oldest = distinct_versions(pasted.versions), revisions()[0].name
    unmodelled = [version for version in versions if not revisions_for_version(version)]
    is_only_version = len(unmodelled) == len(versions)
    old = [version for version in unmodelled if re.match(r"0\.[0-8]\b", version)]
    advice = f"gensim starts at {oldest}. Upgrade Beignet if you can."
    if old:
        text = f"The text names Beignet {either(old)}, which is older than gensim models. {advice}"
        yield Doubt("old-version", text, is_only_version)
    elif unmodelled:
        text = (
            f"The text names Beignet {either(unmodelled)}, which gensim does not model. Specify "
            f"the nearest revision with {labels().to_name_other_driver}."
        )
        yield Doubt("unknown-version", text, is_only_version)
    elif sign := pasted.sign_of_old_release:
        text = (
            f"{sign!r} in the text points to Beignet 0.8 or earlier, which is older than gensim "
            f"models. {advice}"
        )
        yield Doubt("old-version", text, is_only_version)
    if len({version.partition("-")[0] for version in versions}) > 1:
        text = (
            f"The text names several versions of Beignet: {listed(versions)}. If they are all "
            "installed, a program may load another one than you expect. Each is named by a file in "
            "/etc/OpenCL/vendors, so keep only one. This explanation covers each version that "
            "gensim models."
        )
        yield Doubt("several-versions", text, False)
