"""Gives each distinct value a number by which the layer can refer to it."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value", bound=Hashable)


class Numbering(Generic[Value]):
    """Numbers values in the order in which any thread first asks about them."""

    def __init__(self, zero: Value) -> None:
        self.values = [zero]
        """The values, indexed by their numbers."""
        self._numbers = {zero: 0}
        self._lock = threading.Lock()

    def number_of(self, value: Value) -> int:
        """Returns a value's number, and assigns the next one if the value is new."""
        with self._lock:
            if value not in self._numbers:
                self._numbers[value] = len(self.values)
                self.values.append(value)
            return self._numbers[value]
