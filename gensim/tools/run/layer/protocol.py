"""The wire format of calls and answers between the layer and Python. messages.c is the C side.

A message consists of its size, followed by its fields in order. A number takes 8 bytes in native
byte order. Any other value is a span: its length, its bytes, and one to eight NULs that pad it to a
multiple of 8. A memory object is sent as its token, the number that identifies it on both sides.

A call begins with the index of its class in `Call`, followed by pytest's name for the running test.
An answer's reply begins with the index of its class in `Reply`, counted from 1. A missing reply is
a single 0.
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
from gensim.driver.queues.trace import Record

from .answers import Answer, Reply
from .calls import Call, Numbers, Signed, Texts

CALLS: tuple[Any, ...] = get_args(Call)
RECORDS: tuple[Any, ...] = get_args(Record)
REPLIES: tuple[Any, ...] = get_args(Reply)
COUNTER_COUNT = 2**18
"""The number of counters in the shared file where the layer counts repeated calls."""

Encoding = Literal["number", "triple", "record", "text", "bytes", "numbers", "texts", "records"]
"""The encodings of a field. A `record` is a NamedTuple.

`records` is a span of NamedTuples whose fields are all numbers.
"""

_ENCODINGS: dict[Any, Encoding] = {
    **dict.fromkeys((int, bool, Signed, MemoryObject), "number"),
    Triple: "triple",
    bytes: "bytes",
    **dict.fromkeys((Numbers, OptionalTriple, tuple[MemoryObject, ...]), "numbers"),
    Texts: "texts",
}
_UNSIGNED, _SIGNED = struct.Struct("Q"), struct.Struct("q")
MemoryLookup = Callable[[int], MemoryObject]


class _Incoming(BytesIO):
    """A message being decoded, with the function that maps its tokens to memory objects."""

    memory_of: MemoryLookup


@cache
def encoding_of(kind: Any) -> Encoding:
    """Returns the encoding that is used for a field of this type."""
    if kind in _ENCODINGS:
        return _ENCODINGS[kind]
    if get_origin(kind) is tuple:
        return "records"
    return "record" if hasattr(kind, "_fields") else "text"


@cache
def fields_of(record: Any) -> dict[str, Any]:
    """Returns the types of a record's fields by name, except `reply`, which is sent separately."""
    return {name: kind for name, kind in record.__annotations__.items() if name != "reply"}


def read_message(incoming: BinaryIO) -> bytes:
    """Waits for a connection's next message. Returns empty bytes if the other side has closed."""
    if not (header := incoming.read(8)):
        return b""
    (size,) = _UNSIGNED.unpack(header)
    if len(message := incoming.read(size)) < size:
        raise ValueError("the message is truncated")
    return message


def decode_call(message: bytes, memory_of: MemoryLookup) -> tuple[Call, str | None]:
    """Decodes a message, and returns the call and the name of the test that made it, if any."""
    incoming = _Incoming(message)
    incoming.memory_of = memory_of
    kind, test = CALLS[_reader(int)(incoming)], _reader(str)(incoming)
    return _reader(kind)(incoming), test.removesuffix(" (call)") or None


def decode_record(encoded: bytes) -> Record:
    """Decodes a record of a trace, which starts with its size and the index of its class."""
    incoming = _Incoming(encoded)
    incoming.seek(8)
    record: Record = _reader(RECORDS[_reader(int)(incoming)])(incoming)
    return record


def encode_record(record: Record) -> bytes:
    """Encodes a record of a trace as the layer does."""
    fields = _encode(RECORDS.index(type(record)), int) + _encode(record, type(record))
    return _UNSIGNED.pack(len(fields) + 8) + fields


def encode_answer(answer: Answer) -> bytes:
    """Encodes an answer as the bytes that take_Answer in the layer reads."""
    fields = _encode(answer, Answer)
    if (reply := answer.reply) is None:
        fields += _encode(0, int)
    else:
        fields += _encode(REPLIES.index(type(reply)) + 1, int) + _encode(reply, type(reply))
    return _UNSIGNED.pack(len(fields)) + fields


def _read_span(incoming: BytesIO) -> bytes:
    (size,) = _UNSIGNED.unpack(incoming.read(8))
    padded = incoming.read(size + 8 - size % 8)
    if len(padded) <= size:
        raise ValueError("the message is truncated")
    return padded[:size]


@cache
def _reader(kind: Any) -> Callable[[_Incoming], Any]:
    """Returns a function that reads a value of this type from a message."""
    match encoding_of(kind):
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
            readers = [_reader(field_type) for field_type in fields_of(kind).values()]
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


def _encode(value: Any, kind: Any) -> bytes:
    match encoding_of(kind):
        case "number":
            return _UNSIGNED.pack(value % 2**64)
        case "triple":
            return _encode_all(value, int)
        case "record":
            return b"".join(map(_encode, value, fields_of(kind).values()))
        case "text" | "bytes":
            return _encode_span(os.fsencode(value))
        case "texts":
            return _encode_span(os.fsencode("".join(f"{text}\0" for text in value)))
        case "numbers" | "records":
            return _encode_span(_encode_all(value, get_args(kind)[0]))


def _encode_all(values: Iterable[Any], kind: Any) -> bytes:
    return b"".join(_encode(value, kind) for value in values)


def _encode_span(content: bytes) -> bytes:
    return _UNSIGNED.pack(len(content)) + content + bytes(8 - len(content) % 8)
