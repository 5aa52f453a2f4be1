"""The inputs to a simulation: a kernel's properties and the sizes of a launch.

A launch is one call of clEnqueueNDRangeKernel. It runs a kernel once for each work-item of the
global size, in work-groups of the local size. Whether Beignet accepts a launch depends on these
sizes and on a few properties of the compiled kernel, such as its SIMD width.
"""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from numbers import Integral
from typing import Any, Literal, NamedTuple, SupportsIndex

from attrs import evolve, field, fields_dict, frozen

from device_tables.errors import must_be, whole_number

from .batch import REGISTER_BYTES
from .batch.shapes import Size, Triple, triple
from .output.wording import format_size

SizeLike = SupportsIndex | Iterable[SupportsIndex]

SIMD_WIDTHS = (8, 16)
MAX_CURBE_BYTES = 63 * REGISTER_BYTES
MAX_GLOBAL = 2**48
MAX_LOCAL = 2**20


def as_size(subject: str, value: Any, maximum: int, minimum: int = 0) -> Size:
    """Converts an integer, or one to three integers, to a tuple, and checks their range.

    Raises an InputError that calls the value `subject` if the value is not a valid size.
    """
    if isinstance(value, str | bytes | Mapping | Set):
        raise must_be(subject, "one to three whole numbers", value)
    try:
        numbers = tuple(islice(value, 4))
    except TypeError:
        numbers = (value,)
    if not 1 <= len(numbers) <= 3:
        raise must_be(subject, "one to three whole numbers", value)
    return tuple([whole_number(subject, number, minimum, maximum) for number in numbers])


def as_list(size: Size | None) -> list[int] | None:
    """Converts a size to a list for JSON. None stays None."""
    return None if size is None else list(size)


def argument_sizes(sizes: Any) -> tuple[int, ...] | None:
    """Validates the size in bytes of each `__local` argument, and returns the sizes as ints."""
    if sizes is None:
        return None
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        raise must_be("local_args", "a list of sizes in bytes", sizes)
    return tuple(whole_number("a __local argument's size", size, 0, 2**40) for size in sizes)


def simd_width(simd: Any) -> int:
    """Returns a SIMD width as an int, or raises InputError unless it is 8 or 16."""
    if not isinstance(simd, int | Integral) or int(simd) not in SIMD_WIDTHS:
        raise must_be("simd", "8 or 16", simd)
    return int(simd)


def _required_local(size: SizeLike | None) -> Triple | None:
    return None if size is None else triple(as_size("required_local", size, MAX_LOCAL, minimum=1))


class LocalArgument(NamedTuple):
    """A kernel's `__local` pointer argument, whose size the program sets with clSetKernelArg."""

    position: int
    """The index of the argument in the kernel's parameter list."""
    alignment: int
    used: bool
    """Whether the compiled kernel uses the argument. An unused argument's size is not counted."""


ArgumentKind = Literal["value", "global", "constant", "local", "image", "sampler", "pipe"]


class Argument(NamedTuple):
    """One of a kernel's parameters, as Beignet's compiler describes it."""

    kind: ArgumentKind
    size: int
    type_name: str
    used: bool = True
    is_read_only: bool = False
    """Whether the kernel certainly does not write the argument's memory."""


class KernelCode(NamedTuple):
    """Features of a kernel's compiled code that some revisions of Beignet compile incorrectly."""

    builtins: tuple[str, ...] = ()
    """The OpenCL C built-in functions that are called anywhere in the kernel's program."""
    builtins_on_64_bit_ints: tuple[str, ...] = ()
    """The built-in functions to which this kernel passes a 64-bit integer."""
    struct_mismatches: tuple[str, ...] = ()
    """A message for each struct access where Beignet's layout differs from the host's."""


_UNKNOWN_CODE = KernelCode()


@frozen(init=False)
class Kernel:
    """The properties of a compiled kernel that decide how Beignet launches it.

    `Kernel` fills in a default for each property that you omit, so `Kernel(slm_bytes=4096)` is
    SIMD16. Use `KernelSpec` to leave a property unknown, or `compile_kernels` to get the real
    values from Beignet's compiler.

    Args:
        simd: The SIMD width, 8 or 16: the number of work-items in each hardware thread. The
            compiler tries 16, and falls back to 8 when it runs short of registers.
        uses_slm: Whether the kernel uses shared local memory (SLM, OpenCL's `__local`) or calls
            barrier(). By default it is true if `slm_bytes` is not 0.
        slm_bytes: The bytes of shared local memory that each work-group uses.
        curbe_bytes: The size of one thread's payload, which contains the thread's local ids and the
            kernel's arguments. It is a multiple of 32, up to 2,016. The default is 16 x `simd`.
        scratch_bytes: The bytes of memory into which each thread spills registers.
        required_local: The kernel's reqd_work_group_size, or None if it has none.
        local_args: The `__local` arguments whose sizes are not yet included in `slm_bytes`.
            `compile_kernels` sets this, and `gensim.driver.cl_curbe_fill` adds the sizes.
        arguments: All of the kernel's parameters. `compile_kernels` sets this.
        has_stack: Whether the kernel has private memory for which Beignet adds a buffer to each
            launch. `compile_kernels` sets this.
        code: The features of the compiled code that some revisions compile incorrectly.
            `compile_kernels` sets this.

    Raises:
        InputError: If a value is out of range, or `slm_bytes` is not 0 and `uses_slm` is False.

    Examples:
        >>> kernel = Kernel(simd=8, slm_bytes=4096)
        >>> kernel.uses_slm, kernel.curbe_bytes
        (True, 128)
        >>> print(kernel)
        SIMD8, SLM
    """

    simd: int
    uses_slm: bool
    slm_bytes: int
    curbe_bytes: int
    scratch_bytes: int
    required_local: Triple | None
    local_args: tuple[LocalArgument, ...] = field(eq=False, repr=False)
    arguments: tuple[Argument, ...] = field(eq=False, repr=False)
    has_stack: bool = field(eq=False, repr=False)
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
        """Returns the kernel properties as a dictionary for JSON."""
        properties = {name: getattr(self, name) for name in KERNEL_PROPERTIES}
        return properties | {"required_local": as_list(self.required_local)}


