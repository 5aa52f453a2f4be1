"""Builds the report of `gensim kernels`."""

from collections import defaultdict
from collections.abc import Iterator

from device_tables import Target
from gensim.advice.case_descriptions import describe_target_subset, describe_targets
from gensim.output.blocks import Block, Code, Outline, Report, Table, csv_columns, log_blocks
from gensim.output.wording import counted, format_size

from .survey import BuiltKernel, Survey

_COLUMNS = """file kernel driver device eus subslices simd uses_slm slm_bytes curbe_bytes
scratch_bytes required_local local_arguments max_wg_size never_runs verdict reason log"""


_MAX_WARNINGS = 10


def kernels_report(surveys: dict[str, Survey]) -> Report:
    """Returns the report for the compiled source files. `surveys` is keyed by file name."""
    widths = {
        (file, built.name, built.kernel.simd)
        for file, survey in surveys.items()
        for built in survey.kernels
    }
    kernel_count, simd8_count = (
        len({entry[:2] for entry in widths}),
        sum(simd == 8 for *_, simd in widths),
    )
    targets = next(iter(surveys.values())).targets
    is_any_miscompiled = any(
        failure.kernel for survey in surveys.values() for failure in survey.failures
    )
    summary = (
        f"{counted(kernel_count, 'kernel')}, {simd8_count:,} at SIMD8"
        if kernel_count
        else "No kernel was built correctly"
        if is_any_miscompiled
        else "No kernel was built"
    )
    if simd8_count and len(targets) > 1:
        summary += " on at least one GPU"
    blocks: list[Block] = [f"{summary}. {describe_targets(targets)}."]
    for file, survey in surveys.items():
        if len(surveys) > 1:
            blocks.append(f"In {file}:")
        blocks += _failure_blocks(survey)
        if survey.kernels:
            blocks.append(_table(survey))
        blocks += survey.compiler_caveats
        if survey.warnings:
            heading = f"The compiler reported {counted(len(survey.warnings), 'warning')}:"
            blocks.append(Outline(heading, [Code(survey.warnings[:_MAX_WARNINGS])]))
    data = [
        {"file": file} | entry for file, survey in surveys.items() for entry in survey.to_list()
    ]
    has_finding = any(survey.has_finding for survey in surveys.values())
    caveats = [caveat for survey in surveys.values() for caveat in survey.compiler_caveats]
    status = 1 if has_finding else 0 if kernel_count and not caveats else 2
    columns = csv_columns(_COLUMNS, data[0] if data else None)
    return Report(data, blocks, columns, status=status, stderr_notes=caveats)


def _failure_blocks(survey: Survey) -> Iterator[Block]:
    """Yields a report block for each build failure and for each kernel that can never run."""
    for kernel, errors, location in survey.failures:
        error = next(iter(errors.values()))
        gpus = describe_target_subset(list(errors), survey.targets)
        outcome = {
            "refused": "The build fails",
            "crashes": "The build crashes",
            "wrong": f"The kernel {kernel} is compiled incorrectly",
        }[error.verdict]
        excerpt = location.excerpt_for(error) if location else error.excerpt
        yield Outline(f"{outcome} on {gpus}: {error.reason}", log_blocks(excerpt))
    unrunnable = defaultdict(list)
    for built in survey.kernels:
        if reason := built.never_runs:
            unrunnable[built.name, reason].append(built.target)
    for (name, reason), targets in unrunnable.items():
        gpus = describe_target_subset(targets, survey.targets)
        yield f"On {gpus}, {name} can never run: {reason}"


def _slm_cell(built: BuiltKernel) -> str:
    """Formats a kernel's use of shared local memory for the table's SLM column."""
    parts = [f"{built.kernel.slm_bytes:,} B"] if built.kernel.slm_bytes else []
    if built.local_arguments:
        parts.append(counted(built.local_arguments, "argument"))
    if parts:
        return " + ".join(parts)
    return "barrier" if built.kernel.uses_slm else "no"


def _table(survey: Survey) -> Table:
    targets_by_row: dict[tuple[object, ...], list[Target]] = defaultdict(list)
    for built in survey.kernels:
        required = format_size(built.kernel.required_local) if built.kernel.required_local else None
        targets_by_row[
            built.name, built.kernel.simd, _slm_cell(built), required, built.max_wg_size
        ].append(built.target)
    headers = ["kernel", "SIMD", "SLM", "required\nsize", "max work-\ngroup size"]
    if len(survey.targets) == 1:
        return Table(headers, list(targets_by_row))
    return Table(
        [*headers, "GPUs"],
        [
            [*cells, describe_target_subset(targets, survey.targets)]
            for cells, targets in targets_by_row.items()
        ],
    )
