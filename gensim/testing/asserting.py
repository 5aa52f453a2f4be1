"""The assertion `assert_runs`, which works without Hypothesis."""

from attrs import evolve

from device_tables.errors import InputError, must_be
from device_tables.labels import TEST_LABELS, using_labels
from device_tables.names.revisions import DEBIAN
from device_tables.selection import Devices, Drivers
from gensim.advice.case_descriptions import dispatch_command
from gensim.launch import MAX_GLOBAL, Kernel, KernelSpec, Launch, SizeLike, as_size, as_spec
from gensim.output.wording import format_size
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding

from .strategies import GpuCase

__unittest = True  # unittest leaves this module's frames out of a traceback.


def assert_runs(
    global_size: SizeLike,
    local_size: SizeLike | None,
    on: GpuCase | Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
    *,
    driver: Drivers | None = None,
    offset: SizeLike | None = None,
    covers: SizeLike | None = None,
) -> None:
    """Asserts that a launch runs every work-item exactly once, with no hazards.

    Args:
        global_size: The total number of work-items, in one to three dimensions.
        local_size: The size of a work-group, or None to let the driver choose.
        on: A `GpuCase` drawn from `cases`, or the GPUs in any form that `check` accepts.
        kernel: The kernel properties. By default both SIMD widths are checked, with and without
            shared local memory. If `on` is a `GpuCase`, these properties replace those of its
            kernel, for example to give the `slm_bytes` that the chosen local size needs.
        driver: One or more revisions of Beignet. The default is Debian's build. Omit this if
            `on` is a `GpuCase`.
        offset: The first global id in each dimension.
        covers: The size of the problem, such as an image's width and height. The launch must
            include every id below this size.

    Raises:
        AssertionError: If the launch is refused, crashes, runs the wrong work-items, has a hazard,
            or misses an id below `covers`.
        InputError: If a size or name is invalid, or `driver` is passed with a `GpuCase`.

    Examples:
        >>> assert_runs((1920, 1088), (16, 16), on="HD 4600", covers=(1920, 1080))
        >>> assert_runs((1920, 1080), (16, 16), on="HD 4600")
        Traceback (most recent call last):
        AssertionError: ...the last 8 rows...
    """
    __tracebackhide__ = True  # pytest leaves this frame out of a traceback.
    if isinstance(on, GpuCase):
        if driver:
            raise InputError("driver must be omitted when `on` is a GpuCase")
        kernel, driver = _refined_kernel(on, as_spec(kernel)), on.driver
        on = on.device
    launch = Launch(global_size, local_size, offset)
    if covers is not None and (missed := _missed_ids(launch, covers)):
        raise AssertionError(missed)
    with using_labels(TEST_LABELS):
        (judgement,) = check([launch], on, kernel, driver=driver or DEBIAN)
        explanation = "" if judgement.passes() else str(judgement)
    if explanation:
        if judgement.clean:
            explanation = f"gensim cannot determine whether this launch runs.\n{explanation}"
        worst = judgement.findings[0]
        assert isinstance(worst, Finding)  # No source was given, so it cannot be a build failure.
        raise AssertionError(
            f"{explanation}\nFor details, run: {dispatch_command(worst.cases[0], launch)}"
        )


def _refined_kernel(case: GpuCase, changes: KernelSpec) -> Kernel:
    """Returns the case's kernel with some of its properties replaced."""
    drawn = as_spec(case.kernel)
    if case.kernel.curbe_bytes == Kernel(case.kernel.simd).curbe_bytes:
        drawn = evolve(drawn, curbe_bytes=None)  # The default depends on the SIMD width.
    (kernel,) = changes.filled_from(drawn).variants()
    is_drawn_too = any(
        (other.simd, other.uses_slm) == (kernel.simd, kernel.uses_slm) for other in case.variants
    )
    if is_drawn_too and evolve(case, kernel=kernel).max_wg_size != case.max_wg_size:
        # The code under test was given another kernel's limit. Another example tests this kernel.
        import hypothesis

        if hypothesis.currently_in_test_context():
            hypothesis.reject()
    return kernel


def _missed_ids(launch: Launch, covers: SizeLike) -> str:
    """Describes the ids below `covers` that the launch omits, or returns "" if there are none."""
    problem, extent = as_size("covers", covers, MAX_GLOBAL), launch.global_size
    if len(problem) != len(extent):
        expected = f"{len(extent)}-dimensional like the global size {format_size(extent)}"
        raise must_be("covers", expected, format_size(problem))
    gaps = [
        f"{axis} {first}..{end - 1}"
        for axis, size, start, count in zip("xyz", problem, launch.origin, extent, strict=False)
        for first, end in ((0, min(start, size)), (start + count, size))
        if first < end
    ]
    if not gaps or 0 in problem:
        return ""
    return (
        f"The launch ({launch}) does not cover {format_size(problem)}: the ids with "
        f"{' or '.join(gaps)} never run. Start at offset 0, round the global size up, and check "
        "the bounds in the kernel."
    )
