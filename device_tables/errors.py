"""The errors that every layer raises, and the checks that word them."""

import difflib
import operator
import os
import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80


class GensimError(Exception):
    """Anything that gensim raises on purpose."""

    commands: tuple[str, ...] = ()
    """Those that mend it, to be shown after it."""


class InputError(GensimError, ValueError):
    """An argument or a file that describes no launch, device or driver."""

    requirement: str = ""
    """The message without its subject, such as "must be 8 or 16, not 4", if `must_be` made it."""


class InputWarning(UserWarning):
    """Input that was read in one way, and may have been meant in another."""


class LikelyCause(InputWarning):
    """A warning that may be why an error follows, and so is told with that error."""


class NotJudged(LikelyCause):
    """A warning about a launch that had to be left out, or judged in part."""


def point_out(message: str, kind: type[InputWarning] = InputWarning) -> None:
    """Tells the user how input was read: in a note of a command, or as a Python warning."""
    warnings.warn(message, kind, stacklevel=2)


def must_be(what: str, expected: str, value: object, hint: str = "") -> InputError:
    """Makes the error for bad input, in the words "WHAT must be EXPECTED, not VALUE"."""
    requirement = f"must be {expected}, not {_short.repr(value)}{hint}"
    error = InputError(f"{what} {requirement}")
    error.requirement = requirement
    return error


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    """Gives `value` as a plain int, whatever integer type it came in, if it is in range."""
    if not isinstance(value, bool):
        try:
            number = operator.index(value)
        except TypeError:
            pass
        else:
            if least <= number <= most:
                return number
    raise must_be(what, f"a whole number from {least} to {most}", value)


def either(choices: Iterable[object]) -> str:
    """Writes choices as in "a, b or c"."""
    *first, last = map(str, choices)
    return f"{', '.join(first)} or {last}" if first else last


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """Words the known names that are most like `name`, for the end of an error; empty for none."""
    near = difflib.get_close_matches(name[:100], list(known))
    return f"; nearest: {', '.join(near)}" if near else ""


def file_name(what: str, path: Any) -> str:
    """Gives a path as text, or raises an InputError about `what`."""
    if not isinstance(path, str | os.PathLike):
        raise must_be(what, "the name of a file", path)
    return str(os.fspath(path))
