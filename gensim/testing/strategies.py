"""Hypothesis strategies for GPUs, kernels and sizes. Hypothesis is needed only to call them."""

from math import prod
from typing import TYPE_CHECKING, Any

from attrs import frozen

from device_tables import Device, Revision, Target
from device_tables.errors import must_be, whole_number
from device_tables.names.revisions import LAST_RELEASE
from device_tables.selection import Devices, Drivers, select_targets
from gensim.batch.shapes import Size, Triple
from gensim.driver import kernel_work_group_size, preferred_multiple
from gensim.launch import Kernel, KernelSpec, Launch, SizeLike, as_spec
from gensim.system.optional import require

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy


@frozen(repr=False)
class GpuCase:
    """A kernel on one GPU under one driver."""

    target: Target
    kernel: Kernel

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
        """What the driver answers for the kernel's CL_KERNEL_WORK_GROUP_SIZE."""
        return kernel_work_group_size(self.target, self.kernel)

    @property
    def preferred_multiple(self) -> int:
        """Its answer for the kernel's CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE."""
        return preferred_multiple(self.target, self.kernel)

    @property
    def device_max_wg_size(self) -> int:
        """Its answer for CL_DEVICE_MAX_WORK_GROUP_SIZE, which a kernel's limit may be below."""
        return self.target.row.max_work_group_size

    @property
    def max_work_item_sizes(self) -> Triple:
        """Its answer for CL_DEVICE_MAX_WORK_ITEM_SIZES."""
        side = self.target.row.max_work_item_size
        return side, side, side

    @property
    def local_mem_size(self) -> int:
        """Its answer for CL_DEVICE_LOCAL_MEM_SIZE, in bytes."""
        return self.target.row.local_mem_bytes

    @property
    def compute_units(self) -> int:
        """Its answer for CL_DEVICE_MAX_COMPUTE_UNITS."""
        return self.target.row.eus

    def __repr__(self) -> str:
        return (
            f"<{self.device}, Beignet {self.driver.label}, {self.kernel}, max_wg_size "
            f"{self.max_wg_size}>"
        )

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Keeps Hypothesis from printing all of the driver's tables with a failure."""
        printer.text(repr(self))


def cases(
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers = LAST_RELEASE,
) -> "SearchStrategy[GpuCase]":
    """Draws a real GPU that the driver knows, with a kernel of either width, with or without SLM.

    `kernel` pins what you know of yours. It shrinks to the first of `devices`, at SIMD8 with no
    SLM.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    targets = select_targets(devices, driver, real_parts=True)
    return st.builds(GpuCase, st.sampled_from(targets), st.sampled_from(as_spec(kernel).variants()))


def local_sizes(case: GpuCase, dimensions: int | None = None) -> "SearchStrategy[Size]":
    """Draws a local size within the case's limit, in one to three dimensions unless told how many.

    It leans to the limit and to the edges of a thread, and shrinks to (1,). A kernel that requires
    a size gets that one.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    if not isinstance(case, GpuCase):
        raise must_be("case", "one that cases() has drawn", case)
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
        # Each kind of total is drawn as a plain number, so that it can shrink to any other.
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
    """Draws a global size of up to 1,000 groups along each axis, and shrinks to one group.

    With `dividing=False` an axis may end in part of a group, and it shrinks to one work-item.
    """
    require("hypothesis", extra="testing")
    from hypothesis import strategies as st

    def axis(side: int) -> "SearchStrategy[int]":
        last = st.just(side) if dividing else st.integers(1, side)
        return st.builds(lambda whole, rest: whole * side + rest, st.integers(0, 999), last)

    return st.tuples(*map(axis, Launch(local_size).global_size))
