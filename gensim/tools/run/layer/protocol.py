"""How calls and answers travel between the layer and gensim. messages.c is the other side.

A message is its size, and then its fields in order. A number takes 8 bytes, in the machine's byte
order. Anything else is a span: its length, its bytes, and one to eight NULs up to a multiple of 8.
A memory object is sent as its token.

A call begins with its class's place in `Call`, and with pytest's name for the running test. An
answer's reply begins with its class's place in `Reply`, counted from 1, or is a 0 alone.
"""

import os
import struct
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from io import BytesIO
from typing import Any, BinaryIO, Literal, get_args, get_origin

from gensim.batch.shapes import Triple
from gensim.driver.calls.memory import MemoryObject
from gensim.driver.calls.transfers import NULL_TRIPLE, OptionalTriple

from .answers import Answer, Reply
from .calls import Call, Numbers, Signed, Texts

CALLS: tuple[Any, ...] = get_args(Call)
REPLIES: tuple[Any, ...] = get_args(Reply)
COUNTERS = 2**18
"""How many numbers the file of repeats holds."""

Form = Literal["number", "triple", "record", "text", "bytes", "numbers", "texts", "records"]
"""How a type is sent. A record is a NamedTuple, and `records` is a span of such, all of numbers."""

_FORMS: dict[Any, Form] = {
    **dict.fromkeys((int, bool, Signed, MemoryObject), "number"),
    Triple: "triple",
    bytes: "bytes",
    **dict.fromkeys((Numbers, OptionalTriple, tuple[MemoryObject, ...]), "numbers"),
    Texts: "texts",
}
_UNSIGNED, _SIGNED = struct.Struct("Q"), struct.Struct("q")
MemoryLookup = Callable[[int], MemoryObject]


class _Incoming(BytesIO):
    """A message that is being read, with the function that resolves its memory tokens."""

    memory_of: MemoryLookup


@cache
def form_of(kind: Any) -> Form:
    """Tells how a field of this type is sent."""
    if kind in _FORMS:
        return _FORMS[kind]
    if get_origin(kind) is tuple:
        return "records"
    return "record" if hasattr(kind, "_fields") else "text"


@cache
def fields_of(record: Any) -> dict[str, Any]:
    """Gives the types of a record's fields, by name. An answer's reply is sent apart."""
    return {name: kind for name, kind in record.__annotations__.items() if name != "reply"}


def next_message(incoming: BinaryIO) -> bytes:
    """Waits for a connection's next message. It is empty if the other side has closed."""
    if not (header := incoming.read(8)):
        return b""
    (size,) = _UNSIGNED.unpack(header)
    if len(message := incoming.read(size)) < size:
        raise ValueError("the message is cut short")
    return message


def unpacked_call(message: bytes, memory_of: MemoryLookup) -> tuple[Call, str | None]:
    """Gives the call, and the name of the test that made it, if any."""
    incoming = _Incoming(message)
    incoming.memory_of = memory_of
    kind, test = CALLS[_reader(int)(incoming)], _reader(str)(incoming)
    return _reader(kind)(incoming), test.removesuffix(" (call)") or None


def packed_answer(answer: Answer) -> bytes:
    """Gives the bytes that take_Answer in the layer reads."""
    fields = _packed(answer, Answer)
    if (reply := answer.reply) is None:
        fields += _packed(0, int)
    else:
        fields += _packed(REPLIES.index(type(reply)) + 1, int) + _packed(reply, type(reply))
    return _UNSIGNED.pack(len(fields)) + fields


def _read_span(incoming: BytesIO) -> bytes:
    (size,) = _UNSIGNED.unpack(incoming.read(8))
    padded = incoming.read(size + 8 - size % 8)
    if len(padded) <= size:
        raise ValueError("the message is cut short")
    return padded[:size]


@cache
def _reader(kind: Any) -> Callable[[_Incoming], Any]:
    """Makes the function that reads a value of this type."""
    match form_of(kind):
        case "number" if kind is MemoryObject:
            return lambda incoming: incoming.memory_of(_UNSIGNED.unpack(incoming.read(8))[0])
        case "numbers" if kind == tuple[MemoryObject, ...]:
            return lambda incoming: tuple(map(incoming.memory_of, _reader(Numbers)(incoming)))
        case "numbers" if kind == OptionalTriple:
            return lambda incoming: _reader(Numbers)(incoming) or NULL_TRIPLE
        case "number":
            unpack = (_SIGNED if kind == Signed else _UNSIGNED).unpack
            convert = bool if kind is bool else int
            return lambda incoming: convert(unpack(incoming.read(8))[0])
        case "record":
            readers = [_reader(each) for each in fields_of(kind).values()]
            return lambda incoming: kind(*[read(incoming) for read in readers])
        case "text":
            return lambda incoming: os.fsdecode(_read_span(incoming))
        case "texts":
            return lambda incoming: tuple(os.fsdecode(_read_span(incoming)).split("\0")[:-1])
        case "numbers":
            return lambda incoming: tuple(array("Q", _read_span(incoming)))
        case "records":
            record = get_args(kind)[0]
            row = struct.Struct("Q" * len(fields_of(record)))
            return lambda incoming: tuple(map(record._make, row.iter_unpack(_read_span(incoming))))
        case "bytes":
            return _read_span
        case "triple":
            raise TypeError("only an answer can have a Triple")


def _packed(value: Any, kind: Any) -> bytes:
    match form_of(kind):
        case "number":
            return _UNSIGNED.pack(value % 2**64)
        case "triple":
            return _joined(value, int)
        case "record":
            return b"".join(map(_packed, value, fields_of(kind).values()))
        case "text" | "bytes":
            return _span(os.fsencode(value))
        case "texts":
            return _span(os.fsencode("".join(f"{text}\0" for text in value)))
        case "numbers" | "records":
            return _span(_joined(value, get_args(kind)[0]))


def _joined(values: Iterable[Any], kind: Any) -> bytes:
    return b"".join(_packed(value, kind) for value in values)


def _span(content: bytes) -> bytes:
    return _UNSIGNED.pack(len(content)) + content + bytes(8 - len(content) % 8)
