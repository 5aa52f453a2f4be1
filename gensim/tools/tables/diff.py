"""What differs between two revisions, and the commits behind it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import asdict

from device_tables import Device, Revision, find_revision
from device_tables.selection import Devices, select_devices
from device_tables.target import target_for
from gensim.advice.reasons import describe_stop
from gensim.driver import kernel_work_group_size
from gensim.driver.group import OVERSIZE
from gensim.launch import Kernel, KernelSpec, as_spec


class Difference(NamedTuple):
    topic: str
    """`behaviour`, `device`, `row` (a figure of the GPU's table entry) or `limit`."""
    device: str | None
    what: str
    before: int | str | None
    after: int | str | None
    commits: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"{self.what}{f' on {self.device}' if self.device else ''}: {self.before}, then "
            f"{self.after}"
        )

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"commits": list(self.commits)}


_Fact = tuple[str, Device | None, str]
_Facts = dict[_Fact, int | str]


def diff(
    before: str | Revision,
    after: str | Revision,
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
) -> list[Difference]:
    ends = find_revision(before), find_revision(after)
    chosen, kernels = select_devices(devices, list(ends)), as_spec(kernel).variants()
    old, new = (_facts(end, chosen, kernels) for end in ends)

    # Replay each change that only one of the two has, and see which facts it moves.
    commits: dict[_Fact, list[str]] = {}
    for one, other in (ends, ends[::-1]):
        for revision in one.lineage:
            if revision.parent and revision not in other.lineage:
                for commit, fact in _moves(revision.parent, revision, chosen, kernels):
                    commits.setdefault(fact, []).append(commit)

    differences = []
    for fact in {**old, **new}:
        topic, device, what = fact
        on_one_side = topic in ("row", "limit") and not all(
            ("device", device, "known") in f for f in (old, new)
        )
        if old.get(fact) != new.get(fact) and not on_one_side:
            behind = tuple(dict.fromkeys(commits.get(fact, ())))
            differences.append(
                Difference(
                    topic,
                    device=str(device) if device else None,
                    what=what,
                    before=old.get(fact),
                    after=new.get(fact),
                    commits=behind,
                )
            )
    return differences


def _moves(
    parent: Revision, revision: Revision, devices: list[Device], kernels: list[Kernel]
) -> Iterator[tuple[str, _Fact]]:
    state = parent.child(revision.name, backports_ids_of=revision.backports_ids_of)
    facts = _facts(parent, devices, kernels)
    for change in revision.changes:
        state = state.after(change)
        earlier, facts = facts, _facts(state, devices, kernels)
        yield from (
            (change.commit, fact)
            for fact in earlier | facts
            if earlier.get(fact) != facts.get(fact)
        )


def _facts(revision: Revision, devices: list[Device], kernels: list[Kernel]) -> _Facts:
    facts: _Facts = {("behaviour", None, what): how for what, how in _behaviour(revision).items()}
    for device in filter(revision.knows, devices):
        target = target_for(device, revision)
        facts["device", device, "known"] = "yes"
        facts |= {
            ("row", device, name): n for name, n in asdict(target.row).items() if n is not None
        }
        facts |= {
            ("limit", device, str(kernel)): kernel_work_group_size(target, kernel)
            for kernel in kernels
        }
    return facts


def _behaviour(revision: Revision) -> dict[str, str]:
    rules = revision.rules
    return {
        "an oversize group": describe_stop(OVERSIZE[rules.oversize]),
        "a group is held against": "the kernel's limit"
        if rules.limits_each_kernel
        else "the device's limit",
        "a group of over 64 threads": "aborts"
        if rules.asserts_thread_limit
        else "loses threads silently",
        "a local size that does not divide": "is split into body and edges"
        if rules.splits_edges
        else "returns -54",
        "a zero in the local size": "dies of SIGFPE" if rules.splits_edges else "returns -54",
        "payloads are loaded for": {
            "64-threads": "64 threads, into 480 registers",
            "gpu-threads": "the GPU's threads, into 480 registers",
            "clamped": "64 threads, or as many as fit",
        }[rules.curbe_load],
        "EU and subslice counts": "from Linux"
        if rules.asks_linux_for_eus
        else "from its own table",
        "the preferred multiple": "the SIMD width" if rules.multiple_is_simd else "16",
        "a poor choice of local size": "warns" if rules.warns_of_poor_local_size else "is silent",
        "a kernel's __local variables start": "at byte 4"
        if rules.reserves_first_slm_word
        else "at byte 0",
        "the OpenCL version on Gen9": "2.0" if rules.opencl_2_on_gen9 else "1.2",
        "clCreateCommandQueue, asked for an out-of-order queue": (
            "gives it" if rules.plain_call_gives_out_of_order_queue else "returns -35"
        ),
        "an in-order queue": "keeps its order"
        if rules.keeps_queues_in_order
        else "lets commands overtake one that waits",
        "the build option -cl-std=CL2.0": "is taken on Gen9"
        if rules.takes_cl2_option
        else "is refused",
        "the build option -g": "is ignored" if rules.takes_g_option else "is refused",
        "preferred vector widths": ", ".join(
            f"{name} {n}" for name, n in revision.vector_widths.items() if n
        ),
    }
