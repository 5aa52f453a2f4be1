"""Runs a cross-check's probes on a real device, and collects the results."""

from collections.abc import Iterator

from attrs import define, evolve, field

from device_tables import GensimError, Target
from gensim.driver import kernel_work_group_size
from gensim.launch import SIMD_WIDTHS, Launch
from gensim.output.wording import counted
from gensim.readers.structuring import structure_json
from gensim.simulation import Case, simulate
from gensim.system.optional import require
from gensim.system.progress import with_progress

from .child import ProbeFailedError, ProbeProcess
from .comparison import possible_simd_widths
from .identify import DeviceOverrides, possible_targets
from .observations import DeviceReport, KernelReport, LaunchReport, Observations, Timing
from .plan import is_legal, planned_launches, probe_kernel
from .speed import TIMED_SIMD


def observe(
    platform: str | None = None,
    hints: DeviceOverrides | None = None,
    *,
    hazards: bool = False,
    time: bool = False,
    seconds: float = 60,
    progress: bool = False,
) -> Observations:
    """Queries a device, runs the probe kernels on it, and returns the observations.

    Uses the first device of the platform whose name or version contains `platform`, which
    defaults to Beignet. `hazards` also runs launches that could hang the GPU, and `time` also
    measures speed. `seconds` is the time limit for each launch.
    """
    require("pyopencl", extra="opencl")
    with ProbeProcess(platform, None, seconds) as child:
        device = structure_json(DeviceReport, child.ask("describe"))
    targets = possible_targets(device, hints or DeviceOverrides()) if device.is_beignet else []
    prober = _Prober(device, targets, hazards, progress)

    kernels: list[KernelReport] = []
    for simd in SIMD_WIDTHS if targets else (None,):
        with ProbeProcess(platform, simd, seconds) as child:
            kernels += prober.try_kernels(child, simd)
    if not kernels:
        raise GensimError(f"no kernel could be built on {device.name}. {prober.left_out[0]}")
    if prober.skipped_hazards:
        skipped = counted(prober.skipped_hazards, "launch")
        prober.left_out.append(
            f"Skipped {skipped} that could hang the GPU. Use --hazards to run every launch."
        )

    timing = None
    if time and Observations(device, tuple(kernels)).nothing_ran:
        prober.left_out.append("Nothing was timed, because nothing ran.")
    elif time and not prober.hung:
        with ProbeProcess(platform, TIMED_SIMD if targets else None, seconds) as child:
            try:
                timing = structure_json(Timing, child.ask("time", timeout_factor=5))
            except ProbeFailedError as failure:
                prober.left_out.append(f"The timing failed: {failure.ending}.")
    return Observations(device, tuple(kernels), tuple(prober.left_out), timing)


@define
class _Prober:
    """Runs the planned launches of each probe kernel, and records which tests were skipped."""

    device: DeviceReport
    targets: list[Target]
    run_hazards: bool
    progress: bool
    left_out: list[str] = field(factory=list)
    skipped_hazards: int = 0
    hung: bool = False

    def try_kernels(self, child: ProbeProcess, simd: int | None) -> Iterator[KernelReport]:
        for uses_slm, name in ((False, "mark"), (True, "mark_with_slm")):
            if self.hung:
                return
            label = name + (f" at SIMD{simd}" if simd else "")
            try:
                limit, multiple = child.ask("limits", name)
            except ProbeFailedError as failure:
                self.left_out.append(f"The kernel {label} could not be built: {failure.ending}.")
                continue
            report = KernelReport(simd, uses_slm, limit, multiple, ())
            launches = []
            for launch in with_progress(self._plan(report), label, self.progress):
                launches.append(_try_launch(child, name, launch))
                if launches[-1].ending == "timeout":
                    self.hung = True
                    self.left_out.append("A launch timed out, so the remaining tests were skipped.")
                    break
            yield evolve(report, launches=tuple(launches))

    def _plan(self, report: KernelReport) -> list[Launch]:
        if not self.targets:
            launches = planned_launches([report.max_wg_size], every_multiple=False)
            return [
                launch for launch in launches if is_legal(launch, report.max_wg_size, self.device)
            ]
        cases = [
            Case(target, probe_kernel(simd, report.uses_slm))
            for target in self.targets
            for simd in possible_simd_widths(target, report)
        ]
        limits = [
            report.max_wg_size,
            self.device.max_work_group_size or 0,
            *(kernel_work_group_size(*case) for case in cases),
        ]
        launches = planned_launches(limits, every_multiple=True)
        # Predict hazards only for the subslice counts that match the kernel's reported limit.
        likely = [
            case for case in cases if kernel_work_group_size(*case) == report.max_wg_size
        ] or cases
        chosen = [
            launch
            for launch in launches
            if self.run_hazards or not any(simulate(*case, launch).hazards for case in likely)
        ]
        self.skipped_hazards += len(launches) - len(chosen)
        return chosen


def _try_launch(child: ProbeProcess, kernel: str, launch: Launch) -> LaunchReport:
    sizes = launch.global_size, launch.local_size, launch.offset
    try:
        return structure_json(LaunchReport, child.ask("launch", kernel, sizes))
    except ProbeFailedError as failure:
        return LaunchReport(*sizes, failure.ending)
