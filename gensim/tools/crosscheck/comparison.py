"""Compares the observations from a real device with gensim's predictions."""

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
from gensim.output.wording import counted, format_size
from gensim.simulation import simulate

from .identify import DeviceOverrides, possible_targets
from .observations import DeviceReport, KernelReport, LaunchReport, Observations
from .plan import is_legal, launch_category, probe_kernel
from .speed import SpeedRow, speed_rows


class Comparison(NamedTuple):
    """One predicted value and the corresponding value observed on the device."""

    topic: str
    """The category: "device", "kernel", "execution" or a kind of launch, such as "2-D sizes"."""
    what: str
    predicted: str
    observed: str
    agrees: bool


@frozen
class CrossCheck:
    """The result of comparing a device's observations with the best-matching GPU and revision."""

    observations: Observations
    targets: list[Target]
    """One target for each revision that matches best. Empty if the driver is not Beignet."""
    comparisons: list[Comparison]
    notes: list[str]

    @property
    def agrees(self) -> bool:
        """Whether every prediction matches its observation."""
        return all(comparison.agrees for comparison in self.comparisons)

    @property
    def target(self) -> Target | None:
        """The newest matching target. Debian's build is chosen only if nothing else matches."""
        upstream = [target for target in self.targets if target.driver != DEBIAN]
        return (upstream or self.targets)[-1] if self.targets else None

    @property
    def nothing_ran(self) -> bool:
        """Whether the driver accepted launches but executed no work-items at all."""
        return self.observations.nothing_ran

    @property
    def speed(self) -> list[SpeedRow]:
        """The measured speed at each local size. Empty if nothing was timed."""
        timing = self.observations.timing
        return speed_rows(timing) if timing and not self.nothing_ran else []

    def to_dict(self) -> dict[str, Any]:
        """Returns this device's entry in the JSON output of `gensim crosscheck`."""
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


def compare(observations: Observations, hints: DeviceOverrides | None = None) -> CrossCheck:
    """Compares observations with the GPU, revision and subslice count that match them best."""
    report, hints = observations.device, hints or DeviceOverrides()
    if not report.is_beignet:
        return _compare_with_opencl(observations)
    if not report.has_limits:
        raise InputError(
            f"too little to compare: found {report.name or 'a Beignet device'}, but no work-group "
            "limit in clinfo's format. Try `gensim explain` on this text instead"
        )
    targets = possible_targets(report, hints)

    def comparisons(target: Target) -> list[Comparison]:
        kernels = (
            _kernel_rows(target, kernel, observations.nothing_ran)
            for kernel in observations.kernels
        )
        return [*_device_rows(report, target), *(row for rows in kernels for row in rows)]

    rows_by_target = {target: comparisons(target) for target in targets}
    mismatches = {target: _count_mismatches(rows) for target, rows in rows_by_target.items()}
    best = min(targets, key=mismatches.__getitem__)
    best_targets = [
        target
        for target in targets
        if target.device == best.device and mismatches[target] == mismatches[best]
    ]
    return CrossCheck(
        observations,
        best_targets,
        [*rows_by_target[best], *_execution_rows(observations)],
        list(_notes(observations, best)),
    )


def _execution_rows(observations: Observations) -> Iterator[Comparison]:
    if observations.nothing_ran:
        accepted = sum(
            launch.status == 0 for kernel in observations.kernels for launch in kernel.launches
        )
        yield _compare_values(
            "execution", counted(accepted, "accepted launch"), "work-items run", "nothing ran"
        )


def _count_mismatches(rows: list[Comparison]) -> int:
    return sum(not row.agrees for row in rows)


def _compare_values(topic: str, what: str, predicted: object, observed: object) -> Comparison:
    return Comparison(topic, what, str(predicted), str(observed), predicted == observed)


def _device_rows(report: DeviceReport, target: Target) -> Iterator[Comparison]:
    row, revision, query_results = target.row, target.revision, cl_get_device_info(target)
    item_sizes: Any = query_results["CL_DEVICE_MAX_WORK_ITEM_SIZES"]
    sizes = report.max_work_item_sizes
    for what, predicted, observed in [
        (
            "max work-group size",
            query_results["CL_DEVICE_MAX_WORK_GROUP_SIZE"],
            report.max_work_group_size,
        ),
        ("max work-item sizes", format_size(item_sizes), sizes and format_size(sizes)),
        ("local memory", query_results["CL_DEVICE_LOCAL_MEM_SIZE"], report.local_mem_bytes),
        ("clock (MHz)", query_results["CL_DEVICE_MAX_CLOCK_FREQUENCY"], report.max_clock_mhz),
    ]:
        if observed is not None:
            yield _compare_values("device", what, predicted, observed)
    if (eus := report.compute_units) is not None:
        predicted = "as Linux reports" if target.rules.asks_linux_for_eus else str(row.eus)
        yield Comparison("device", "compute units", predicted, str(eus), eus == row.eus)
    if (multiple := report.preferred_multiple) is not None:
        allowed = sorted({preferred_multiple(target, Kernel(simd)) for simd in SIMD_WIDTHS})
        what = "preferred multiple (clinfo's kernel)"
        yield Comparison(
            "device", what, " or ".join(map(str, allowed)), str(multiple), multiple in allowed
        )
    if reported_types := [name for name in revision.vector_widths if name in report.vector_widths]:
        widths = (
            " ".join(str(table[name]) for name in reported_types)
            for table in (revision.vector_widths, report.vector_widths)
        )
        yield _compare_values("device", "preferred vector widths", *widths)


