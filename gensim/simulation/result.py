"""dispatch() and its result: a run's facts, with the words and the JSON that tell them."""

from typing import Any

from attrs import frozen

from device_tables import Device, Revision
from device_tables.errors import must_be
from gensim.driver import REFERENCE, Target, kernel_limit, preferred_multiple, target_of
from gensim.launch import Kernel, Launch
from gensim.sizes import SizeLike

from .explain import rule_behind, what_happens
from .remedy import remedy, working_launches
from .run import Case, Run, run_stages


@frozen(repr=False)
class Dispatch(Run):
    @classmethod
    def of(cls, target: Target, kernel: Kernel, launch: Launch) -> "Dispatch":
        return cls(target, kernel, launch, *run_stages(target, kernel, launch))

    @property
    def kernel_wg_size(self) -> int:
        return kernel_limit(self.target, self.kernel).items

    @property
    def preferred_multiple(self) -> int:
        return preferred_multiple(self.target, self.kernel)

    @property
    def reason(self) -> str:
        """The numbers, the rule that decided, and what would work."""
        sentences = [what_happens(self), rule_behind(self)]
        if not self.clean:
            if self.verdict == "runs":
                sentences.append(f"It has a hazard: {', '.join(hazard.code for hazard in self.hazards)}.")
            cases = [Case(self.target, self.kernel)]
            sentences.append(remedy(cases, self.launch, working_launches(cases, self.launch)))
        return " ".join(filter(None, sentences))

    def to_dict(self) -> dict[str, Any]:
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
            "work_items": {
                key: getattr(items, key) for key in ("requested", "executed", "dropped", "duplicated")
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
    """What Beignet and the GPU do with a launch. A refusal or a crash is a result, not an exception."""
    if not isinstance(kernel, Kernel):
        raise must_be("kernel", "a Kernel", kernel)
    return Dispatch.of(target_of(device, driver), kernel, Launch(global_size, local_size, offset))
