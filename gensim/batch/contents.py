"""The contents of a batch: the walker's dwords, the GPU state and the threads' payload."""

import struct
import zlib
from typing import Any, NamedTuple

from attrs import frozen

from .shapes import Triple
from .walker import DWORD, hex_dwords

REGISTER_BYTES = 32
_LANE = struct.Struct("<3I")


@frozen(cache_hash=True)
class LocalIds:
    """The local id of each SIMD lane in a work-group, in thread order. An unused lane has None."""

    lanes: tuple[Triple | None, ...]

    @property
    def crc32(self) -> int:
        """The CRC-32 of the ids, in the form that the recordings of the real driver store."""
        return zlib.crc32(b"".join([_LANE.pack(*lane or (DWORD,) * 3) for lane in self.lanes]))


class Payload(NamedTuple):
    """The values from which a thread computes the global ids of its work-items.

    A global id is work-group id x `enqueued_local` + local id + `offset`. Intel calls the buffer
    that contains the payloads the CURBE.
    """

    local_ids: LocalIds
    enqueued_local: Triple
    """The launch's local size, even if this batch runs smaller remainder work-groups."""
    offset: Triple
    global_size: Triple


class State(NamedTuple):
    """The GPU settings that the driver writes before a walker, as decoded values.

    They come from three places. The VFE (video front end) state configures the unit that starts
    threads. The CURBE load copies the payloads to the GPU. The interface descriptor describes the
    kernel.
    """

    vfe_max_threads: int
    """The maximum number of threads that the GPU may run at once."""
    vfe_curbe_registers: int
    """The space allocated for payloads, in 32-byte registers."""
    curbe_load_bytes: int
    """The bytes of payload that are loaded for all threads together."""
    curbe_read_registers: int
    """The size of one thread's payload, in 32-byte registers."""
    threads_in_group: int
    barrier: bool
    slm_code: int
    """The encoded size of a work-group's shared local memory. `slm_bytes_of` decodes it."""


class Batch(NamedTuple):
    """One submission to the GPU: a GPGPU_WALKER command, with its state and payload."""

    words: tuple[int, ...]
    """The dwords (32-bit words) of the GPGPU_WALKER command."""
    state: State
    payload: Payload

    def to_dict(self) -> dict[str, Any]:
        """Returns the batch as a dictionary for JSON, with a checksum in place of the payload."""
        state = self.state._asdict()
        in_descriptor = ("curbe_read_registers", "threads_in_group", "barrier", "slm_code")
        descriptor = {name: state.pop(name) for name in in_descriptor}
        return {
            "walker": hex_dwords(self.words),
            **state,
            "descriptor": descriptor,
            "payload_crc32": f"{self.payload.local_ids.crc32:08x}",
        }
