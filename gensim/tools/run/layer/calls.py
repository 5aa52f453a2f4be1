"""The requests and notifications that the layer sends to a session. answers.py has the answers.

The layer's C structs are generated from these classes, so a field has the same name on both sides.
The backend is the OpenCL driver that does the computing. A token is the number that identifies a
program, kernel or memory object between the layer and Python. It is 0 for an unknown object.
"""

from typing import Annotated, NamedTuple

from gensim.driver.calls.arguments import ArgumentValueKind
from gensim.driver.calls.memory import NULL, Image, Pointer
from gensim.driver.calls.queues import WaitList
from gensim.driver.calls.transfers import Transfer

Numbers = tuple[int, ...]
Texts = tuple[str, ...]
Signed = Annotated[int, "may be negative"]


class ChoosePlatform(NamedTuple):
    """A request to choose which of the installed OpenCL platforms is the backend."""

    names: Texts
    """The name of each platform. A platform without a device has an empty name."""
    versions: Texts = ()


class GetDevices(NamedTuple):
    """A call of clGetDeviceIDs."""

    device_type: int


class Query(NamedTuple):
    """A call of one of the clGet...Info functions."""

    function: str
    code: int
    token: int = 0
    """The token of the kernel or memory object that is queried."""
    local_bytes: int = 0
    """The total size of the `__local` arguments in the kernel's last launch."""
    was_awaited: bool = False
    """Whether the program has waited for the event that is queried."""
    is_queue_released: bool = False
    """Whether the program has released the last reference to that event's queue."""


class GetFormats(NamedTuple):
    """A call of clGetSupportedImageFormats."""

    flags: int


class GetFunction(NamedTuple):
    """A request for the address of an extension function."""

    name: str


class CallExtension(NamedTuple):
    """A notification that the program called an extension function that only Beignet has."""


class CheckFunction(NamedTuple):
    """A call of an OpenCL function that is checked by name only, as no rule needs its arguments."""

    function: str


class Command(NamedTuple):
    """A call of one of the clEnqueue functions, other than a kernel launch."""

    function: str
    transfer: Transfer = Transfer()
    wait_list: WaitList = "sound"
    has_wait_list: bool = False
    has_event: bool = False


class BackendReturned(NamedTuple):
    """A notification that a call failed on the backend, or that a backend build has finished."""

    function: str
    status: Signed
    kernel: int = 0
    program: int = 0
    log: str = ""
    """The backend's build log, if a build failed."""
    image_format: str = ""
    """The format of the image, if the backend could not create an image."""
    extension: str = ""
    """The extension that the failed call needs, if any."""


class NewContext(NamedTuple):
    """A call of clCreateContext or clCreateContextFromType."""

    properties: Numbers
    """Alternating property names and values, as in OpenCL, without the terminating zero."""
    has_data_without_callback: bool = False
    device_count: int = 1


class NewQueue(NamedTuple):
    """A call of clCreateCommandQueue or clCreateCommandQueueWithProperties.

    The flags of clCreateCommandQueue are sent as the property CL_QUEUE_PROPERTIES.
    """

    function: str
    properties: Numbers


class NewSampler(NamedTuple):
    """A call of clCreateSampler or clCreateSamplerWithProperties.

    The addressing and filter modes of clCreateSampler are sent as properties.
    """

    function: str
    properties: Numbers


class NewBuffer(NamedTuple):
    """A call of clCreateBuffer."""

    flags: int
    size: int
    pointer: Pointer = NULL
    place_in_page: int = 0
    """The offset of the host pointer within its memory page."""


class NewSubBuffer(NamedTuple):
    """A call of clCreateSubBuffer."""

    parent: int
    flags: int
    region: Numbers
    """The origin and size of the sub-buffer, or empty if the call specifies no region."""


class NewSvm(NamedTuple):
    """A call of clSVMAlloc."""

    flags: int
    size: int
    alignment: int


class NewSource(NamedTuple):
    """A call of clCreateProgramWithSource."""

    text: str
    backend_extensions: str
    loses_strings: bool = False
    """Whether source strings were dropped because an earlier string's length included a NUL."""


class GetBinaryTrailer(NamedTuple):
    """A request for the bytes to append to the backend's program binary.

    These bytes let gensim find the source again when the program loads that binary.
    """

    program: int


class LoadBinary(NamedTuple):
    """A call of clCreateProgramWithBinary."""

    binary: bytes
    backend_extensions: str


