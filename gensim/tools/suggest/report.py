"""The answer of `gensim suggest`."""

from collections.abc import Sequence

from device_tables.front_end import labels
from gensim.advice.preferences import USUAL_GROUPS, least_group_for
from gensim.advice.remedy import FAIR_LANE_USE, full_reason
from gensim.advice.where import scope
from gensim.batch.shapes import Size
from gensim.launch import Launch
from gensim.output.blocks import Block, Code, Report, Table, csv_columns
from gensim.output.wording import listed, percent, show, true_phrases

from .ranking import TIE, Candidate, Suggestions

_COLUMNS = """choice global local lane_use thread_use tier worst_on by_simd verdict"""


def title_of(found: Suggestions) -> str:
    """Names the global size, the drivers and the devices."""
    return f"Global {show(found.global_size)}, {scope([case.target for case in found.cases])}"


def suggest_report(found: Suggestions, pad: bool) -> Report:
    """Reports the best size, and ranks the others. The status is 1 if there is none."""
    advice, notes = advice_for(found, pad), []
    blocks: list[Block] = [title_of(found)]
    if found.candidates:
        blocks = [advice, title_of(found), *_ranking(found, pad)]
        if len({case.kernel.uses_slm for case in found.cases}) > 1:
            notes.append(
                "These run with or without SLM or a barrier. For the figures with one, add --slm."
            )
    else:
        notes.append(advice)
    if not (run := found.driver_choice_run).clean:
        notes.append(
            f"With no local size, {run.target} at {run.kernel}: {run.verdict}. {full_reason(run)}"
        )
    if (
        not pad
        and _fills_threads(found)
        and not found.taste(found.candidates[0]).lanes_side_by_side
    ):
        notes.append(
            "No multiple of 16 that divides the global size in x does as well; --pad may do better."
        )
    data = found.to_dict()
    records = [
        {"choice": "driver"} | data["driver_choice"],
        *({"choice": "gensim"} | c for c in data["candidates"]),
    ]
    status = 0 if found.candidates else 1
    return Report(data, blocks, csv_columns(_COLUMNS), status=status, notes=notes, records=records)


def advice_for(found: Suggestions, pad: bool) -> str:
    """Says which size to use, and why."""
    if not found.candidates:
        return "No local size runs without a hazard on every GPU."
    if pad or _fills_threads(found):
        return _why_first(found)
    return (
        f"No size that divides this global size fills its threads, so try {labels().to_pad}. "
        f"Without it: {_why_first(found)}"
    )


def _fills_threads(found: Suggestions) -> bool:
    return bool(found.candidates) and found.candidates[0].worst.lane_use >= FAIR_LANE_USE


def _ranking(found: Suggestions, pad: bool) -> list[Block]:
    is_padded = any(candidate.global_size != found.global_size for candidate in found.candidates)
    legend = (
        "The score is lane use x thread use, on the GPU and at the SIMD width where it is lowest."
    )
    if pad:
        legend += " Padding counts as idle lanes."
    blocks: list[Block] = [_table(found, is_padded), legend]
    if is_padded:
        padded = [candidate.global_size for candidate in found.candidates]
        blocks += guard_blocks(found.driver_choice_run.launch, padded)
    return blocks


def _why_first(found: Suggestions) -> str:
    first = found.candidates[0]
    use = f"Use local size {show(first.local_size)}"
    if first.global_size != found.global_size:
        use += f", with the global size rounded up to {show(first.global_size)}"
    if found.tied_for_best == 1:
        return f"{use}. No other size scores within {TIE * 100} points of it."
    taste, slm_bytes = found.taste(first), found.cases[0].kernel.slm_bytes
    usual = f"from {USUAL_GROUPS[0]} to {USUAL_GROUPS[-1]}"
    reasons = {
        "its x is a multiple of 16 (so a thread's lanes lie side by side)": (
            taste.lanes_side_by_side
        ),
        f"{slm_bytes:,} bytes of SLM call for a large group": least_group_for(slm_bytes)
        > least_group_for(0),
        f"its {first.group_size} work-items are in the usual range {usual}": taste.usual_size,
        "its sides are powers of two": taste.powers_of_two,
        "few of its lanes are idle": taste.lane_use > 0.9 and not taste.lanes_side_by_side,
    }
    because = listed(true_phrases(reasons)) or "it comes nearest to the usual sizes"
    return (
        f"{use}. It is one of {found.tied_for_best:,} sizes that tie, with scores within "
        f"{TIE * 100} points of the best. It comes first because {because}."
    )


def _table(found: Suggestions, is_padded: bool) -> Table:
    entries = [found.driver_choice, *found.candidates]
    tiers = [candidate.tier for candidate in found.candidates]

    def rank(candidate: Candidate) -> str:
        is_tie = tiers.count(candidate.tier) > 1 or (
            candidate.tier == 1 and found.tied_for_best > 1
        )
        if not candidate.tier:
            return "driver's pick"
        return f"{candidate.tier} (tie)" if is_tie else str(candidate.tier)

    def lowest_on(candidate: Candidate) -> str:
        target, kernel = candidate.worst.case
        varies = {
            str(target.device): len({t.device for t, _ in found.cases}) > 1,
            target.driver: len({t.driver for t, _ in found.cases}) > 1,
            f"SIMD{kernel.simd}": len({k.simd for _, k in found.cases}) > 1,
        }
        return " ".join(true_phrases(varies))

    return Table.of_columns(
        {
            "rank": list(map(rank, entries)),
            "local": [show(entry.local_size) for entry in entries],
            "global": [show(entry.global_size) if is_padded else None for entry in entries],
            "lane use": [percent(entry.worst.lane_use) for entry in entries],
            "thread use": [percent(entry.worst.thread_use) for entry in entries],
            "score": [percent(entry.score) for entry in entries],
            "lowest on": list(map(lowest_on, entries)),
        }
    )


def guard_blocks(data: Launch, padded: Sequence[Size]) -> list[Block]:
    """Gives the bounds check that keeps the padded global sizes within `data`, if they need one."""
    tests = [
        f"get_global_id({n}) >= {extent + data.origin[n]}"
        for n, extent in enumerate(data.global_size)
        if any(size[n] != extent for size in padded)
    ]
    need = (
        "A rounded-up size needs this guard in the kernel. With a barrier, guard each access "
        "instead."
    )
    return [need, Code([f"if ({' || '.join(tests)}) return;"])] if tests else []
