"""The answer of `gensim kernels`."""

from collections import defaultdict
from collections.abc import Iterator

from device_tables import Target
from gensim.advice.where import on_targets, scope
from gensim.output.blocks import Block, Code, Outline, Report, Table, csv_columns, log_blocks
from gensim.output.wording import counted, show

from .survey import BuiltKernel, Survey

_COLUMNS = """file kernel driver device eus subslices simd uses_slm slm_bytes curbe_bytes
scratch_bytes required_local local_arguments max_wg_size never_runs verdict reason log"""


_MAX_WARNINGS = 10


def kernels_report(surveys: dict[str, Survey]) -> Report:
    """Reports on the surveys, which are given by the name of their file."""
    widths = {
        (file, built.name, built.kernel.simd)
        for file, survey in surveys.items()
        for built in survey.kernels
    }
    kernels, narrow = len({entry[:2] for entry in widths}), sum(simd == 8 for *_, simd in widths)
    targets = next(iter(surveys.values())).targets
    is_any_wrong = any(each.kernel for survey in surveys.values() for each in survey.failures)
    summary = (
        f"{counted(kernels, 'kernel')}, {narrow:,} at SIMD8"
        if kernels
        else "No sound kernel was built"
        if is_any_wrong
        else "No kernel was built"
    )
    if narrow and len(targets) > 1:
        summary += " on some GPU"
    blocks: list[Block] = [f"{summary}. {scope(targets)}."]
    for file, survey in surveys.items():
        if len(surveys) > 1:
            blocks.append(f"In {file}:")
        blocks += _failures(survey)
        if survey.kernels:
            blocks.append(_table(survey))
        blocks += survey.doubts
        if survey.warnings:
            heading = f"The compiler gives {counted(len(survey.warnings), 'warning')}:"
            blocks.append(Outline(heading, [Code(survey.warnings[:_MAX_WARNINGS])]))
    data = [
        {"file": file} | entry for file, survey in surveys.items() for entry in survey.to_list()
    ]
    has_finding = any(survey.has_finding for survey in surveys.values())
    doubts = [doubt for survey in surveys.values() for doubt in survey.doubts]
    status = 1 if has_finding else 0 if kernels and not doubts else 2
    columns = csv_columns(_COLUMNS, data[0] if data else None)
    return Report(data, blocks, columns, status=status, asides=doubts)


def _failures(survey: Survey) -> Iterator[Block]:
    """Tells where the source does not build, and which of its kernels can never run."""
    for kernel, errors, location in survey.failures:
        error = next(iter(errors.values()))
        heading = f"{error.verdict} on {on_targets(list(errors), survey.targets)}: {error.reason}"
        excerpt = location.excerpt_for(error) if location else error.excerpt
        yield Outline(f"{kernel} is {heading}" if kernel else heading, log_blocks(excerpt))
    hopeless = defaultdict(list)
    for built in survey.kernels:
        if reason := built.never_runs:
            hopeless[built.name, reason].append(built.target)
    for (name, reason), targets in hopeless.items():
        yield f"On {on_targets(targets, survey.targets)}, {name} can never run: {reason}"


def _slm(built: BuiltKernel) -> str:
    parts = [f"{built.kernel.slm_bytes:,} B"] if built.kernel.slm_bytes else []
    if built.local_arguments:
        parts.append(counted(built.local_arguments, "argument"))
    if parts:
        return " + ".join(parts)
    return "barrier" if built.kernel.uses_slm else "no"


def _table(survey: Survey) -> Table:
    alike: dict[tuple[object, ...], list[Target]] = defaultdict(list)
    for built in survey.kernels:
        required = show(built.kernel.required_local) if built.kernel.required_local else None
        alike[built.name, built.kernel.simd, _slm(built), required, built.max_wg_size].append(
            built.target
        )
    headers = ["kernel", "SIMD", "SLM", "required\nsize", "max\ngroup"]
    if len(survey.targets) == 1:
        return Table(headers, list(alike))
    return Table(
        [*headers, "on"],
        [[*facts, on_targets(targets, survey.targets)] for facts, targets in alike.items()],
    )
