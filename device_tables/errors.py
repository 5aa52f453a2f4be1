"""gensim's exceptions and warnings, and helpers that validate input and format errors."""

import difflib
import operator
import os
import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

_SHORT_REPR = reprlib.Repr()
_SHORT_REPR.maxstring = _SHORT_REPR.maxother = 80


class GensimError(Exception):
    """The base class of every error that gensim raises deliberately.

    Attributes:
        commands: Shell commands that fix the problem. The command line prints them after the
            message.
    """

    commands: tuple[str, ...] = ()


class InputError(GensimError, ValueError):
    """An error for an invalid argument or input file.

    Attributes:
        requirement: The message without its subject, such as "must be 8 or 16, not 4", so that a
            form can put a field's label in front. It is empty if the message has another form.
    """

    requirement: str = ""


class InputWarning(UserWarning):
    """A warning that gensim may have interpreted the input differently from what the user meant."""


class LikelyCauseWarning(InputWarning):
    """A warning that may explain a later error, and is appended to that error's message."""


class NotCheckedWarning(LikelyCauseWarning):
    """A warning that a launch was skipped, or could only be partly checked."""


def warn_about_input(message: str, kind: type[InputWarning] = InputWarning) -> None:
    """Warns the user about how input was interpreted. The command line prints this as a note."""
    warnings.warn(message, kind, stacklevel=2)


def short_repr(value: object) -> str:
    """Returns the repr of a value, shortened to fit in an error message."""
    return _SHORT_REPR.repr(value)


def must_be(subject: str, expected: str, value: object, hint: str = "") -> InputError:
    """Returns an InputError with the message "SUBJECT must be EXPECTED, not VALUE"."""
    requirement = f"must be {expected}, not {short_repr(value)}{hint}"
    error = InputError(f"{subject} {requirement}")
    error.requirement = requirement
    return error


def whole_number(subject: str, value: Any, minimum: int, maximum: int) -> int:
    """Converts an integer of any type to int, or raises InputError if it is not within range."""
    if not isinstance(value, bool):
        try:
            number = operator.index(value)
        except TypeError:
            pass
        else:
            if minimum <= number <= maximum:
                return number
    raise must_be(subject, f"a whole number from {minimum} to {maximum}", value)


def either(choices: Iterable[object]) -> str:
    """Formats a list of choices as "a, b or c"."""
    *first, last = map(str, choices)
    return f"{', '.join(first)} or {last}" if first else last


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """Returns a suffix for an error that lists the known names closest to `name`, or ""."""
    closest = difflib.get_close_matches(name[:100], list(known))
    return f"; nearest: {', '.join(closest)}" if closest else ""


def file_name(subject: str, path: Any) -> str:
    """Returns a path as a string, or raises an InputError about `subject` if it is not a path."""
    if not isinstance(path, str | os.PathLike):
        raise must_be(subject, "the name of a file", path)
    return str(os.fspath(path))
