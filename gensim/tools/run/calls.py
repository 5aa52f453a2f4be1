"""The one table of what a program's calls ask of a session, and of what it answers.

The layer's C structs, and the code that packs and unpacks them, are made from this table. A token
is the session's number for a program or a kernel. It is 0 for one that the session does not know.
"""

from typing import NamedTuple

from gensim.driver.arguments import Holding
from gensim.driver.images import Image
from gensim.driver.queues import WaitList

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
    kernel: int = 0
    hosts: bytes = b""
    """The host's own answer, where the session may have to keep within it."""


class GetFormats(NamedTuple):
    flags: int
    hosts: Numbers
    """Pairs of a channel order and a channel type, as the answer's numbers are."""


class GetFunction(NamedTuple):
    name: str


class Enter(NamedTuple):
    """The question before a call whose other checks are left to the host."""

    function: str
    wait_list: WaitList = "sound"
    is_for_no_bytes: bool = False


class HostReturned(NamedTuple):
    """The news of a call that the host failed, or of the end of one of its builds."""

    function: str
    status: int
    kernel: int = 0
    program: int = 0
    log: str = ""


class NewContext(NamedTuple):
    properties: Numbers


class NewQueue(NamedTuple):
    function: str
    properties: Numbers


class NewBuffer(NamedTuple):
    flags: int
    size: int
    has_host_pointer: bool


class NewSubBuffer(NamedTuple):
    flags: int
    origin: int
    size: int
    parent_flags: int
    parent_size: int


class NewSvm(NamedTuple):
    flags: int
    size: int
    alignment: int


class NewSource(NamedTuple):
    text: str
    hosts_extensions: str


class GiveBinary(NamedTuple):
    program: int
    binary: bytes


class LoadBinary(NamedTuple):
    binary: bytes


class Build(NamedTuple):
    function: str
    """clBuildProgram or clCompileProgram."""
    program: int
    options: str
    folder: str
    variables: Texts
    header_names: Texts = ()
    headers: Numbers = ()


class LinkPrograms(NamedTuple):
    options: str
    programs: Numbers


class NewKernel(NamedTuple):
    program: int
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
    ChoosePlatform | GetDevices | Query | GetFormats | GetFunction | Enter | HostReturned
    | NewContext | NewQueue | NewBuffer | NewSubBuffer | NewSvm | Image | NewSource | GiveBinary
    | LoadBinary | Build | LinkPrograms | NewKernel | SetArgument | Enqueue | GetReplay | Locate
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
    token: int = 0
    value: bytes = b""
    """Of a query."""
    text: str = ""
    """The source or the options for the host, or the log of a failed build."""
    texts: Texts = ()
    numbers: Numbers = ()
    """For a launch, the host's launches: each is its dimensions, its offset, its global size and
    its local size.
    """
    may_remember: bool = True
    """The same call will get the same answer, so it need not be sent again."""
    counter: int = 0
    """Where its repeats are then to be counted."""
    finding: int = 0
    """If the call is a finding, its number for `Locate`."""
