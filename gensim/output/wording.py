"""How sizes, counts and degrees of certainty are written in every answer."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

INFERRED = "inferred, not seen on hardware"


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
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def from_sites(sites: Sequence[str]) -> list[str]:
    """Gives the line that names the first few lines or tests behind a finding, if any is known."""
    # A launch has a line only on the GPUs where it fails, and its bare test on the others.
    with_line = {site.rpartition(" in ")[2] for site in sites if " in " in site}
    shown = [site for site in sites if site not in with_line]
    return [f"from {listed(shown, 4)}"] if shown else []
