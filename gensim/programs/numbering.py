"""Numbers for the layer to hold in place of gensim's values."""

import threading
from typing import Generic, TypeVar

from .wire import number

Value = TypeVar("Value")


class Numbering(Generic[Value]):
    """They count from 1, and are equal for equal values."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._numbers: dict[Value, int] = {}
        self._lock = threading.Lock()

    def number_of(self, value: Value) -> int:
        with self._lock:
            if value not in self._numbers:
                self.values.append(value)
                self._numbers[value] = len(self.values)
            return self._numbers[value]

    def at(self, field: bytes) -> Value:
        return self.values[number(field) - 1]
