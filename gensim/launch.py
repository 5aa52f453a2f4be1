"""The request: a kernel as the runtime sees it, and the sizes of a launch."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from numbers import Integral
from typing import Any, Literal, NamedTuple, SupportsIndex

from attrs import evolve, field, fields_dict, frozen

from device_tables.errors import must_be, whole_number

from .batch import REGISTER_BYTES
from .batch.shapes import Size, Triple, triple
from .output.wording import show

SizeLike = SupportsIndex | Iterable[SupportsIndex]

SIMD_WIDTHS = (8, 16)
MAX_CURBE_BYTES = 63 * REGISTER_BYTES
MAX_GLOBAL = 2**48
MAX_LOCAL = 2**20


def as_size(what: str, value: Any, most: int, least: int = 0) -> Size:
    """Gives one to three whole numbers as a tuple, or raises an InputError about `what`."""
    if isinstance(value, str | bytes | Mapping | Set):
        raise must_be(what, "one to three whole numbers", value)
    try:
        numbers = tuple(islice(value, 4))
    except TypeError:
        numbers = (value,)
    if not 1 <= len(numbers) <= 3:
        raise must_be(what, "one to three whole numbers", value)
    return tuple([whole_number(what, number, least, most) for number in numbers])


def as_list(size: Size | None) -> list[int] | None:
    """Gives a size as JSON has it."""
    return None if size is None else list(size)


def argument_sizes(sizes: Any) -> tuple[int, ...] | None:
    """Validates the bytes of each `__local` argument, and gives them as plain numbers."""
    if sizes is None:
        return None
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        raise must_be("local_args", "a list of sizes in bytes", sizes)
    return tuple(whole_number("a __local argument's size", size, 0, 2**40) for size in sizes)


def simd_width(simd: Any) -> int:
    """Gives a SIMD width as a plain number, or raises InputError unless it is 8 or 16."""
    if not isinstance(simd, int | Integral) or int(simd) not in SIMD_WIDTHS:
        raise must_be("simd", "8 or 16", simd)
    return int(simd)


def _required_local(size: SizeLike | None) -> Triple | None:
    return None if size is None else triple(as_size("required_local", size, MAX_LOCAL, least=1))


class LocalArgument(NamedTuple):
    """A `__local` pointer among a kernel's arguments. Its size is set at each launch."""

    position: int
    alignment: int
    used: bool


ArgumentKind = Literal["value", "global", "constant", "local", "image", "sampler", "pipe"]


class Argument(NamedTuple):
    """One of a kernel's parameters, as Beignet's compiler describes it."""

    kind: ArgumentKind
    size: int
    type_name: str
    used: bool = True
    is_read_only: bool = False
    """It points to const, or is a read_only image."""


class KernelCode(NamedTuple):
    """What the compiler's output shows of the things that some Beignet builds wrongly."""

    builtins: tuple[str, ...] = ()
    """The functions of OpenCL C that the kernel's whole program calls."""
    on_longs: tuple[str, ...] = ()
    """Those that the kernel itself gives a 64-bit integer."""
    misreads: tuple[str, ...] = ()
    """For each struct in which it uses other bytes than the host does, a sentence."""


_UNKNOWN_CODE = KernelCode()


@frozen(init=False)
class Kernel:
    """What the compiler tells the runtime.

    `uses_slm` also covers a kernel that only calls barrier().
    """

    simd: int
    uses_slm: bool
    slm_bytes: int
    curbe_bytes: int
    scratch_bytes: int
    required_local: Triple | None
    local_args: tuple[LocalArgument, ...] = field(eq=False, repr=False)
    """Those whose sizes are not yet in `slm_bytes`. Only the compiler knows them."""
    arguments: tuple[Argument, ...] = field(eq=False, repr=False)
    """All of them, as the compiler tells them."""
    has_stack: bool = field(eq=False, repr=False)
    """It has private memory for which Beignet adds a buffer to each launch."""
    code: KernelCode = field(eq=False, repr=False)

    def __init__(
        self,
        simd: int = 16,
        uses_slm: bool | None = None,
        slm_bytes: int = 0,
        curbe_bytes: int | None = None,
        scratch_bytes: int = 0,
        required_local: SizeLike | None = None,
        local_args: Iterable[LocalArgument] = (),
        arguments: Iterable[Argument] = (),
        has_stack: bool = False,
        code: KernelCode = _UNKNOWN_CODE,
    ) -> None:
        simd = simd_width(simd)
        slm_bytes = whole_number("slm_bytes", slm_bytes, 0, MAX_GLOBAL)
        if uses_slm is None:
            uses_slm = slm_bytes > 0
        if uses_slm not in (True, False):
            raise must_be("uses_slm", "True or False", uses_slm)
        if slm_bytes and not uses_slm:
            raise must_be("slm_bytes", "0 for a kernel without SLM", slm_bytes)
        if curbe_bytes is None:
            curbe_bytes = 16 * simd
        curbe_bytes = whole_number("curbe_bytes", curbe_bytes, REGISTER_BYTES, MAX_CURBE_BYTES)
        if curbe_bytes % REGISTER_BYTES:
            raise must_be("curbe_bytes", f"a multiple of {REGISTER_BYTES}", curbe_bytes)
        scratch_bytes = whole_number("scratch_bytes", scratch_bytes, 0, MAX_GLOBAL)
        required = _required_local(required_local)
        self.__attrs_init__(
            simd,
            bool(uses_slm),
            slm_bytes,
            curbe_bytes,
            scratch_bytes,
            required,
            tuple(local_args),
            tuple(arguments),
            has_stack,
            code,
        )

    def __str__(self) -> str:
        return f"SIMD{self.simd}, SLM" if self.uses_slm else f"SIMD{self.simd}"

    def to_dict(self) -> dict[str, Any]:
        """Gives its properties as JSON has them."""
        properties = {name: getattr(self, name) for name in KERNEL_PROPERTIES}
        return properties | {"required_local": as_list(self.required_local)}