class Released(NamedTuple):
    """A notification that the last reference to a program or memory object was released."""

    token: int


class Build(NamedTuple):
    """A call of clBuildProgram or clCompileProgram."""

    function: str
    program: int
    options: str
    folder: str
    """The current working directory of the calling process."""
    variables: Texts
    """The process's environment variables that begin with OCL_, each as NAME=VALUE."""
    header_names: Texts = ()
    headers: Numbers = ()
    references: int = 1
    ignores_children: bool = False
    """Whether the calling process ignores SIGCHLD."""


class LinkPrograms(NamedTuple):
    """A call of clLinkProgram."""

    options: str
    programs: Numbers


class NewKernel(NamedTuple):
    """A call of clCreateKernel, sent after the backend has tried to create the kernel."""

    program: int
    builds: int
    """How many times the program has been built. A rebuild may change a kernel of the same name."""
    name: str
    backend_status: Signed
    required_local: Numbers
    local_bytes: int


class ListKernels(NamedTuple):
    """A call of clCreateKernelsInProgram, or a query for CL_PROGRAM_KERNEL_NAMES."""

    function: str
    program: int
    builds: int
    backend_names: str
    """The kernel names that the backend reports, separated by semicolons."""


class SetArgument(NamedTuple):
    """A call of clSetKernelArg or clSetKernelArgSVMPointer."""

    kernel: int
    position: int
    size: int
    holds: ArgumentValueKind


class SizeOnlyArgument(NamedTuple):
    """A kernel argument that was set with a size but no value, as a `__local` argument is."""

    position: int
    size: int


class Enqueue(NamedTuple):
    """A call of clEnqueueNDRangeKernel or clEnqueueTask. A NULL size or offset is sent as ()."""

    kernel: int
    dimensions: int
    global_size: Numbers
    local_size: Numbers
    offset: Numbers
    valueless: tuple[SizeOnlyArgument, ...]
    unset: Numbers
    """The indices of the kernel arguments that have not been set."""
    wait_list: WaitList = "sound"
    null_pointers: Numbers = ()
    """The indices of the pointer arguments that are NULL although the kernel uses them."""


class MemoryArgument(NamedTuple):
    """A kernel argument that is a memory object or a pointer into shared virtual memory (SVM)."""

    position: int
    memory: int
    svm_offset: int


class UseMemory(NamedTuple):
    """A request to check the memory arguments of a launch.

    The layer sends only memory objects whose `MemoryTraits` ask for this check, and pointers into
    the middle of an SVM allocation.
    """

    kernel: int
    arguments: tuple[MemoryArgument, ...]


class GetReplay(NamedTuple):
    """A request for the sources of a replay.

    A replay is a version of the OpenCL program that makes the backend run exactly the work-items
    that the GPU's walker commands would run.
    """

    replay: int


class RegisterLocation(NamedTuple):
    """A request for a number that identifies a place in the program, given its stack."""

    frames: Texts
    """The stack frames, with the innermost first. A Python frame has the form FILE:LINE."""
    is_native: bool = False
    """Whether the frames are those of machine code, as native_frames.py describes."""


class LocateFinding(NamedTuple):
    """A notification of the location of a call that caused a finding."""

    finding: int
    location: int


class RegisterCallSite(NamedTuple):
    """A request for a number that identifies the current call's site in the trace."""

    function: str
    kernel: int = 0
    location: int = 0


class ReadTrace(NamedTuple):
    """A request to read the next part of a process's trace, which trace_file.py describes."""

    path: str
    """The trace's file, which identifies the process."""
    start: int
    records: bytes
    event: int = 0
    """The event that `TraceState.has_waited` is to be about."""


class MemoryReleased(NamedTuple):
    """A notification that nothing refers to a memory object any more. It gets no answer."""

    token: int


Call = (
    ChoosePlatform | GetDevices | Query | GetFormats | GetFunction | CallExtension | CheckFunction
    | Command | BackendReturned | NewContext | NewQueue | NewSampler | NewBuffer | NewSubBuffer
    | NewSvm | Image | NewSource | GetBinaryTrailer | LoadBinary | Build | LinkPrograms | NewKernel
    | SetArgument | Enqueue | GetReplay | LocateFinding | Released | UseMemory
    | ListKernels | RegisterLocation | RegisterCallSite | ReadTrace | MemoryReleased
)  # fmt: skip
