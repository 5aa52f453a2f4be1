"""What the layer can ask a session or tell it. answers.py has what comes back.

The layer's C structs are made from these classes, so a field has the same name on both sides. A
token is the session's number for a program, a kernel or a memory object, and 0 for an unknown one.
"""

from typing import Annotated, NamedTuple

from gensim.driver.calls.arguments import Holding
from gensim.driver.calls.memory import NULL, Image, Pointer
from gensim.driver.calls.queues import WaitList
from gensim.driver.calls.timing import ClashKind
from gensim.driver.calls.transfers import Transfer

Numbers = tuple[int, ...]
Texts = tuple[str, ...]
Signed = Annotated[int, "may be negative"]


class ChoosePlatform(NamedTuple):
    """Asks which of the host's platforms is to compute."""

    names: Texts
    """One with no device has an empty name."""
    versions: Texts = ()


class GetDevices(NamedTuple):
    """clGetDeviceIDs."""

    device_type: int


class Query(NamedTuple):
    """One of the clGet...Info calls."""

    function: str
    code: int
    token: int = 0
    """Of the kernel or the memory object that it is about."""
    local_bytes: int = 0
    """Of the `__local` arguments in the kernel's last launch."""
    was_awaited: bool = False
    """The program has waited for the event that it is about."""


class GetFormats(NamedTuple):
    """clGetSupportedImageFormats."""

    flags: int


class GetFunction(NamedTuple):
    """Asks for the address of an extension's function."""

    name: str


class CallExtension(NamedTuple):
    """The program has called a function that only Beignet has, through its address."""


class Enter(NamedTuple):
    """A call whose arguments no rule looks at."""

    function: str


class Command(NamedTuple):
    """One of the clEnqueue calls, other than a launch."""

    function: str
    transfer: Transfer = Transfer()
    wait_list: WaitList = "sound"
    has_wait_list: bool = False
    has_event: bool = False


class FlushHeld(NamedTuple):
    """Tells of a call on a queue in which a command waits for a user event that is not set."""

    function: str


class BackendReturned(NamedTuple):
    """Tells of a call that the host failed, or of the end of one of its builds."""

    function: str
    status: Signed
    kernel: int = 0
    program: int = 0
    log: str = ""
    """Of a failed build."""
    image_format: str = ""
    """Of an image that it could not make."""


class NewContext(NamedTuple):
    """clCreateContext or clCreateContextFromType."""

    properties: Numbers
    """Names and values in turn, as OpenCL has them, without the closing zero."""
    has_data_without_callback: bool = False
    device_count: int = 1


class NewQueue(NamedTuple):
    """clCreateCommandQueue, with its flags as a property, or the call that takes properties."""

    function: str
    properties: Numbers


class NewSampler(NamedTuple):
    """clCreateSampler, with its modes as properties, or the call that takes properties."""

    function: str
    properties: Numbers


class NewBuffer(NamedTuple):
    """clCreateBuffer."""

    flags: int
    size: int
    pointer: Pointer = NULL
    place_in_page: int = 0
    """Of the pointer."""


class NewSubBuffer(NamedTuple):
    """clCreateSubBuffer."""

    parent: int
    flags: int
    region: Numbers
    """An origin and a size, or nothing if the call gives no region."""


class NewSvm(NamedTuple):
    """clSVMAlloc."""

    flags: int
    size: int
    alignment: int


class NewSource(NamedTuple):
    """clCreateProgramWithSource."""

    text: str
    backend_extensions: str
    loses_strings: bool = False
    """The length of a string takes in a NUL, at which the text ends, and more strings follow."""


class GiveBinary(NamedTuple):
    """Asks what to put after the host's binary, so that it leads back to its source."""

    program: int


class LoadBinary(NamedTuple):
    """clCreateProgramWithBinary."""

    binary: bytes
    backend_extensions: str


