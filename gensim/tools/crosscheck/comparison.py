"""Holds what a machine answered against the model's predictions."""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

from attrs import frozen

from device_tables import InputError, Target
from device_tables.errors import either
from device_tables.names.revisions import DEBIAN
from gensim.driver import preferred_multiple
from gensim.driver.calls.queries import cl_get_device_info, cl_get_kernel_workgroup_info
from gensim.launch import SIMD_WIDTHS, Kernel
from gensim.output.wording import counted, show
from gensim.simulation import simulate

from .identify import Hints, possible_targets
from .observations import DeviceReport, KernelReport, LaunchReport, Observations
from .plan import is_legal, kind_of, probe_kernel
from .speed import SpeedRow, speed_rows


class Comparison(NamedTuple):
    """One thing that the model predicts, beside what the machine did."""

    topic: str
    """`device`, `kernel`, `execution`, or the kind of a launch."""
    what: str
    predicted: str
    observed: str
    agrees: bool


@frozen
class CrossCheck:
    """A machine's observations, held against the revision and the GPU that fit them best."""

    observations: Observations
    targets: list[Target]
    """One for each revision that fits best; none for another driver."""
    comparisons: list[Comparison]
    notes: list[str]

    @property
    def agrees(self) -> bool:
        """Whether every prediction held."""
        return all(comparison.agrees for comparison in self.comparisons)

    @property
    def target(self) -> Target | None:
        """The latest that fits, and Debian's build only if nothing else does."""
        upstream = [target for target in self.targets if target.driver != DEBIAN]
        return (upstream or self.targets)[-1] if self.targets else None

    @property
    def nothing_ran(self) -> bool:
        """Whether launches were accepted, and not one work-item of any ran."""
        return self.observations.nothing_ran

    @property
    def speed(self) -> list[SpeedRow]:
        """The speed at each local size, if they were timed."""
        timing = self.observations.timing
        return speed_rows(timing) if timing and not self.nothing_ran else []

    def to_dict(self) -> dict[str, Any]:
        """Gives its entry in the JSON of `crosscheck`."""
        report, target = self.observations.device, self.target
        return {
            "beignet": report.is_beignet,
            "platform": report.platform,
            "name": report.name,
            "device": target.device.key if target else None,
            "drivers": [target.driver for target in self.targets],
            "eus": report.compute_units,
            "agrees": self.agrees,
            "flags": target.flags() if target else None,
            "notes": self.notes,
            "comparisons": [comparison._asdict() for comparison in self.comparisons],
            "timing": [row._asdict() for row in self.speed],
        }


def compare(observations: Observations, hints: Hints | None = None) -> CrossCheck:
    """Compares a machine with the GPU, revision and subslice count that explain the most."""
    report, hints = observations.device, hints or Hints()
    if not report.is_beignet:
        return _compare_with_opencl(observations)
    if not report.has_limits:
        raise InputError(
            f"too little to compare: found {report.name or 'a Beignet device'}, but no work-group "
            "limit in clinfo's words. `gensim explain` says what can be told from this text"
        )
    targets = possible_targets(report, hints)

    def comparisons(target: Target) -> list[Comparison]:
        kernels = (
            _best_fit(target, kernel, observations.nothing_ran) for kernel in observations.kernels
        )
        return [*_device_rows(report, target), *(row for rows in kernels for row in rows)]

    judged = {target: comparisons(target) for target in targets}
    misses = {target: _misses(rows) for target, rows in judged.items()}
    best = min(targets, key=misses.__getitem__)
    fitting = [
        target
        for target in targets
        if target.device == best.device and misses[target] == misses[best]
    ]
    return CrossCheck(
        observations,
        fitting,
        [*judged[best], *_execution(observations)],
        list(_notes(observations, best)),
    )


def _execution(observations: Observations) -> Iterator[Comparison]:
    if observations.nothing_ran:
        accepted = sum(
            launch.status == 0 for kernel in observations.kernels for launch in kernel.launches
        )
        yield _equal(
            "execution", counted(accepted, "accepted launch"), "their work-items run", "nothing ran"
        )


def _misses(rows: list[Comparison]) -> int:
    return sum(not row.agrees for row in rows)


def _equal(topic: str, what: str, predicted: object, observed: object) -> Comparison:
    return Comparison(topic, what, str(predicted), str(observed), predicted == observed)


def _device_rows(report: DeviceReport, target: Target) -> Iterator[Comparison]:
    row, revision, answers = target.row, target.revision, cl_get_device_info(target)
    item_sizes: Any = answers["CL_DEVICE_MAX_WORK_ITEM_SIZES"]
    sizes = report.max_work_item_sizes
    for what, predicted, observed in [
        (
            "max work-group size",
            answers["CL_DEVICE_MAX_WORK_GROUP_SIZE"],
            report.max_work_group_size,
        ),
        ("max work-item sizes", show(item_sizes), sizes and show(sizes)),
        ("local memory", answers["CL_DEVICE_LOCAL_MEM_SIZE"], report.local_mem_bytes),
        ("clock (MHz)", answers["CL_DEVICE_MAX_CLOCK_FREQUENCY"], report.max_clock_mhz),
    ]:
        if observed is not None:
            yield _equal("device", what, predicted, observed)
    if (eus := report.compute_units) is not None:
        predicted = "as Linux reports" if target.rules.asks_linux_for_eus else str(row.eus)
        yield Comparison("device", "compute units", predicted, str(eus), eus == row.eus)
    if (multiple := report.preferred_multiple) is not None:
        allowed = sorted({preferred_multiple(target, Kernel(simd)) for simd in SIMD_WIDTHS})
        what = "multiple of clinfo's kernel"
        yield Comparison(
            "device", what, " or ".join(map(str, allowed)), str(multiple), multiple in allowed
        )
    if seen := [name for name in revision.vector_widths if name in report.vector_widths]:
        widths = (
            " ".join(str(table[name]) for name in seen)
            for table in (revision.vector_widths, report.vector_widths)
        )
        yield _equal("device", "preferred vector widths", *widths)


