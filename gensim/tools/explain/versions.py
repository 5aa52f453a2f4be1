"""Infers which revisions of Beignet could have printed a pasted text."""

import re
from typing import NamedTuple

from device_tables import Revision, revisions
from device_tables.names.revisions import revisions_named

from .machines import revisions_for_version
from .messages import Message
from .pasted import Pasted


class InferredRevisions(NamedTuple):
    """The revisions of Beignet that match a text's version numbers and message wording."""

    revisions: list[Revision]
    """The revisions that could have printed the text. Empty if the text does not identify any."""
    messages: list[Message]
    """The text's messages, except any that only another program could have printed."""
    dated_by: list[str]
    """The titles of the messages whose exact wording ruled out some revisions."""


def infer_revisions(pasted: Pasted, user_revisions: list[Revision]) -> InferredRevisions:
    """Finds the revisions that report the text's version and print its exact messages.

    If the user specified `user_revisions`, they are returned without being narrowed down.
    """
    inferred = user_revisions or _revisions_by_version(pasted.versions)
    messages: list[Message] = []
    dated_by: list[str] = []
    for message in pasted.messages:
        possible = inferred or list(revisions())
        if message.only_under and len(_filter_revisions(possible, message.only_under)) < len(
            possible
        ):
            continue
        matching = _filter_revisions(possible, pasted.revisions_by_code.get(message.code, "all"))
        if matching or message.whose == "beignet":
            messages.append(message)
        is_dating = message.whose == "beignet" and not message.predates_models
        if not user_revisions and is_dating and 0 < len(matching) < len(possible):
            inferred, dated_by = matching, [*dated_by, message.shown]
    return InferredRevisions(inferred, messages, dated_by)


def distinct_versions(versions: list[str]) -> list[str]:
    """Drops each version that another one refines, as a package's 1.3.2-8 refines clinfo's 1.3."""
    return [
        version
        for version in versions
        if not any(re.match(rf"{re.escape(version)}[.-]", other) for other in versions)
    ]


def _revisions_by_version(versions: list[str]) -> list[Revision]:
    most_precise = distinct_versions(versions)
    return list(
        dict.fromkeys(
            revision for version in most_precise for revision in revisions_for_version(version)
        )
    )


def _filter_revisions(possible: list[Revision], names: str) -> list[Revision]:
    """Returns the `possible` revisions that are in `names`, a range such as "1.2.0 to 1.4".

    A fork, or an earlier Debian package, counts as the revision on which it is based, because
    both print the same messages.
    """
    named = revisions_named(names)
    return [
        revision
        for revision in possible
        if next(base for base in reversed(revision.lineage) if base in revisions()) in named
    ]
