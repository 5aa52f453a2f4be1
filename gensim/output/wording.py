"""How sizes, counts and degrees of certainty are written in every answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

INFERRED = "inferred, not seen on hardware"
_SHOWS_ALL = ContextVar("shows_all", default=False)


@contextmanager
def showing_all(is_enabled: bool) -> Iterator[None]:
    """Turns off the shortening of long lists within a block, as --all asks."""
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


def show(size: Sequence[int] | None) -> str:
    """Writes a size as in 1920x1080."""
    return "none" if size is None else "x".join(map(str, size))


def counted(number: int, noun: str) -> str:
    """Writes a number with its noun, as in "1 launch" or "2 launches"."""
    plural = "es" if noun.endswith(("ch", "ss")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def percent(share: Fraction | float) -> str:
    """Writes a share in percent, rounded down, so that only all of it is 100."""
    return f"{int(share * 1000) / 10:.1f}%"


def joined(*parts: str, by: str = " ") -> str:
    """Joins the parts that are not empty."""
    return by.join(filter(None, parts))


def true_phrases(phrases: Mapping[str, object]) -> list[str]:
    """Gives the phrases whose condition is true."""
    return [phrase for phrase, condition in phrases.items() if condition]


def listed(items: Iterable[object], most: int = 8) -> str:
    """Each distinct item up to `most`, and then how many more there are."""
    names = list(dict.fromkeys(map(str, items)))
    is_whole = number_to_show(len(names), most) == len(names)
    shown = names if is_whole else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def from_sites(sites: Sequence[str]) -> list[str]:
    """Gives the line that names the first few lines or tests behind a finding, if any is known."""
    # A launch has a line only on the GPUs where it fails, and its bare test on the others.
    with_line = {site.rpartition(" in ")[2] for site in sites if " in " in site}
    shown = [site for site in sites if site not in with_line]
    return [f"from {listed(shown, 4)}"] if shown else []
