"""The answers that a session sends to the layer for the calls in calls.py.

An answer contains the call's result and instructions for the layer. The backend is the OpenCL
driver that does the computing. A token is the number that identifies a program, kernel or memory
object between the layer and Python.

The layer's C structs are generated from these classes. In C, a reply is the member of the answer
that is named after its class in snake case, such as `answer->backend_command`. That member is all
zeros if the reply is None.
"""

from typing import NamedTuple

from gensim.batch.shapes import Triple
from gensim.driver.queues.memory_use import ArgumentUse
from gensim.driver.queues.trace import MemoryAccess

from .calls import Numbers, Signed, Texts


class ChosenPlatform(NamedTuple):
    """The reply to `ChoosePlatform`: the OpenCL platform to use as the backend."""

    position: int
    """The index of the chosen platform in `ChoosePlatform.names`."""


class QueryResult(NamedTuple):
    """The reply to `Query`: the value that a clGet...Info call returns."""

    value: bytes = b""
    is_from_backend: bool = False
    """Whether the layer must pass the query to the backend and ignore `value`."""


class ImageFormat(NamedTuple):
    """An image's channel order and channel type, as in OpenCL's cl_image_format."""

    order: int
    channel_type: int


class SupportedFormats(NamedTuple):
    """The reply to `GetFormats`: the image formats that the program sees as supported."""

    formats: tuple[ImageFormat, ...]


class FoundFunction(NamedTuple):
    """The reply to `GetFunction`: who provides an extension function.

    If neither field is set, the program gets NULL as the function's address.
    """

    is_in_loader: bool = False
    """Whether the OpenCL loader provides the function and routes its calls through the layer."""
    is_beignet_only: bool = False
    """Whether the function is an extension that only Beignet provides."""


class ImageCopy(NamedTuple):
    """The layout of the copy that the layer returns when the program maps an image.

    The copy gives the mapping Beignet's row and slice pitches instead of the backend's.
    """

    row_pitch: int = 0
    slice_pitch: int = 0
    size: int = 0
    """The size of the copy in bytes, or 0 if the layer must not make a copy."""
    is_written_back: bool = False


class BackendCommand(NamedTuple):
    """The reply to `Command`: how to run the command, and which memory it accesses."""

    is_empty: bool = False
    """Whether the command does nothing, so that the layer enqueues only a marker on the backend."""
    accesses: tuple[MemoryAccess, ...] = ()
    """A range of host memory is relative to the call's pointer."""
    image_copy: ImageCopy = ImageCopy()


class MemoryTraits(NamedTuple):
    """The properties of a memory object that the layer needs to track accesses to it."""

    start: int
    """The offset of the object's first byte in its parent buffer, or 0 if it has no parent."""
    end: int
    is_read_only: bool
    is_shared: bool
    """Whether the GPU accesses the pages of host memory directly, without a copy."""
    owns_host_memory: bool
    """Whether Beignet allocates that host memory itself."""
    needs_launch_check: bool
    """Whether the layer must send `UseMemory` for each launch that uses this memory object."""


class NewMemory(NamedTuple):
    """The reply to `NewBuffer`, `NewSubBuffer`, `NewSvm` and `Image`.

    It contains the new memory object's token and the values to create the object with on the
    backend.
    """

    token: int
    traits: MemoryTraits
    backend_flags: int
    backend_size: int
    image_format: str
    extension: str
    """The extension that the backend needs in order to create the object, if any."""


class BackendSource(NamedTuple):
    """The reply to `NewSource`: the new program's token, and the source to pass to the backend."""

    token: int
    text: str


class BinaryTrailer(NamedTuple):
    """The reply to `GetBinaryTrailer`: the bytes to append to the backend's program binary."""

    content: bytes


class BackendBinary(NamedTuple):
    """The reply to `LoadBinary`: the new program's token, and the binary size for the backend."""

    token: int
    size: int
    """The size of the backend's own binary, which comes before gensim's trailer."""


class BackendBuild(NamedTuple):
    """The reply to `Build` and `LinkPrograms`: how the backend must build the program.

    There is no reply if the call never reaches a compiler. As a reply to `BackendReturned`, this
    record asks the layer to retry the failed build with these options.
    """

    is_attempted: bool = True
    """Always true. C code tests it to distinguish this reply from a missing, all-zero reply."""
    token: int = 0
    options: str = ""
    """The build options for the backend's compiler."""
    log: str = ""
    """The build log of Beignet's compiler."""


class KernelToken(NamedTuple):
    """The reply to `NewKernel`: the kernel's token, and how a launch uses each argument."""

    token: int
    arguments: tuple[ArgumentUse, ...]
    other_arguments: ArgumentUse
    """The default for arguments beyond `arguments`, which is empty without Beignet's compiler."""


class BackendArgument(NamedTuple):
    """The reply to `SetArgument` when the backend must get a different argument size."""

    size: int


class KernelNames(NamedTuple):
    """The reply to `ListKernels`: the names of a program's kernels, in Beignet's order."""

    number: int
    names: Texts
    joined: str


class AssignedNumber(NamedTuple):
    """The reply to `RegisterLocation` and `RegisterCallSite`."""

    number: int


class TraceState(NamedTuple):
    """The reply to `ReadTrace`: what the process's calls so far guarantee."""

    has_waited: bool
    """Whether the program has waited for the event, directly or by waiting for a later command."""
    has_unawaited_commands: bool


class BackendLaunch(NamedTuple):
    """The sizes for one call of the backend's clEnqueueNDRangeKernel."""

    dimensions: int
    offset: Triple
    global_size: Triple
    local_size: Triple
    """The local size, or all zeros to let the backend choose it."""


class BackendLaunches(NamedTuple):
    """The reply to `Enqueue`: the launches that the backend runs for the program's launch."""

    launches: tuple[BackendLaunch, ...]
    """The launches to run in order. If there are none, the layer enqueues only a marker."""
    replay: int
    """The number to send in `GetReplay`, or 0 if the program's own kernel runs unchanged."""
    local_bytes: int
    """The total size of the `__local` arguments, which the layer sends in a later `Query`."""


class ReplaySources(NamedTuple):
    """The reply to `GetReplay`: the sources to build, and to link if there are several."""

    sources: Texts
    options: Texts
    """The build options for each source."""


Reply = (
    ChosenPlatform | QueryResult | SupportedFormats | FoundFunction | BackendCommand | NewMemory
    | BackendSource | BinaryTrailer | BackendBinary | BackendBuild | KernelToken | BackendLaunches
    | ReplaySources | BackendArgument | KernelNames | AssignedNumber | TraceState
)  # fmt: skip


class Answer(NamedTuple):
    """The session's answer to any call from the layer. The defaults let the call proceed."""

    status: Signed = 0
    """The OpenCL error code. If it is not 0, the call returns it without reaching the backend."""
    exit_status: int = 0
    """The exit status with which the layer ends the program, or 0 to continue."""
    signal: int = 0
    """The signal with which the layer terminates the program, or 0 to continue."""
    is_cacheable: bool = True
    """Whether the layer may cache this answer and reuse it for identical calls."""
    clears_cache: bool = False
    """Whether the layer must discard all the answers that it has cached."""
    counter: int = 0
    """The index of the shared counter in which the layer counts cache hits, or 0 for none."""
    findings: Numbers = ()
    """The number of each finding that the call caused, to send in `LocateFinding`."""
    reply: Reply | None = None

    @property
    def ends_call(self) -> bool:
        """Whether the call returns an error or crashes the program."""
        return bool(self.status or self.signal)