@frozen(cache_hash=True)
class KernelSpec:
    """What is known of a kernel: the properties of `Kernel`, with None for the unknown."""

    simd: int | None = None
    uses_slm: bool | None = None
    slm_bytes: int | None = None
    curbe_bytes: int | None = None
    scratch_bytes: int | None = None
    required_local: Triple | None = field(default=None, converter=_required_local)

    def __attrs_post_init__(self) -> None:
        # A Kernel checks the values, and turns NumPy's into plain ones.
        checked = Kernel(**self.known())
        for name in self.known():
            object.__setattr__(self, name, getattr(checked, name))

    def known(self) -> dict[str, Any]:
        """Gives the properties that are not None, by name."""
        return {
            name: value for name in KERNEL_PROPERTIES if (value := getattr(self, name)) is not None
        }

    def filled_from(self, defaults: "KernelSpec") -> "KernelSpec":
        """Gives it with the defaults for what is unknown, unless they contradict its use of SLM."""
        if not (extra := defaults.known()):
            return self
        if self.slm_bytes:
            extra.pop("uses_slm", None)
        if self.uses_slm is False:
            extra.pop("slm_bytes", None)
        return evolve(self, **extra | self.known())

    def variants(self) -> list[Kernel]:
        """Each kernel that this may be: both SIMD widths, with and without SLM, unless known."""
        rest = {
            name: value for name, value in self.known().items() if name not in ("simd", "uses_slm")
        }
        slm = (False, True) if self.uses_slm is None and not self.slm_bytes else (self.uses_slm,)
        return [
            Kernel(simd, uses_slm, **rest)
            for uses_slm in slm
            for simd in ((self.simd,) if self.simd else SIMD_WIDTHS)
        ]


KERNEL_PROPERTIES = tuple(fields_dict(KernelSpec))


def as_spec(kernel: Kernel | KernelSpec | None) -> KernelSpec:
    """Gives what a public function's `kernel` argument says, as a KernelSpec."""
    if isinstance(kernel, Kernel):
        return KernelSpec(**kernel.to_dict())
    if kernel is not None and not isinstance(kernel, KernelSpec):
        raise must_be("kernel", "a Kernel or a KernelSpec", kernel)
    return kernel or KernelSpec()


@frozen(init=False)
class Launch:
    """The sizes handed to clEnqueueNDRangeKernel, in as many dimensions as were given."""

    global_size: Size
    local_size: Size | None
    offset: Size | None

    def __init__(
        self,
        global_size: SizeLike,
        local_size: SizeLike | None = None,
        offset: SizeLike | None = None,
    ) -> None:
        extent = as_size("global size", global_size, MAX_GLOBAL)
        local = None if local_size is None else as_size("local size", local_size, MAX_LOCAL)
        start = None if offset is None else as_size("offset", offset, MAX_GLOBAL)
        for what, size in (("local size", local), ("offset", start)):
            if size and len(size) != len(extent):
                raise must_be(
                    what,
                    f"{len(extent)}-dimensional like the global size {show(extent)}",
                    show(size),
                )
        self.__attrs_init__(extent, local, start if start and any(start) else None)

    @property
    def origin(self) -> Triple:
        """The offset in all three dimensions."""
        return triple(self.offset or (0,), fill=0)

    def __str__(self) -> str:
        offset = f", offset {show(self.offset)}" if self.offset else ""
        return f"global {show(self.global_size)}, local {show(self.local_size)}{offset}"

    def to_dict(self) -> dict[str, Any]:
        """Gives its sizes as JSON has them."""
        sizes = {"global": self.global_size, "local": self.local_size, "offset": self.offset}
        return {key: as_list(size) for key, size in sizes.items()}
