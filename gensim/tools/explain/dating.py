"""Works out which revisions of Beignet a pasted text may be from."""

import re
from typing import NamedTuple

from device_tables import Revision, revisions
from device_tables.names.revisions import revisions_named

from .machines import revisions_reporting
from .messages import Message
from .pasted import Pasted


class Dating(NamedTuple):
    """What a text's versions and spellings say of its driver."""

    revisions: list[Revision]
    """All that it may be; none if the text does not tell."""
    messages: list[Message]
    """The text's messages, without those that only another program can have printed."""
    dated_by: list[str]
    """The messages whose spelling has narrowed the revisions down."""


def date_text(pasted: Pasted, given: list[Revision]) -> Dating:
    """Finds the revisions that report the text's version and spell its messages so.

    Revisions that the user has `given` are not narrowed down.
    """
    known = given or _revisions_by_version(pasted.versions)
    messages: list[Message] = []
    dated_by: list[str] = []
    for message in pasted.messages:
        possible = known or list(revisions())
        if message.only_under and len(_among(possible, message.only_under)) < len(possible):
            continue
        fitting = _among(possible, pasted.dates.get(message.code, "all"))
        if fitting or message.whose == "beignet":
            messages.append(message)
        if not given and message.whose == "beignet" and 0 < len(fitting) < len(possible):
            known, dated_by = fitting, [*dated_by, message.shown]
    return Dating(known, messages, dated_by)


def _revisions_by_version(versions: list[str]) -> list[Revision]:
    """The most exact version decides, as when a package's 1.3.2-8 stands beside clinfo's 1.3."""
    most_exact = [
        version
        for version in versions
        if not any(re.match(rf"{re.escape(version)}[.-]", other) for other in versions)
    ]
    return list(dict.fromkeys(each for v in most_exact for each in revisions_reporting(v)))


def _among(possible: list[Revision], names: str) -> list[Revision]:
    """A fork, or an earlier upload of Debian's, prints what the revision it is based on does."""
    named = revisions_named(names)
    return [
        revision
        for revision in possible
        if next(each for each in reversed(revision.lineage) if each in revisions()) in named
    ]