def possible_widths(target: Target, kernel: KernelReport) -> list[int]:
    """Gives the SIMD widths that the kernel may have got, with the one asked for first."""
    if target.rules.multiple_is_simd and kernel.preferred_multiple in SIMD_WIDTHS:
        return [kernel.preferred_multiple]
    return sorted(SIMD_WIDTHS, key=lambda simd: simd != (kernel.asked_simd or 16))


def _best_fit(target: Target, report: KernelReport, nothing_ran: bool) -> list[Comparison]:
    def rows(kernel: Kernel) -> Iterator[Comparison]:
        answers = cl_get_kernel_workgroup_info(target, kernel)
        yield _equal(
            "kernel", f"{kernel}: maximum", answers["CL_KERNEL_WORK_GROUP_SIZE"], report.max_wg_size
        )
        multiple = answers["CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"]
        yield _equal("kernel", f"{kernel}: multiple", multiple, report.preferred_multiple)
        for observed in report.launches:
            run = simulate(target, kernel, observed.launch)
            items, chosen = run.work_items, run.local if run.work_items.executed else None
            counts = items.executed, items.dropped, items.duplicated, items.outside
            predicted = LaunchReport(
                (), None, None, run.ending, run.status, *counts, local_seen=chosen
            )
            hazards = "".join(f", hazard {hazard.code}" for hazard in run.hazards)
            what = f"{kernel}: {observed.launch}{hazards}"
            if nothing_ran:  # The statuses can still be compared.
                yield _equal(kind_of(observed.launch), what, _ending(predicted), _ending(observed))
            else:
                yield _launch_row(what, predicted, observed, observed.local_size is None)

    return min(
        (
            list(rows(probe_kernel(simd, report.uses_slm)))
            for simd in possible_widths(target, report)
        ),
        key=_misses,
    )


def _launch_row(
    what: str, predicted: LaunchReport, observed: LaunchReport, with_choice: bool
) -> Comparison:
    return _equal(
        kind_of(observed.launch), what, _fate(predicted, with_choice), _fate(observed, with_choice)
    )


def _ending(report: LaunchReport) -> str:
    return f"returns {report.status}" if report.ending == "returned" else f"dies: {report.ending}"


def _fate(report: LaunchReport, with_choice: bool) -> str:
    if report.ending != "returned" or report.status != 0:
        return _ending(report)
    faults = {
        "dropped": report.dropped,
        "run again": report.duplicated,
        "outside the range": report.outside,
        "with wrong ids": report.wrong_ids,
    }
    words = [
        f"{report.executed:,} run",
        *(f"{count:,} {fault}" for fault, count in faults.items() if count),
    ]
    if with_choice:
        words.append(f"local {show(report.local_seen)}")
    return ", ".join(words)


def _notes(observations: Observations, target: Target) -> Iterator[str]:
    if observations.nothing_ran:
        yield (
            "Nothing ran: the driver accepted launches, but no work-item of any left its mark. "
            "Only the limits and the statuses were compared. Look for Beignet's messages in "
            "`clinfo`, and for a GPU hang in `dmesg`."
        )
    if observations.device.compute_units is None and target.device.eus:
        real = either(dict.fromkeys([target.device.eus, *(part.eus for part in target.gpu.parts)]))
        yield (
            f"The text has no EU count. The real part has {real} EUs, and the flags are for "
            f"{target.device.eus}."
        )
    if target.rules.asks_linux_for_eus:
        fit = (
            "that fits best, which is an inference"
            if observations.kernels
            else "that this part should have; --subslices sets another"
        )
        yield f"Subslices cannot be seen through OpenCL: {target.row.subslices} is the count {fit}."
    if observations.kernels and not target.rules.multiple_is_simd:
        yield (
            "This revision's multiple is always 16 and says nothing: each SIMD width is inferred "
            "as the best fit."
        )
    widths = {simd for kernel in observations.kernels for simd in possible_widths(target, kernel)}
    if len(widths) == 1:
        yield f"The compiler gave only SIMD{widths.pop()} kernels, so the other width is unchecked."
    if not observations.kernels:
        yield (
            "Only the device's limits were compared; `gensim crosscheck` on that machine also "
            "runs kernels."
        )
    yield from observations.left_out


def _compare_with_opencl(observations: Observations) -> CrossCheck:
    def row(kernel: KernelReport, observed: LaunchReport) -> Comparison:
        launch = observed.launch
        predicted = LaunchReport(
            global_size=(),
            local_size=None,
            offset=None,
            ending="returned",
            status=0,
            executed=prod(launch.global_size),
        )
        return _launch_row(
            f"{'SLM' if kernel.uses_slm else 'no SLM'}: {launch}", predicted, observed, False
        )

    rows = [
        row(kernel, observed)
        for kernel in observations.kernels
        for observed in kernel.launches
        if is_legal(observed.launch, kernel.max_wg_size, observations.device)
    ]
    if not rows:
        raise InputError(
            f"too little to compare: {observations.device.name} is not Beignet, and ran no legal "
            "launch"
        )
    note = "Only what OpenCL itself fixes was compared. That says nothing of Beignet's limits."
    return CrossCheck(observations, [], rows, [note, *observations.left_out])
