"""Formats sizes, counts, lists and caveats consistently in every report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

INFERRED = "inferred, not observed on hardware"
_SHOWS_ALL = ContextVar("shows_all", default=False)


@contextmanager
def showing_all(is_enabled: bool) -> Iterator[None]:
    """Disables the shortening of long lists inside a `with` block, for the --all flag."""
    token = _SHOWS_ALL.set(is_enabled)
    try:
        yield
    finally:
        _SHOWS_ALL.reset(token)


def shows_all() -> bool:
    """Returns whether reports must print everything."""
    return _SHOWS_ALL.get()


def number_to_show(available: int, limit: int) -> int:
    """Returns how many items of a list to print: at most `limit`, or all of them with --all."""
    return available if shows_all() else min(available, limit)


def format_size(size: Sequence[int] | None) -> str:
    """Formats a size such as 1920x1080. None becomes "none"."""
    return "none" if size is None else "x".join(map(str, size))


def counted(number: int, noun: str) -> str:
    """Formats a number with a singular or plural noun, such as "1 launch" or "2 launches"."""
    plural = "es" if noun.endswith(("ch", "ss")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def percent(fraction: Fraction | float) -> str:
    """Formats a fraction as a percentage, rounded down so that only exactly 1 is 100.0%."""
    return f"{int(fraction * 1000) / 10:.1f}%"


def joined(*parts: str, by: str = " ") -> str:
    """Joins the non-empty strings with the separator `by`."""
    return by.join(filter(None, parts))


def true_phrases(phrases: Mapping[str, object]) -> list[str]:
    """Returns the phrases (the keys) whose conditions (the values) are true."""
    return [phrase for phrase, condition in phrases.items() if condition]


def listed(items: Iterable[object], limit: int = 8) -> str:
    """Formats the distinct items as "a, b and c".

    A list of more than `limit` items is shortened and ends with "and N more", unless --all is set.
    """
    names = list(dict.fromkeys(map(str, items)))
    shows_every_item = number_to_show(len(names), limit) == len(names)
    shown = names if shows_every_item else [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def call_site_lines(sites: Sequence[str]) -> list[str]:
    """Returns a "from ..." line with the first few call sites or tests that caused a finding.

    The result is a list of that one line, or an empty list if no site is known.
    """
    # A launch's site is "FILE:LINE in TEST" on the GPUs where it fails, and only "TEST" on the
    # others. Drop the short form when the long form is present.
    tests_with_line = {site.rpartition(" in ")[2] for site in sites if " in " in site}
    shown = [site for site in sites if site not in tests_with_line]
    return [f"from {listed(shown, 4)}"] if shown else []
