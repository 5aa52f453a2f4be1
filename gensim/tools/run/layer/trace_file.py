"""Decodes the trace that trace.c writes.

A trace file starts with two numbers: the position of its first record in the process's whole trace,
and the size of its records. A record is its own size, the index of its class in `Record`, and its
fields, encoded as protocol.py describes.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from gensim.driver.queues.trace import Enqueued, Record

from .calls import ReadTrace
from .protocol import decode_record

_HEADER, _SIZE = struct.Struct("QQ"), struct.Struct("Q")
ITERATIONS_READ = 4
"""The layer itself leaves out the later iterations of a loop that has only one call."""
_MAX_LOOP_BYTES = 16384


def unsent_records(file: Path) -> ReadTrace:
    """Returns the records that a process has written, but has not sent."""
    with file.open("rb") as content:
        start, size = _HEADER.unpack(content.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
        return ReadTrace(str(file), start, content.read(size))


def records_in(data: bytes) -> Iterator[tuple[Record, int]]:
    """Yields each record with the offset of its end, but not the middle iterations of a loop.

    Once a loop with no wait lists has repeated exactly a few times, the queues are in the same
    state after each iteration, and further ones cannot add a race. The last is read, because it
    may have been made during another thread's clFinish.
    """
    offset = after_wait_list = 0
    last_seen: dict[bytes, int] = {}
    while offset < len(data):
        encoded = data[offset : offset + _SIZE.unpack_from(data, offset)[0]]
        previous, last_seen[encoded] = last_seen.get(encoded), offset
        if previous is not None and offset - previous <= _MAX_LOOP_BYTES:
            loop = data[previous:offset]
            first = offset - ITERATIONS_READ * len(loop)
            if (
                first >= after_wait_list
                and data.startswith(loop * 2, offset)
                and data.startswith(loop * ITERATIONS_READ, first)
            ):
                for count in (64, 1):
                    block = loop * (count + 1)
                    while data.startswith(block, offset):
                        offset += count * len(loop)
                last_seen.clear()
                continue
        record = decode_record(encoded)
        offset += len(encoded)
        if isinstance(record, Enqueued) and record.wait_list:
            after_wait_list = offset
        yield record, offset
