"""What a session answers to the calls of calls.py: how the call ends, and what the layer is to do.

The layer's C structs are made from these classes. There, a reply is the member of the answer that
has its class's name in lower case, such as `answer->backend_command`, and is all zeros if it is
None.
"""

from typing import NamedTuple

from gensim.batch.shapes import Triple
from gensim.driver.calls.timing import ArgumentUse, QueueBehaviour

from .calls import Signed, Texts


class ChosenPlatform(NamedTuple):
    """Replies to `ChoosePlatform`."""

    place: int
    """Among the names that were given."""


class QueryResult(NamedTuple):
    """Replies to a `Query`."""

    value: bytes = b""
    is_from_backend: bool = False
    """There is no value, as the host is to answer."""


class ImageFormat(NamedTuple):
    """OpenCL's cl_image_format."""

    order: int
    channel_type: int


class ShownFormats(NamedTuple):
    """Replies to `GetFormats`."""

    formats: tuple[ImageFormat, ...]


class FoundFunction(NamedTuple):
    """Replies to `GetFunction`. With neither field set, the program gets NULL."""

    is_loaders: bool = False
    """The loader has it, and leads its calls through the layer."""
    is_beignets: bool = False


class ImageCopy(NamedTuple):
    """The layout of a copy that the layer makes of a mapped image, so that it has Beignet's."""

    row_pitch: int = 0
    slice_pitch: int = 0
    size: int = 0
    """It is 0 if no copy is to be made."""
    is_written_back: bool = False


class MemoryUse(NamedTuple):
    """The bytes that a command uses, counted in the whole that their memory is a part of."""

    memory: int
    """A token, or 0 for the host's memory, counted from the command's pointer."""
    start: int
    end: int
    writes: bool
    is_copied: bool = False
    """They are read in the call itself, whenever the command runs."""


class BackendCommand(NamedTuple):
    """Replies to a `Command`."""

    is_empty: bool = False
    """It does nothing, so the host is to get only a marker."""
    is_on_cpu: bool = False
    """Beignet carries it out itself, and does not hand it to the GPU."""
    uses_host_memory: bool = False
    skips_queue: bool = False
    """It is carried out at once if its events have ended, whatever else is in the queue."""
    waits_for_all: bool = False
    """It waits for every earlier command of its queue."""
    is_barrier: bool = False
    """Every later command of its queue waits for it."""
    uses: tuple[MemoryUse, ...] = ()
    image_copy: ImageCopy = ImageCopy()


class MemoryTraits(NamedTuple):
    """What the layer is to know of a memory object."""

    start: int
    """With `end`, its bytes in the whole that it is a part of."""
    end: int
    is_read_only: bool
    is_shared: bool
    """The GPU works on the host's own pages."""
    is_watched: bool
    """Each launch that uses it is to be told of."""


class NewMemory(NamedTuple):
    """Replies to `NewBuffer`, `NewSubBuffer`, `NewSvm` and `Image`."""

    token: int
    traits: MemoryTraits
    backend_flags: int
    backend_size: int
    image_format: str


class BackendSource(NamedTuple):
    """Replies to `NewSource`."""

    token: int
    text: str


class BinaryTrailer(NamedTuple):
    """Replies to `GiveBinary`."""

    content: bytes


class BackendBinary(NamedTuple):
    """Replies to `LoadBinary`."""

    token: int
    size: int
    """How many of the binary's first bytes are the host's."""


class BackendBuild(NamedTuple):
    """Replies to `Build` and `LinkPrograms`. There is none if the call never reaches a compiler.

    As a reply to `BackendReturned`, it asks for the failed build to be tried with these options.
    """

    is_attempted: bool = True
    """It tells this reply from none."""
    token: int = 0
    options: str = ""
    """For the host's compiler."""
    log: str = ""
    """That of Beignet's compiler."""


class KnownKernel(NamedTuple):
    """Replies to `NewKernel`."""

    token: int
    arguments: tuple[ArgumentUse, ...]
    other_arguments: ArgumentUse
    """What holds for the rest, which is all of them if Beignet's compiler has not been asked."""


class BackendArgument(NamedTuple):
    """Replies to `SetArgument`, if the host is to be given another size."""

    size: int


class KernelNames(NamedTuple):
    """Replies to `ListKernels`, in Beignet's order."""

    number: int
    names: Texts
    joined: str


class NumberedPlace(NamedTuple):
    """Replies to `Place`."""

    number: int


class BackendLaunch(NamedTuple):
    """The sizes of one call of the host's clEnqueueNDRangeKernel."""

    dimensions: int
    offset: Triple
    global_size: Triple
    local_size: Triple
    """Zeros leave it to the host."""


class BackendLaunches(NamedTuple):
    """Replies to `Enqueue`."""

    launches: tuple[BackendLaunch, ...]
    """With none, the host is to get only a marker."""
    replay: int
    """The number for `GetReplay`, or 0 if the program's own kernel is to run."""
    local_bytes: int
    """Of the `__local` arguments, for a later `Query`."""


class ReplaySources(NamedTuple):
    """Replies to `GetReplay`. Several sources are to be linked."""

    sources: Texts
    options: Texts
    """For each source."""


Reply = (
    ChosenPlatform | QueryResult | ShownFormats | FoundFunction | BackendCommand | NewMemory
    | BackendSource | BinaryTrailer | BackendBinary | BackendBuild | KnownKernel | BackendLaunches
    | ReplaySources | BackendArgument | KernelNames | NumberedPlace | QueueBehaviour
)  # fmt: skip


class Answer(NamedTuple):
    """What every call gets. The default lets it go ahead."""

    status: Signed = 0
    """If it is not 0, the call returns it, and the host is not asked."""
    exit_status: int = 0
    """If it is not 0, the program exits with it."""
    signal: int = 0
    """If it is not 0, the program dies of it."""
    may_remember: bool = True
    """The same call will get the same answer, so it need not be sent again."""
    outdates_others: bool = False
    """The layer is to forget the answers that it has."""
    counter: int = 0
    """Where the layer is to count the call's repeats, if anywhere."""
    finding: int = 0
    """If the call is a finding, its number for `Locate`."""
    reply: Reply | None = None

    @property
    def ends_call(self) -> bool:
        """Whether the call is refused, or the program dies in it."""
        return bool(self.status or self.signal)
