"""The one table of what a program's calls ask of a session, and of what it answers.

The layer's C structs, and the code that packs and unpacks them, are made from this table. A token
is the session's number for a program, a kernel or a memory object, and 0 for an unknown one.
"""

from typing import NamedTuple

from gensim.driver.calls.arguments import Holding
from gensim.driver.calls.memory import Image
from gensim.driver.calls.queues import WaitList

Numbers = tuple[int, ...]
Texts = tuple[str, ...]


class ChoosePlatform(NamedTuple):
    names: Texts
    """Of the host's platforms; empty for one with no device.

    The answer's token is the chosen one's index.
    """


class GetDevices(NamedTuple):
    device_type: int


class Query(NamedTuple):
    function: str
    code: int
    token: int = 0
    local_bytes: int = 0
    """What the answer to the kernel's last launch had."""
    was_awaited: bool = False
    """Of an event."""


class GetFormats(NamedTuple):
    flags: int
    """The answer's numbers are pairs of a channel order and a channel type."""


class GetFunction(NamedTuple):
    """Asks for an extension's function. The answer's token is 1 for one that only Beignet has."""

    name: str


class Command(NamedTuple):
    """A call that the host is to carry out, or that the session's answer ends."""

    function: str
    arguments: Numbers = ()
    """Those that hosts_part.py names, in its order."""
    wait_list: WaitList = "sound"
    passed: Texts = ()
    """The functions of earlier commands of its queue that share memory with it, and may still be
    waiting for events that it does not wait for.
    """
    has_wait_list: bool = False
    has_event: bool = False


class FlushHeld(NamedTuple):
    """The news of a call on a queue in which a command waits for a user event that is not set."""

    function: str


class HostReturned(NamedTuple):
    """The news of a call that the host failed, or of the end of one of its builds."""

    function: str
    status: int
    kernel: int = 0
    program: int = 0
    log: str = ""


class NewContext(NamedTuple):
    properties: Numbers
    has_data_without_callback: bool = False


class NewQueue(NamedTuple):
    function: str
    properties: Numbers


class NewBuffer(NamedTuple):
    flags: int
    size: int
    """The answer's number is the size for the host. For an image it is the flags."""
    pointer: Numbers = (0, 0)
    place_in_page: int = 0


class NewSubBuffer(NamedTuple):
    parent: int
    flags: int
    region: Numbers


class NewSvm(NamedTuple):
    flags: int
    size: int
    alignment: int


class NewSource(NamedTuple):
    text: str
    hosts_extensions: str


class GiveBinary(NamedTuple):
    """Asks what to put after the host's binary, so that it leads back to its source."""

    program: int


class LoadBinary(NamedTuple):
    """Asks about a binary. The answer's first number is how many of its bytes are the host's."""

    binary: bytes
    hosts_extensions: str


class Released(NamedTuple):
    """The news that nothing refers to a program or a memory object any more."""

    token: int


class Build(NamedTuple):
    function: str
    """clBuildProgram or clCompileProgram."""
    program: int
    options: str
    folder: str
    variables: Texts
    header_names: Texts = ()
    headers: Numbers = ()
    references: int = 1


class LinkPrograms(NamedTuple):
    options: str
    programs: Numbers


class NewKernel(NamedTuple):
    program: int
    builds: int
    """How often the program has been built, as a kernel of the same name may then differ."""
    name: str
    hosts_status: int
    required_local: Numbers
    local_bytes: int


class SetArgument(NamedTuple):
    kernel: int
    position: int
    size: int
    holds: Holding


class Enqueue(NamedTuple):
    kernel: int
    dimensions: int
    global_size: Numbers
    local_size: Numbers
    offset: Numbers
    valueless: Numbers
    """Pairs of a position and a size, for the arguments that were given no value, as `__local` ones
    are.
    """
    unset: Numbers
    wait_list: WaitList = "sound"
    passed: Texts = ()


class UseMemory(NamedTuple):
    """The news that a launch uses memory that is watched, or a pointer into the middle of SVM."""

    kernel: int
    arguments: Numbers
    """Threes of a position, a token and an offset."""


class GetReplay(NamedTuple):
    """Asks for a replay's program: pairs of a source and its options, to be linked if there are
    several.
    """

    replay: int


class Locate(NamedTuple):
    """Tells where a Python program was when it made the call that has a finding."""

    finding: int
    frames: Texts
    """Each is FILE:LINE, and the innermost is first."""


Call = (
    ChoosePlatform | GetDevices | Query | GetFormats | GetFunction | Command | HostReturned
    | NewContext | NewQueue | NewBuffer | NewSubBuffer | NewSvm | Image | NewSource | GiveBinary
    | LoadBinary | Build | LinkPrograms | NewKernel | SetArgument | Enqueue | GetReplay | Locate
    | Released | FlushHeld | UseMemory
)  # fmt: skip


class Answer(NamedTuple):
    status: int = 0
    """If it is not 0, the call returns it, and the host is not asked."""
    exit_status: int = 0
    signal: int = 0
    """With either of these, the program ends."""
    is_hosts: bool = False
    """The host is to get the call just as it was made."""
    is_empty: bool = False
    """The command does nothing, so the host is to get only a marker."""
    is_done_at_once: bool = False
    """Beignet would have finished the command before it returns, unless it has to wait."""
    waits_for_all: bool = False
    is_barrier: bool = False
    """Later commands wait for all that came before this one."""
    outlasts_launches: bool = False
    """Commands that wait only for earlier ones of their own queue are taken to end meanwhile."""
    is_watched: bool = False
    """Each launch that uses this memory is to be told of."""
    local_bytes: int = 0
    token: int = 0
    value: bytes = b""
    """Of a query."""
    text: str = ""
    """The source or the options for the host, or the log of a failed build."""
    texts: Texts = ()
    numbers: Numbers = ()
    """For a launch, the host's launches: each is its dimensions, its offset, its global size and
    its local size. For a mapped image, its `layout` in mappings.c.
    """
    may_remember: bool = True
    """The same call will get the same answer, so it need not be sent again."""
    outdates_others: bool = False
    """The layer is to forget the answers that it has."""
    counter: int = 0
    """Where its repeats are then to be counted."""
    finding: int = 0
    """If the call is a finding, its number for `Locate`."""

    @property
    def ends_call(self) -> bool:
        return bool(self.status or self.signal)