class Released(NamedTuple):
    """Tells that nothing refers to a program or a memory object any more."""

    token: int


class Build(NamedTuple):
    """clBuildProgram or clCompileProgram."""

    function: str
    program: int
    options: str
    folder: str
    """The process's current one."""
    variables: Texts
    """Those of its environment that begin with OCL_, each as NAME=VALUE."""
    header_names: Texts = ()
    headers: Numbers = ()
    references: int = 1
    ignores_children: bool = False
    """The process ignores SIGCHLD."""


class LinkPrograms(NamedTuple):
    """clLinkProgram."""

    options: str
    programs: Numbers


class NewKernel(NamedTuple):
    """clCreateKernel, after the host has tried it."""

    program: int
    builds: int
    """How often the program has been built, as a kernel of the same name may then differ."""
    name: str
    backend_status: Signed
    required_local: Numbers
    local_bytes: int


class ListKernels(NamedTuple):
    """clCreateKernelsInProgram, or the query for the names of a program's kernels."""

    function: str
    program: int
    builds: int
    backend_names: str
    """Parted by semicolons."""


class SetArgument(NamedTuple):
    """clSetKernelArg or clSetKernelArgSVMPointer."""

    kernel: int
    position: int
    size: int
    holds: Holding


class SizedArgument(NamedTuple):
    """An argument that was given a size and no value, as a `__local` one is."""

    position: int
    size: int


class Enqueue(NamedTuple):
    """clEnqueueNDRangeKernel or clEnqueueTask. A size that is NULL is empty."""

    kernel: int
    dimensions: int
    global_size: Numbers
    local_size: Numbers
    offset: Numbers
    valueless: tuple[SizedArgument, ...]
    unset: Numbers
    """The positions of the arguments that have not been set."""
    wait_list: WaitList = "sound"
    null_pointers: Numbers = ()
    """The positions of the pointers that the kernel uses, and that are NULL."""


class MemoryArgument(NamedTuple):
    """An argument that is a memory object, or a pointer into shared virtual memory."""

    position: int
    memory: int
    svm_offset: int


class UseMemory(NamedTuple):
    """Tells that a launch uses memory that is watched, or a pointer into the middle of SVM."""

    kernel: int
    arguments: tuple[MemoryArgument, ...]


class GetReplay(NamedTuple):
    """Asks for the sources of a replay: the program that runs exactly what the walkers would."""

    replay: int


class Locate(NamedTuple):
    """Tells where a Python program was when it made the call that has a finding."""

    finding: int
    frames: Texts
    """Each is FILE:LINE, and the innermost is first."""


class Place(NamedTuple):
    """Asks for a number for the call that is under way, by which a `Clash` can name it."""

    function: str
    kernel: int
    frames: Texts
    """As for `Locate`."""


class Clash(NamedTuple):
    """Tells that a call has met a command that the program has not seen end."""

    kind: ClashKind
    earlier: int
    """The `Place` of the command, or of the call that set its callback."""
    later: int
    memory: int = 0
    """The token of what is freed under the GPU."""
    has_destructor: bool = False
    """The program is told when that memory is freed."""
    keeps_order: bool = False
    """As in the queue's `QueueBehaviour`."""
    has_unsubmitted: bool = False
    """The queue has commands that only its thread can submit."""


class LongChain(NamedTuple):
    """Tells that a chain of events has reached the `longest_chain` of its queue."""


Call = (
    ChoosePlatform | GetDevices | Query | GetFormats | GetFunction | CallExtension | Enter | Command
    | BackendReturned | NewContext | NewQueue | NewSampler | NewBuffer | NewSubBuffer | NewSvm
    | Image | NewSource | GiveBinary | LoadBinary | Build | LinkPrograms | NewKernel | SetArgument
    | Enqueue | GetReplay | Locate | Released | FlushHeld | UseMemory | ListKernels | Place | Clash
    | LongChain
)  # fmt: skip
