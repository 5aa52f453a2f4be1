"""Normalises a pasted text into lines that can be searched quickly, even if wrapped or escaped."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

# A bug report may be pasted as JSON, or as a single line in which each line break is a literal \n.
_ESCAPE = re.compile(r"""\\(?:u00([0-7][0-9a-f])|([nrt"/]))""")
_CONTROLS = {"n": "\n", "r": "", "t": " "}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BETWEEN_PHRASES = ".{0,900}?"  # Enough for a list of image formats.
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class Text:
    """The lines of a text, with colour codes, leading ">" quote markers and blank lines removed."""

    def __init__(self, raw_text: str) -> None:
        plain = _ESCAPE.sub(
            lambda found: chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2]),
            raw_text,
        )
        lines = (
            " ".join(line.split()).lstrip("> ") for line in _COLOUR.sub("", plain).splitlines()
        )
        self.lines = [line for line in lines if line]
        self.whole = "\n".join(self.lines)
        self._lower = self.whole.translate(_ASCII_LOWER)  # str.lower() can change a text's length.
        self._unwrapped = self._lower.replace("\n", " ")
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def lines_with(self, words: Iterable[str]) -> list[int]:
        """Returns the indices of lines containing any of the lower-case `words`, ignoring case."""
        numbers = set()
        for word in words:
            position = self._lower.find(word)
            while position >= 0:
                numbers.add(number := bisect_right(self._starts, position) - 1)
                position = self._lower.find(word, self._starts[number + 1])
        return sorted(numbers)

    def matches(
        self, pattern: re.Pattern[str], words: Iterable[str], context_lines: int = 0
    ) -> Iterator[re.Match[str]]:
        """Yields the matches of `pattern` near the lines that contain any of `words`.

        The search includes `context_lines` lines before and after each such line.
        """
        spans: list[list[int]] = []
        for number in self.lines_with(words):
            first, end = (
                max(number - context_lines, 0),
                min(number + context_lines + 1, len(self.lines)),
            )
            if spans and first <= spans[-1][1]:
                spans[-1][1] = end
            else:
                spans.append([first, end])
        for first, end in spans:
            yield from pattern.finditer(self.whole, self._starts[first], self._starts[end])

    def first_match(self, pattern: re.Pattern[str], words: Iterable[str]) -> str:
        """Returns the text of the first of `matches`, or "" if there is none."""
        return next((match[0] for match in self.matches(pattern, words)), "")

    def lines_matching(self, pattern: re.Pattern[str], words: Iterable[str]) -> list[int]:
        """Returns the indices of the lines that contain any of `words` and match `pattern`."""
        return [n for n in self.lines_with(words) if pattern.search(self.lines[n])]

    def lines_with_phrases(self, phrases: Sequence[str]) -> range:
        """Returns the first lines in which the phrases follow each other, even if wrapped."""
        phrases = [phrase.translate(_ASCII_LOWER) for phrase in phrases]
        if max(phrases, key=len) not in self._unwrapped:
            return range(0)
        match = re.search(_BETWEEN_PHRASES.join(map(re.escape, phrases)), self._unwrapped)
        return self.lines_of(match) if match else range(0)

    def lines_of(self, match: re.Match[str]) -> range:
        """Returns the indices of the lines that a match spans."""
        return range(
            bisect_right(self._starts, match.start()) - 1,
            bisect_right(self._starts, match.end() - 1),
        )
