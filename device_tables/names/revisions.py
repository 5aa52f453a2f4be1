"""Resolves a driver name that a user types to revisions of Beignet."""

import re
from collections.abc import Iterable
from functools import cache, reduce

from device_tables.builtin import revisions
from device_tables.errors import InputError, either, must_be, warn_about_input
from device_tables.models import Revision

REFERENCE = "patch"
"""The alias of commit a1ebbf7d, which introduced the work-group limit for each kernel."""
LAST_RELEASE = "1.3.2"
DEBIAN = "1.3.2-8"
"""Debian 11's package, which is the default for everything that checks an application."""


def find_revision(name: str | Revision, forks: Iterable[Revision] = ()) -> Revision:
    """Returns the one revision with this name, alias or commit, or raises InputError."""
    found = revisions_named(name, forks)
    if len(found) > 1:
        raise must_be("driver", either(revision.name for revision in found), name)
    return found[0]


def revisions_named(name: str | Revision, forks: Iterable[Revision] = ()) -> list[Revision]:
    """Returns every revision that `name` refers to.

    The name can be one revision, a series such as `1.3`, a range such as `1.0.0 to 1.2.1`, or
    `all`.
    """
    if isinstance(name, Revision):
        return [name]
    if not isinstance(name, str):
        raise _unknown_driver_error(name, revisions(), "; write it as text, in quotes")
    forks, history = tuple(forks), list(revisions())
    wanted = name.strip().lower().removeprefix("beignet ")
    if wanted == "all":
        return [*history, *forks]
    # Forks take priority, because a fork may have used its name before it became a built-in alias.
    for revision in (*forks, *history):
        if wanted in (revision.name.lower(), revision.alias, revision.commit, revision.label):
            return [revision]
    if len(endpoints := wanted.split(" to ")) == 2:
        first, last = sorted(history.index(find_revision(end)) for end in endpoints)
        return history[first : last + 1]
    series = [revision for revision in (*history, *forks) if revision.name.startswith(f"{wanted}.")]
    if found := series or _distribution_package(wanted) or _revision_with_commit(wanted):
        return found
    raise _unknown_driver_error(name, (*history, *forks))


def _distribution_package(wanted: str) -> list[Revision]:
    """Returns a list of the revision for a package version such as 1.3.2-4, or an empty list."""
    package = re.fullmatch(r"1\.3\.2-(\d{1,4})([\w.+~]*)", wanted)
    if not package:
        return []
    is_rpm = re.match(r"\.(?:fc|el|mga)\d", package[2])  # These number their own builds.
    revision = debian_upload(0 if is_rpm else int(package[1]))
    if revision.name != wanted:
        warn_about_input(
            f"Beignet {wanted} is treated as {revision.name}, the nearest build that gensim models."
        )
    return [revision]


@cache
def debian_upload(number: int) -> Revision:
    """Returns Debian's package 1.3.2-`number`, with only the patches that it had at the time."""
    release, debian = find_revision(LAST_RELEASE), find_revision(DEBIAN)
    changes = [
        change for change in debian.changes if int(change.commit.partition("-")[2]) <= number
    ]
    if len(changes) in (0, len(debian.changes)):
        return debian if changes else release
    return reduce(
        Revision.with_change,
        changes,
        release.child(f"{LAST_RELEASE}-{number}", backports_ids_of=debian.backports_ids_of),
    )


def _revision_with_commit(wanted: str) -> list[Revision]:
    """Returns a list of the first revision that includes the commit, or an empty list."""
    if not re.fullmatch(r"[0-9a-f]{7,40}", wanted):
        return []
    for revision in revisions():
        if (revision.commit or "").startswith(wanted[:8]):
            return [revision]
        if any(change.commit.startswith(wanted[:8]) for change in revision.changes):
            warn_about_input(
                f"Commit {wanted} is treated as {revision.name}, the first recorded revision that "
                "includes it."
            )
            return [revision]
    return []


def _unknown_driver_error(name: object, known: Iterable[Revision], hint: str = "") -> InputError:
    return must_be("driver", either(revision.label for revision in known), name, hint)
