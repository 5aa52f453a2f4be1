"""Builds the report of `gensim suggest`."""

from collections.abc import Sequence

from device_tables.labels import labels
from gensim.advice.case_descriptions import describe_targets
from gensim.advice.preferences import USUAL_GROUP_SIZES, min_group_size_for_slm
from gensim.advice.workarounds import ACCEPTABLE_LANE_USE, explain_launch
from gensim.batch.shapes import Size
from gensim.launch import Launch
from gensim.output.blocks import Block, Code, Report, Table, csv_columns
from gensim.output.wording import format_size, listed, percent, true_phrases

from .ranking import TIE, Candidate, Suggestions

_COLUMNS = """choice global local lane_use thread_use tier worst_on by_simd verdict"""


def report_title(suggestions: Suggestions) -> str:
    """Returns a title that names the global size, the drivers and the GPUs."""
    targets = [case.target for case in suggestions.cases]
    return f"Global {format_size(suggestions.global_size)}, {describe_targets(targets)}"


def suggest_report(suggestions: Suggestions, pad: bool) -> Report:
    """Returns the report that ranks the local sizes. Its exit status is 1 if no size works."""
    advice, notes = local_size_advice(suggestions, pad), []
    blocks: list[Block] = [report_title(suggestions)]
    if suggestions.candidates:
        blocks = [advice, report_title(suggestions), *_ranking(suggestions, pad)]
        if len({case.kernel.uses_slm for case in suggestions.cases}) > 1:
            notes.append(
                "These sizes run whether or not the kernel uses SLM or a barrier. The scores "
                "assume that it uses neither. If it uses either, add --slm."
            )
    else:
        notes.append(advice)
    if not (run := suggestions.driver_choice_run).clean:
        notes.append(
            f"With no local size, the verdict for {run.target} at {run.kernel} is "
            f"'{run.verdict}'. {explain_launch(run)}"
        )
    if (
        not pad
        and _has_good_lane_use(suggestions)
        and not suggestions.taste(suggestions.candidates[0]).has_contiguous_lanes
    ):
        notes.append(
            "No local size whose x is a multiple of 16 both divides the global size and scores as "
            "well as the recommended size. --pad may find a better size."
        )
    data = suggestions.to_dict()
    records = [
        {"choice": "driver"} | data["driver_choice"],
        *({"choice": "gensim"} | c for c in data["candidates"]),
    ]
    status = 0 if suggestions.candidates else 1
    return Report(data, blocks, csv_columns(_COLUMNS), status=status, notes=notes, records=records)


def local_size_advice(suggestions: Suggestions, pad: bool) -> str:
    """Returns a paragraph that recommends a local size and explains the choice."""
    if not suggestions.candidates:
        return "No local size runs correctly on every GPU."
    if pad or _has_good_lane_use(suggestions):
        return _explain_best(suggestions, pad)
    return (
        "Every local size that divides this global size leaves many lanes idle, so try "
        f"{labels().to_pad}. Without padding: {_explain_best(suggestions, pad)}"
    )


def _has_good_lane_use(suggestions: Suggestions) -> bool:
    """Returns whether the best candidate has an acceptably high lane use."""
    return (
        bool(suggestions.candidates)
        and suggestions.candidates[0].worst.lane_use >= ACCEPTABLE_LANE_USE
    )


def _ranking(suggestions: Suggestions, pad: bool) -> list[Block]:
    is_padded = any(
        candidate.global_size != suggestions.global_size for candidate in suggestions.candidates
    )
    legend = (
        "The score is lane use x thread use, on the GPU and at the SIMD width where it is lowest."
    )
    if pad:
        legend += " Padding counts as idle lanes."
    blocks: list[Block] = [_table(suggestions, is_padded), legend]
    if is_padded:
        padded = [candidate.global_size for candidate in suggestions.candidates]
        blocks += bounds_check_blocks(suggestions.driver_choice_run.launch, padded)
    return blocks


def _explain_best(suggestions: Suggestions, pad: bool) -> str:
    """Returns the sentences that recommend the best candidate and explain why it ranks first."""
    first = suggestions.candidates[0]
    recommendation = f"Use local size {format_size(first.local_size)}"
    if first.global_size != suggestions.global_size:
        recommendation += f", with the global size rounded up to {format_size(first.global_size)}"
    if suggestions.tied_for_best == 1:
        return f"{recommendation}. No other size scores within {TIE * 100} percentage points of it."
    preferences, slm_bytes = suggestions.taste(first), suggestions.cases[0].kernel.slm_bytes
    usual = f"from {USUAL_GROUP_SIZES[0]} to {USUAL_GROUP_SIZES[-1]}"
    reasons = {
        "it needs no padding": pad and first.global_size == suggestions.global_size,
        "its x is a multiple of 16 (so each thread's work-items are adjacent)": (
            preferences.has_contiguous_lanes
        ),
        f"{slm_bytes:,} bytes of SLM need a large work-group": min_group_size_for_slm(slm_bytes)
        > min_group_size_for_slm(0),
        f"its {first.group_size} work-items are in the usual range {usual}": preferences.usual_size,
        "its dimensions are powers of two": preferences.powers_of_two,
        "few of its lanes are idle": preferences.lane_use > 0.9
        and not preferences.has_contiguous_lanes,
    }
    because = listed(true_phrases(reasons)) or "it is closest to the usual sizes"
    return (
        f"{recommendation}. It is one of {suggestions.tied_for_best:,} sizes that score within "
        f"{TIE * 100} percentage points of the best. It ranks first because {because}."
    )


def _table(suggestions: Suggestions, is_padded: bool) -> Table:
    entries = [suggestions.driver_choice, *suggestions.candidates]
    tiers = [candidate.tier for candidate in suggestions.candidates]

    def rank(candidate: Candidate) -> str:
        is_tie = tiers.count(candidate.tier) > 1 or (
            candidate.tier == 1 and suggestions.tied_for_best > 1
        )
        if not candidate.tier:
            return "driver's choice"
        return f"{candidate.tier} (tie)" if is_tie else str(candidate.tier)

    def lowest_on(candidate: Candidate) -> str:
        target, kernel = candidate.worst.case
        varies = {
            str(target.device): len({t.device for t, _ in suggestions.cases}) > 1,
            target.driver: len({t.driver for t, _ in suggestions.cases}) > 1,
            f"SIMD{kernel.simd}": len({k.simd for _, k in suggestions.cases}) > 1,
        }
        return " ".join(true_phrases(varies))

    return Table.from_columns(
        {
            "rank": list(map(rank, entries)),
            "local": [format_size(entry.local_size) for entry in entries],
            "global": [format_size(entry.global_size) if is_padded else None for entry in entries],
            "lane use": [percent(entry.worst.lane_use) for entry in entries],
            "thread use": [percent(entry.worst.thread_use) for entry in entries],
            "score": [percent(entry.score) for entry in entries],
            "worst case": list(map(lowest_on, entries)),
        }
    )


def bounds_check_blocks(unpadded: Launch, padded: Sequence[Size]) -> list[Block]:
    """Returns report blocks with the bounds check that the padded global sizes need, if any.

    `unpadded` is the launch before its global size was rounded up.
    """
    conditions = [
        f"get_global_id({n}) >= {extent + unpadded.origin[n]}"
        for n, extent in enumerate(unpadded.global_size)
        if any(size[n] != extent for size in padded)
    ]
    explanation = (
        "A rounded-up global size needs this bounds check in the kernel. If the kernel has a "
        "barrier, guard each memory access instead of returning early."
    )
    return [explanation, Code([f"if ({' || '.join(conditions)}) return;"])] if conditions else []
