"""One submission: all that the GPU is told of a launch."""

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
    """The local id of each lane, thread after thread; None for a lane that is off."""

    lanes: tuple[Triple | None, ...]

    @property
    def crc32(self) -> int:
        """A checksum of the ids, in the form that the recordings have."""
        return zlib.crc32(b"".join([_LANE.pack(*lane or (DWORD,) * 3) for lane in self.lanes]))


class Payload(NamedTuple):
    """What a thread needs to turn a group id into global ids."""

    local_ids: LocalIds
    enqueued_local: Triple
    offset: Triple
    global_size: Triple


class State(NamedTuple):
    """The VFE state, CURBE load and interface descriptor set before a walker, as decoded values."""

    vfe_max_threads: int
    vfe_curbe_registers: int
    curbe_load_bytes: int
    curbe_read_registers: int
    threads_in_group: int
    barrier: bool
    slm_code: int


class Batch(NamedTuple):
    """The dwords of one GPGPU_WALKER, with the state and the payload that it runs with."""

    words: tuple[int, ...]
    state: State
    payload: Payload

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it, with a checksum for the payload."""
        state = self.state._asdict()
        in_descriptor = ("curbe_read_registers", "threads_in_group", "barrier", "slm_code")
        descriptor = {name: state.pop(name) for name in in_descriptor}
        return {
            "walker": hex_dwords(self.words),
            **state,
            "descriptor": descriptor,
            "payload_crc32": f"{self.payload.local_ids.crc32:08x}",
        }
