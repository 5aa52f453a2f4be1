"""Measures the race detector on traces in which no loop repeats exactly."""

import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from measuring import Row, comparison_row, format_bytes, peak_bytes

from device_tables.target import target_of
from gensim.driver.queues.trace import Enqueued, Freed, MemoryAccess, Record, Synchronised
from gensim.tools.run.layer.calls import ReadTrace, RegisterCallSite
from gensim.tools.run.layer.protocol import encode_record
from gensim.tools.run.session.locations import Locations
from gensim.tools.run.session.races import Races

FUNCTIONS = ("clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clFinish", "clReleaseMemObject")
LAUNCH, READ, FINISH, RELEASE = range(1, 5)
SECONDS_PER_COMMAND = 1 / 20_000
Program = Callable[[int], Iterator[Record]]


def access(buffer: int, writes: bool = False, start: int = 0) -> MemoryAccess:
    return MemoryAccess(buffer, buffer, start, start + 4096, writes)


def chain(commands: int) -> Iterator[Record]:
    """Each launch waits for the one before and reads its output. The program never waits."""
    for n in range(1, commands + 1):
        accesses = access(1 + n % 2), access(2 - n % 2, writes=True), access(3)
        yield Enqueued(LAUNCH, 1, wait_list=(n - 1,), accesses=accesses, event=n)


def frames(commands: int) -> Iterator[Record]:
    """Each frame has a new buffer, three racing launches and a read to a new address."""
    for n in range(10, 10 + commands // 4):
        for event in (1, 2, 3):
            yield Enqueued(LAUNCH, 1, accesses=(access(1), access(n, writes=True)), event=event)
        accesses = access(n), access(0, writes=True, start=4096 * n)
        yield Enqueued(READ, 1, wait_list=(3,), accesses=accesses)
        yield Synchronised(FINISH, 1)
        yield Freed(RELEASE, n)


def chunks_of(records: Iterator[Record]) -> list[ReadTrace]:
    chunks, start = [], 0
    while data := b"".join(map(encode_record, islice(records, 1000))):
        chunks.append(ReadTrace("trace", start, data))
        start += len(data)
    return chunks


def seconds_to_read(chunks: list[ReadTrace], driver: str) -> float:
    races = Races(target_of("hsw-gt2", driver), Locations())
    for function in FUNCTIONS:
        races.number_call_site(RegisterCallSite(function), "", None)
    gc.collect()  # Otherwise this run would pay for freeing the previous run's commands.
    began = time.process_time()
    for chunk in chunks:
        races.read_trace(chunk)
    return time.process_time() - began


def detector_rows(most: int = 1_000_000) -> Iterator[Row]:
    for program, driver in ((frames, "debian"), (chain, "debian"), (chain, "1.3.2")):
        many, few = (seconds_to_read(chunks_of(program(n)), driver) for n in (most, most // 10))
        name = f"races, {program.__name__} on {driver}"
        yield comparison_row(f"{name}, one command / 50 us", many / most, SECONDS_PER_COMMAND)
        yield comparison_row(f"{name}, {most:,} / {most // 10:,} commands", many, few)
    peaks = (
        peak_bytes(partial(seconds_to_read, chunks_of(frames(n)), "debian"))
        for n in (most // 10, most // 100)
    )
    name = f"races, {most // 10:,} / {most // 100:,} completed commands, memory"
    yield comparison_row(name, *peaks, show=format_bytes)
