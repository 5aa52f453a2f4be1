"""dispatch(): a simulation with its advice."""

from typing import Any

from attrs import frozen

from device_tables import Device, Revision
from device_tables.errors import must_be
from device_tables.names.revisions import REFERENCE
from device_tables.target import target_of
from gensim.advice.cautions import Caution, cautions_of
from gensim.advice.remedy import full_reason
from gensim.launch import Kernel, Launch, SizeLike
from gensim.simulation import Simulation, simulate


@frozen(repr=False)
class Dispatch(Simulation):
    """What became of one launch, with the reason and the cautions in words."""

    @classmethod
    def of(cls, run: Simulation) -> "Dispatch":
        """Gives a simulation as a Dispatch."""
        return cls(run.target, run.kernel, run.launch, run.outcome, run.executions, run.work_items)

    def __str__(self) -> str:
        return self.reason

    @property
    def cautions(self) -> tuple[Caution, ...]:
        """What is worth knowing though it does not change the verdict, such as the driver's
        warnings.
        """
        return tuple(cautions_of(self))

    @property
    def reason(self) -> str:
        """The numbers, the rule that decided, and what would work."""
        return full_reason(self)

    def to_dict(self) -> dict[str, Any]:
        """Gives the JSON of `gensim dispatch`."""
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
    """What Beignet and the GPU do with a launch.

    A refusal or a crash is a result, not an exception.
    """
    if not isinstance(kernel, Kernel):
        raise must_be("kernel", "a Kernel", kernel)
    return Dispatch.of(
        simulate(target_of(device, driver), kernel, Launch(global_size, local_size, offset))
    )
