"""Hypothesis strategies for GPUs, kernels and sizes.

This module can be imported without Hypothesis, but calling a strategy requires it.
"""

from math import prod
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from device_tables import Device, Revision, Target
from device_tables.errors import must_be, whole_number
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers, select_targets
from gensim.batch.shapes import Size, Triple
from gensim.driver import kernel_work_group_size, preferred_multiple
from gensim.launch import Kernel, KernelSpec, Launch, SizeLike, as_spec
from gensim.system.optional import require

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy


@frozen(repr=False)
class GpuCase:
    """A test case drawn from `cases`: one kernel on one GPU under one revision of Beignet.

    Its properties return what a program would get from clGetDeviceInfo and
    clGetKernelWorkGroupInfo. Pass them to the code that chooses your launch sizes.

    Attributes:
        target: The GPU together with the revision of Beignet.
        kernel: The kernel properties.
        variants: Every kernel that the same strategy can draw.
    """

    target: Target
    kernel: Kernel
    variants: tuple[Kernel, ...] = field(default=(), eq=False)

    @property
    def device(self) -> Device:
        """The GPU."""
        return self.target.device

    @property
    def driver(self) -> Revision:
        """The revision of Beignet."""
        return self.target.revision

    @property
    def max_wg_size(self) -> int:
        """The kernel's CL_KERNEL_WORK_GROUP_SIZE: its maximum work-items per work-group."""
        return kernel_work_group_size(self.target, self.kernel)

    @property
    def preferred_multiple(self) -> int:
        """The kernel's CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE."""
        return preferred_multiple(self.target, self.kernel)

    @property
    def device_max_wg_size(self) -> int:
        """The device's CL_DEVICE_MAX_WORK_GROUP_SIZE. A kernel's own limit can be lower."""
        return self.target.row.max_work_group_size

    @property
    def max_work_item_sizes(self) -> Triple:
        """The device's CL_DEVICE_MAX_WORK_ITEM_SIZES."""
        side = self.target.row.max_work_item_size
        return side, side, side

    @property
    def local_mem_size(self) -> int:
        """The device's CL_DEVICE_LOCAL_MEM_SIZE, in bytes."""
        return self.target.row.local_mem_bytes

    @property
    def compute_units(self) -> int:
        """The device's CL_DEVICE_MAX_COMPUTE_UNITS."""
        return self.target.row.eus

    def __repr__(self) -> str:
        return (
            f"<{self.device}, Beignet {self.driver.label}, {self.kernel}, max_wg_size "
            f"{self.max_wg_size}>"
        )

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Stops Hypothesis from printing all of the driver's tables when a test fails."""
        printer.text(repr(self))


def cases(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = DEBIAN,
) -> "SearchStrategy[GpuCase]":
    """Returns a strategy that generates combinations of a GPU, a driver and a kernel.

    Args:
        devices: The GPUs to draw from, in any form that `check` accepts. Only real GPU models that
            the driver supports are generated.
        kernel: The kernel properties that you know. Unless they are specified here, the strategy
            varies the SIMD width and the use of shared local memory (SLM).
        driver: One or more revisions of Beignet, or a fork from `load_tables`.

    Returns:
        A strategy for `GpuCase` objects. It shrinks to the first GPU in `devices`, with a SIMD8
        kernel that uses no SLM.

    Raises:
        InputError: If a name is unknown or ambiguous, or `kernel` has the wrong type.
        GensimError: If Hypothesis is not installed.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    targets = select_targets(devices, driver, per_product=True)
    kernels = tuple(as_spec(kernel).variants())
    return st.builds(GpuCase, st.sampled_from(targets), st.sampled_from(kernels), st.just(kernels))


def local_sizes(case: GpuCase, dimensions: int | None = None) -> "SearchStrategy[Size]":
    """Returns a strategy that generates local sizes within a case's work-group limit.

    It favours sizes near the limit and near multiples of the SIMD width. If the kernel has a
    reqd_work_group_size, only that size is generated.

    Args:
        case: A `GpuCase` drawn from `cases`.
        dimensions: The number of dimensions, 1 to 3. By default the number varies.

    Returns:
        A strategy for tuples of integers. It shrinks to a single work-item, such as (1,).

    Raises:
        InputError: If `case` is not a `GpuCase`, or `dimensions` is not 1 to 3.
        GensimError: If Hypothesis is not installed.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    if not isinstance(case, GpuCase):
        raise must_be("case", "a GpuCase drawn from cases()", case)
    ranks = (
        st.sampled_from([1, 2, 3])
        if dimensions is None
        else st.just(whole_number("dimensions", dimensions, 1, 3))
    )
    if required := case.kernel.required_local:
        return st.just(
            required[:dimensions] if prod(required[:dimensions]) == prod(required) else required
        )
    limit, simd = case.max_wg_size, case.kernel.simd

    @st.composite
    def local_size(draw: "DrawFn") -> Size:
        # `kind` selects the bias: none, near the limit, near a multiple of the SIMD width, or the
        # limit itself. It is a plain integer so that Hypothesis can shrink from one to another.
        kind, items = draw(st.integers(0, 3)), draw(st.integers(1, limit))
        if kind == 1:
            items = limit + 1 - items  # Hypothesis favours small numbers.
        elif kind == 2:
            items = min(max(items // simd * simd + draw(st.integers(-1, 1)), 1), limit)
        elif kind == 3:
            items = limit
        sides = []
        for _ in range(draw(ranks) - 1):
            sides.append(draw(st.sampled_from([n for n in range(1, items + 1) if items % n == 0])))
            items //= sides[-1]
        return tuple(draw(st.permutations([items, *sides])))

    return local_size()


def global_sizes(local_size: SizeLike, *, dividing: bool = True) -> "SearchStrategy[Size]":
    """Returns a strategy that generates global sizes of up to 1,000 work-groups per dimension.

    Args:
        local_size: The size of a work-group. The global size has the same number of dimensions.
        dividing: Whether the global size must be a multiple of the local size.

    Returns:
        A strategy for tuples of integers. It shrinks to one work-group, or to one work-item if
        `dividing` is False.

    Raises:
        InputError: If `local_size` is not a valid size.
        GensimError: If Hypothesis is not installed.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    def axis(side: int) -> "SearchStrategy[int]":
        last_group_sizes = st.just(side) if dividing else st.integers(1, side)
        return st.builds(
            lambda full_groups, last_group: full_groups * side + last_group,
            st.integers(0, 999),
            last_group_sizes,
        )

    return st.tuples(*map(axis, Launch(local_size).global_size))
