"""A pasted text as lines that can be searched quickly, however it was wrapped or escaped."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

# A report may come as JSON, or as one line with its breaks written out.
_ESCAPE = re.compile(r"""\\(?:u00([0-7][0-9a-f])|([nrt"/]))""")
_CONTROLS = {"n": "\n", "r": "", "t": " "}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class Text:
    """The lines of a text, without colours, marks of quotation and empty lines."""

    def __init__(self, given: str) -> None:
        plain = _ESCAPE.sub(
            lambda found: chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2]),
            given,
        )
        lines = (
            " ".join(line.split()).lstrip("> ") for line in _COLOUR.sub("", plain).splitlines()
        )
        self.lines = [line for line in lines if line]
        self.whole = "\n".join(self.lines)
        self._lower = self.whole.translate(_ASCII_LOWER)  # str.lower() can change a text's length.
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def lines_with(self, words: Iterable[str]) -> list[int]:
        """The numbers of those that have one of these lower-case words, in any case."""
        numbers = set()
        for word in words:
            at = self._lower.find(word)
            while at >= 0:
                numbers.add(number := bisect_right(self._starts, at) - 1)
                at = self._lower.find(word, self._starts[number + 1])
        return sorted(numbers)

    def matches(
        self, pattern: re.Pattern[str], words: Iterable[str], reach: int = 0
    ) -> Iterator[re.Match[str]]:
        """Finds a pattern in the lines that have one of the words, and `reach` lines around."""
        spans: list[list[int]] = []
        for number in self.lines_with(words):
            first, end = max(number - reach, 0), min(number + reach + 1, len(self.lines))
            if spans and first <= spans[-1][1]:
                spans[-1][1] = end
            else:
                spans.append([first, end])
        for first, end in spans:
            yield from pattern.finditer(self.whole, self._starts[first], self._starts[end])

    def lines_of(self, match: re.Match[str]) -> range:
        """Gives the numbers of the lines that a match touches."""
        return range(
            bisect_right(self._starts, match.start()) - 1,
            bisect_right(self._starts, match.end() - 1),
        )
