"""The answer of `gensim kernels`."""

from collections import defaultdict

from device_tables import Target
from gensim.advice.where import on_targets, scope
from gensim.output.blocks import Block, Outline, Report, Table
from gensim.output.wording import counted, joined, show
from gensim.tools.check.report import log_blocks

from .survey import BuiltKernel, Survey


def kernels_report(surveys: dict[str, Survey]) -> Report:
    """The surveys are by the name of their file."""
    widths = {(file, built.name, built.kernel.simd) for file, survey in surveys.items() for built in survey.kernels}
    kernels, narrow = len({entry[:2] for entry in widths}), sum(simd == 8 for *_, simd in widths)
    targets = next(iter(surveys.values())).targets
    summary = joined(f"{counted(kernels, 'kernel')}, {narrow:,} at SIMD8", narrow and targets[1:] and "on some GPU")
    blocks: list[Block] = [f"{summary if kernels else 'No kernel was built'}. {scope(targets)}."]
    reports = {file: _of_one_file(survey) for file, survey in surveys.items()}
    for file, report in reports.items():
        blocks += [f"In {file}:", *report.blocks] if len(reports) > 1 else report.blocks
    data = [{"file": file} | entry for file, report in reports.items() for entry in report.data]
    return Report(data, blocks, max(report.status for report in reports.values()) or (0 if kernels else 2))


def _of_one_file(survey: Survey) -> Report:
    blocks: list[Block] = []
    data = [built.to_dict() for built in survey.kernels]

    unbuilt, hopeless = defaultdict(list), defaultdict(list)
    for target, error in survey.unbuilt.items():
        unbuilt[error.verdict, error.reason].append(target)
        data.append(
            {"kernel": None, **target.to_dict(), "verdict": error.verdict, "reason": error.reason, "log": error.log}
        )
    for (verdict, reason), targets in unbuilt.items():
        heading = f"{verdict} on {on_targets(targets, survey.targets)}: {reason}"
        blocks.append(Outline(heading, log_blocks(survey.unbuilt[targets[0]].excerpt)))
    for built, entry in zip(survey.kernels, data, strict=False):
        if entry["never_runs"]:
            hopeless[built.name, entry["never_runs"]].append(built.target)
    for (name, reason), targets in hopeless.items():
        blocks.append(f"On {on_targets(targets, survey.targets)}, {name} can never run: {reason}")
    if survey.kernels:
        blocks.append(_table(survey))
    return Report(data, blocks, int(bool(unbuilt or hopeless)))


def _slm(built: BuiltKernel) -> str:
    kernel = built.kernel
    arguments = built.local_arguments and counted(built.local_arguments, "argument")
    return joined(kernel.slm_bytes and f"{kernel.slm_bytes:,} B", arguments, by=" + ") or (
        "barrier" if kernel.uses_slm else "no"
    )


def _table(survey: Survey) -> Table:
    alike: dict[tuple[object, ...], list[Target]] = defaultdict(list)
    for built in survey.kernels:
        required = built.kernel.required_local and show(built.kernel.required_local)
        alike[built.name, built.kernel.simd, _slm(built), required, built.max_wg_size].append(built.target)
    headers = ["kernel", "SIMD", "SLM", "required\nsize", "max\ngroup"]
    if len(survey.targets) == 1:
        return Table(headers, list(alike))
    return Table([*headers, "on"], [[*facts, on_targets(targets, survey.targets)] for facts, targets in alike.items()])
