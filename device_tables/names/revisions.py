"""From what people type to revisions."""

import re
from collections.abc import Iterable

from device_tables.builtin import revisions
from device_tables.errors import InputError, either, must_be, point_out
from device_tables.models import Revision

REFERENCE = "patch"
LAST_RELEASE = "1.3.2"
DEBIAN = "1.3.2-8"


def find_revision(name: str | Revision, forks: Iterable[Revision] = ()) -> Revision:
    """The revision with that name, alias or commit."""
    found = revisions_named(name, forks)
    if len(found) > 1:
        raise must_be("driver", either(revision.name for revision in found), name)
    return found[0]


def revisions_named(name: str | Revision, forks: Iterable[Revision] = ()) -> list[Revision]:
    """Every revision that `name` stands for: one, a series such as `1.3`, `1.0.0 to 1.2.1`, or
    `all`.
    """
    if isinstance(name, Revision):
        return [name]
    if not isinstance(name, str):
        raise _unknown(name, revisions(), "; write it as text, in quotes")
    forks, history = tuple(forks), list(revisions())
    wanted = name.strip().lower().removeprefix("beignet ")
    if wanted == "all":
        return [*history, *forks]
    # A fork comes first, as its file may be older than an alias of ours.
    for revision in (*forks, *history):
        if wanted in (revision.name.lower(), revision.alias, revision.commit, revision.label):
            return [revision]
    if len(ends := wanted.split(" to ")) == 2:
        first, last = sorted(history.index(find_revision(end)) for end in ends)
        return history[first : last + 1]
    series = [revision for revision in (*history, *forks) if revision.name.startswith(f"{wanted}.")]
    if found := series or _nearest_debian_build(wanted) or _with_commit(wanted):
        return found
    raise _unknown(name, (*history, *forks))


def _nearest_debian_build(wanted: str) -> list[Revision]:
    build = re.fullmatch(r"1\.3\.2-(\d{1,4})[\w.+~]*", wanted)
    if not build:
        return []
    caution = (
        "Builds before it lack Comet and Amber Lake, and those before 1.3.2-3 Coffee Lake too."
    )
    point_out(
        f"Beignet {wanted} is taken as Debian's {DEBIAN}, the nearest that was recorded. {caution}"
    )
    return revisions_named(DEBIAN)


def _with_commit(wanted: str) -> list[Revision]:
    if not re.fullmatch(r"[0-9a-f]{7,40}", wanted):
        return []
    for revision in revisions():
        if (revision.commit or "").startswith(wanted[:8]):
            return [revision]
        if any(change.commit.startswith(wanted[:8]) for change in revision.changes):
            point_out(
                f"Commit {wanted} is taken as {revision.name}, the first recorded revision that "
                "has it."
            )
            return [revision]
    return []


def _unknown(name: object, known: Iterable[Revision], hint: str = "") -> InputError:
    return must_be("driver", either(revision.label for revision in known), name, hint)