def possible_simd_widths(target: Target, kernel: KernelReport) -> list[int]:
    """Returns the SIMD widths that the kernel may have been compiled for, requested width first."""
    if target.rules.multiple_is_simd and kernel.preferred_multiple in SIMD_WIDTHS:
        return [kernel.preferred_multiple]
    return sorted(SIMD_WIDTHS, key=lambda simd: simd != (kernel.asked_simd or 16))


def _kernel_rows(target: Target, report: KernelReport, nothing_ran: bool) -> list[Comparison]:
    """Compares a kernel's limits and launches at the SIMD width with the fewest mismatches."""

    def rows(kernel: Kernel) -> Iterator[Comparison]:
        query_results = cl_get_kernel_workgroup_info(target, kernel)
        yield _compare_values(
            "kernel",
            f"{kernel}: maximum work-group size",
            query_results["CL_KERNEL_WORK_GROUP_SIZE"],
            report.max_wg_size,
        )
        multiple = query_results["CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"]
        yield _compare_values(
            "kernel", f"{kernel}: preferred multiple", multiple, report.preferred_multiple
        )
        for observed in report.launches:
            run = simulate(target, kernel, observed.launch)
            items, chosen = run.work_items, run.local if run.work_items.executed else None
            counts = items.executed, items.dropped, items.duplicated, items.outside
            predicted = LaunchReport(
                (), None, None, run.ending, run.status, *counts, local_seen=chosen
            )
            hazards = "".join(f", hazard {hazard.code}" for hazard in run.hazards)
            what = f"{kernel}: {observed.launch}{hazards}"
            if nothing_ran:  # The error codes can still be compared.
                yield _compare_values(
                    launch_category(observed.launch),
                    what,
                    _describe_return(predicted),
                    _describe_return(observed),
                )
            else:
                yield _launch_row(what, predicted, observed, observed.local_size is None)

    return min(
        (
            list(rows(probe_kernel(simd, report.uses_slm)))
            for simd in possible_simd_widths(target, report)
        ),
        key=_count_mismatches,
    )


def _launch_row(
    what: str, predicted: LaunchReport, observed: LaunchReport, show_local_size: bool
) -> Comparison:
    return _compare_values(
        launch_category(observed.launch),
        what,
        _describe_outcome(predicted, show_local_size),
        _describe_outcome(observed, show_local_size),
    )


def _describe_return(report: LaunchReport) -> str:
    return (
        f"returns {report.status}"
        if report.ending == "returned"
        else f"terminated: {report.ending}"
    )


def _describe_outcome(report: LaunchReport, show_local_size: bool) -> str:
    if report.ending != "returned" or report.status != 0:
        return _describe_return(report)
    faults = {
        "dropped": report.dropped,
        "run more than once": report.duplicated,
        "outside the range": report.outside,
        "with wrong ids": report.wrong_ids,
    }
    phrases = [
        f"{report.executed:,} run",
        *(f"{count:,} {fault}" for fault, count in faults.items() if count),
    ]
    if show_local_size:
        phrases.append(f"local {format_size(report.local_seen)}")
    return ", ".join(phrases)


def _notes(observations: Observations, target: Target) -> Iterator[str]:
    if observations.nothing_ran:
        yield (
            "Nothing ran: the driver accepted launches, but no work-item wrote any output. "
            "Only the limits and the error codes were compared. Look for Beignet's messages in "
            "`clinfo`, and for a GPU hang in `dmesg`."
        )
    if observations.device.compute_units is None and target.device.eus:
        eu_counts = either(
            dict.fromkeys([target.device.eus, *(part.eus for part in target.gpu.parts)])
        )
        yield (
            f"The text has no EU count. This GPU model has {eu_counts} EUs, and the suggested "
            f"flags assume {target.device.eus}."
        )
    if target.rules.asks_linux_for_eus:
        basis = (
            "inferred from the best match between the predicted and observed results"
            if observations.kernels
            else "expected for this GPU model; use --subslices to override it"
        )
        yield f"OpenCL does not report subslices. A count of {target.row.subslices} is {basis}."
    if observations.kernels and not target.rules.multiple_is_simd:
        yield (
            "This revision always reports a preferred multiple of 16, so each kernel's SIMD width "
            "is inferred from the best match between the predicted and observed results."
        )
    widths = {
        simd for kernel in observations.kernels for simd in possible_simd_widths(target, kernel)
    }
    if len(widths) == 1:
        yield f"All kernels compiled to SIMD{widths.pop()}, so the other width was not checked."
    if not observations.kernels:
        yield (
            "Only the device's limits were compared. To test kernels too, run `gensim crosscheck` "
            "on that machine."
        )
    yield from observations.left_out


def _compare_with_opencl(observations: Observations) -> CrossCheck:
    """Checks that a driver other than Beignet ran every work-item of each legal launch once."""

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
    note = "Only behaviour that OpenCL requires was compared. This does not test Beignet's limits."
    return CrossCheck(observations, [], rows, [note, *observations.left_out])