@frozen(cache_hash=True)
class KernelSpec:
    """The properties of a kernel that is only partly known. None means unknown.

    If `simd` or `uses_slm` is unknown, functions such as `check` try both values. Any other unknown
    property takes its default from `Kernel`.

    Args:
        simd: The SIMD width, 8 or 16: the number of work-items in each hardware thread.
        uses_slm: Whether the kernel uses shared local memory (`__local`) or calls barrier().
        slm_bytes: The bytes of shared local memory that each work-group uses. Any value above 0
            implies `uses_slm`.
        curbe_bytes: The size of one thread's payload of local ids and arguments: a multiple of 32,
            up to 2,016.
        scratch_bytes: The bytes of memory into which each thread spills registers.
        required_local: The kernel's reqd_work_group_size.

    Raises:
        InputError: If a value is out of range, or `slm_bytes` is not 0 and `uses_slm` is False.

    Examples:
        >>> [str(kernel) for kernel in KernelSpec(uses_slm=True).variants()]
        ['SIMD8, SLM', 'SIMD16, SLM']
    """

    simd: int | None = None
    uses_slm: bool | None = None
    slm_bytes: int | None = None
    curbe_bytes: int | None = None
    scratch_bytes: int | None = None
    required_local: Triple | None = field(default=None, converter=_required_local)

    def __attrs_post_init__(self) -> None:
        # Constructing a Kernel validates the values and converts NumPy types to Python types.
        checked = Kernel(**self.known())
        for name in self.known():
            object.__setattr__(self, name, getattr(checked, name))

    def known(self) -> dict[str, Any]:
        """Returns the properties that are not None, by name."""
        return {
            name: value for name in KERNEL_PROPERTIES if (value := getattr(self, name)) is not None
        }

    def filled_from(self, defaults: "KernelSpec") -> "KernelSpec":
        """Returns a copy in which unknown properties are taken from `defaults`.

        Args:
            defaults: The fallback values. A value is ignored if it contradicts what this spec says
                about the use of shared local memory.

        Returns:
            The combined properties.

        Raises:
            InputError: If the combined properties do not describe a valid kernel.
        """
        if not (fallbacks := defaults.known()):
            return self
        if self.slm_bytes:
            fallbacks.pop("uses_slm", None)
        if self.uses_slm is False:
            fallbacks.pop("slm_bytes", None)
        return evolve(self, **fallbacks | self.known())

    def variants(self) -> list[Kernel]:
        """Returns a `Kernel` for each possible combination of SIMD width and use of SLM."""
        other_properties = {
            name: value for name, value in self.known().items() if name not in ("simd", "uses_slm")
        }
        slm_choices = (
            (False, True) if self.uses_slm is None and not self.slm_bytes else (self.uses_slm,)
        )
        return [
            Kernel(simd, uses_slm, **other_properties)
            for uses_slm in slm_choices
            for simd in ((self.simd,) if self.simd else SIMD_WIDTHS)
        ]


KERNEL_PROPERTIES = tuple(fields_dict(KernelSpec))


def as_spec(kernel: Kernel | KernelSpec | None) -> KernelSpec:
    """Converts the `kernel` argument of a public function to a KernelSpec."""
    if isinstance(kernel, Kernel):
        return KernelSpec(**kernel.to_dict())
    if kernel is not None and not isinstance(kernel, KernelSpec):
        raise must_be("kernel", "a Kernel or a KernelSpec", kernel)
    return kernel or KernelSpec()


@frozen(init=False)
class Launch:
    """The sizes that a program passes to clEnqueueNDRangeKernel.

    Each size is an integer or a sequence of one to three integers. Sizes that Beignet would refuse,
    such as a local size of 0, are accepted here so that they can be simulated.

    Args:
        global_size: The total number of work-items in each dimension, up to 2^48.
        local_size: The size of a work-group in each dimension, up to 2^20. With None, the driver
            chooses the size.
        offset: The first global id in each dimension, up to 2^48. All zeros are stored as None.

    Raises:
        InputError: If a size is not one to three integers in range, or the sizes have different
            numbers of dimensions.

    Examples:
        >>> print(Launch((1920, 1080), (16, 8)))
        global 1920x1080, local 16x8
        >>> Launch(1024)
        Launch(global_size=(1024,), local_size=None, offset=None)
    """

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
        for subject, size in (("local size", local), ("offset", start)):
            if size and len(size) != len(extent):
                raise must_be(
                    subject,
                    f"{len(extent)}-dimensional like the global size {format_size(extent)}",
                    format_size(size),
                )
        self.__attrs_init__(extent, local, start if start and any(start) else None)

    @property
    def origin(self) -> Triple:
        """The global offset, padded with zeros to three dimensions."""
        return triple(self.offset or (0,), fill=0)

    def __str__(self) -> str:
        offset = f", offset {format_size(self.offset)}" if self.offset else ""
        return (
            f"global {format_size(self.global_size)}, local {format_size(self.local_size)}{offset}"
        )

    def to_dict(self) -> dict[str, Any]:
        """Returns the launch's sizes as a dictionary for JSON."""
        sizes = {"global": self.global_size, "local": self.local_size, "offset": self.offset}
        return {key: as_list(size) for key, size in sizes.items()}
