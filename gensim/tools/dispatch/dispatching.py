"""The public `dispatch` function, which simulates one launch and explains the result."""

from typing import Any

from attrs import frozen

from device_tables import Device, Revision
from device_tables.errors import must_be
from device_tables.names.revisions import REFERENCE
from device_tables.target import target_of
from gensim.advice.cautions import Caution, cautions_of
from gensim.advice.workarounds import explain_launch
from gensim.launch import Kernel, Launch, SizeLike
from gensim.simulation import Simulation, simulate


@frozen(repr=False)
class Dispatch(Simulation):
    """The result of `dispatch`: one simulated launch, with an explanation and cautions.

    Start with `verdict` ("runs", "refused", "crashes" or "wrong"), `reason` and `hazards`.

    Attributes:
        target: The GPU and the revision of Beignet.
        kernel: The kernel's properties.
        launch: The requested global size, local size and offset.
        outcome: The driver's result: the batches that it submitted, or the check that stopped
            the launch.
        executions: The simulated execution of each batch on the GPU; empty if the driver stopped
            the launch.
        work_items: The numbers of work-items that were requested, executed, dropped and
            duplicated, with the ids of the dropped and duplicated work-items.
    """

    @classmethod
    def of(cls, run: Simulation) -> "Dispatch":
        """Converts a simulation result to a `Dispatch`.

        Args:
            run: The result of `gensim.simulation.simulate`.

        Returns:
            A `Dispatch` with the same fields.
        """
        return cls(run.target, run.kernel, run.launch, run.outcome, run.executions, run.work_items)

    def __str__(self) -> str:
        return self.reason

    @property
    def cautions(self) -> tuple[Caution, ...]:
        """Advice that does not change the verdict, such as explanations of Beignet's warnings."""
        return tuple(cautions_of(self))

    @property
    def reason(self) -> str:
        """An explanation of what happens to the launch and why, with a fix if it fails."""
        return explain_launch(self)

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON output of `gensim dispatch` as a dictionary."""
        items, occupancy = self.work_items, self.occupancy
        return {
            **self.target.to_dict(),
            "kernel": self.kernel.to_dict(),
            **self.launch.to_dict(),
            "local": list(self.local),
            "verdict": self.verdict,
            "reason": self.reason,
            "kernel_wg_size": self.kernel_wg_size,
            "preferred_multiple": self.preferred_multiple,
            "ending": self.ending,
            "status": self.status,
            "warnings": list(self.warnings),
            "cautions": [caution._asdict() for caution in self.cautions],
            "work_items": {
                key: getattr(items, key)
                for key in ("requested", "executed", "dropped", "duplicated")
            },
            "dropped_ranges": [region.to_dict() for region in items.dropped_ranges],
            "duplicated_ranges": [region.to_dict() for region in items.duplicated_ranges],
            "hazards": [hazard._asdict() for hazard in self.hazards],
            "occupancy": occupancy.to_dict() if occupancy else None,
            "batches": [batch.to_dict() for batch in self.batches],
        }


def dispatch(
    device: str | Device,
    kernel: Kernel,
    global_size: SizeLike,
    local_size: SizeLike | None = None,
    *,
    offset: SizeLike | None = None,
    driver: str | Revision = REFERENCE,
) -> Dispatch:
    """Simulates what Beignet and the GPU do with one call of clEnqueueNDRangeKernel.

    A launch that Beignet refuses or crashes on is a result, not an exception.

    Args:
        device: The GPU, as a product name ("HD 4600"), a key ("hsw-gt2"), a PCI id ("0x0412") or
            a `Device`.
        kernel: The kernel's properties, such as its SIMD width.
        global_size: The global size, as an integer or a sequence of one to three integers.
        local_size: The local size, in the same form, or None to let Beignet choose it.
        offset: The global offset, in the same form, or None for no offset.
        driver: The revision of Beignet, or a fork from `load_tables`. The default is "patch",
            the 2014 commit a1ebbf7d, which supports only Ivy Bridge, Bay Trail and Haswell.

    Returns:
        A `Dispatch` with the verdict, the reason and the work-items that ran.

    Raises:
        InputError: If a name is unknown or ambiguous, the revision does not support the GPU,
            `kernel` is not a `Kernel`, or a size is invalid.

    Examples:
        >>> dispatch("HD 4600", Kernel(simd=16), (1920, 1080), (16, 8)).verdict
        'runs'

        Before Broadwell, Beignet 1.3.2 loses work-items if the local size does not divide the
        global size:

        >>> result = dispatch("HD 4600", Kernel(), 50, 20, driver="1.3.2")
        >>> result.verdict, result.work_items.dropped
        ('wrong', 10)
    """
    if not isinstance(kernel, Kernel):
        raise must_be("kernel", "an instance of gensim.Kernel", kernel)
    return Dispatch.of(
        simulate(target_of(device, driver), kernel, Launch(global_size, local_size, offset))
    )
