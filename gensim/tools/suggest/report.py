"""The answer of `gensim suggest`."""

from gensim.advice.remedy import FAIR_LANE_USE, full_reason
from gensim.advice.taste import USUAL_GROUPS, least_group_for
from gensim.advice.where import scope
from gensim.output.blocks import Block, Code, Report, Table, csv_columns
from gensim.output.wording import joined, listed, percent, show

from .ranking import TIE, Candidate, Suggestions

_COLUMNS = """choice global local lane_use thread_use tier worst_on by_simd verdict"""


def title_of(found: Suggestions) -> str:
    return f"Global {show(found.global_size)}, {scope([case.target for case in found.cases])}"


def suggest_report(found: Suggestions, pad: bool) -> Report:
    is_padded = any(candidate.global_size != found.global_size for candidate in found.candidates)
    advice = _why_first(found) if found.candidates else "No local size runs without a hazard on every GPU."
    blocks: list[Block] = [
        advice,
        title_of(found),
        _table(found, is_padded),
        joined(
            "The score is lane use x thread use, on the GPU and at the SIMD width where it is lowest.",
            pad and "Padding counts as idle lanes.",
        ),
    ]
    if is_padded:
        guard = "A rounded-up size needs this guard in the kernel. With a barrier, guard each access instead."
        blocks += [guard, _guard(found)]

    notes = []
    if len({case.kernel.uses_slm for case in found.cases}) > 1 and found.candidates:
        notes.append("These run with or without SLM or a barrier. For the figures with one, add --slm.")
    if not (run := found.driver_choice_run).clean:
        notes.append(f"With no local size, {run.target} at {run.kernel}: {run.verdict}. {full_reason(run)}")
    if not found.candidates:
        blocks, notes = [title_of(found)], [advice, *notes]
    elif not pad and found.candidates[0].worst.lane_use < FAIR_LANE_USE:
        blocks[0] = f"No size that divides this global size fills its threads, so try --pad. Without it: {advice}"
    elif not pad and not found.taste(found.candidates[0]).lanes_side_by_side:
        notes.append("No multiple of 16 that divides the global size in x does as well; --pad may do better.")
    data = found.to_dict()
    entries = [{"choice": "driver"} | data["driver_choice"], *({"choice": "gensim"} | c for c in data["candidates"])]
    return Report(
        data, blocks, csv_columns(_COLUMNS), status=0 if found.candidates else 1, notes=notes, records=entries
    )


def _why_first(found: Suggestions) -> str:
    first = found.candidates[0]
    use = f"Use local size {show(first.local_size)}"
    if first.global_size != found.global_size:
        use += f", with the global size rounded up to {show(first.global_size)}"
    if found.tied_for_best == 1:
        return f"{use}. No other size scores within {TIE * 100} points of it."
    taste, slm_bytes = found.taste(first), found.cases[0].kernel.slm_bytes
    usual = f"from {USUAL_GROUPS[0]} to {USUAL_GROUPS[-1]}"
    reasons = [
        taste.lanes_side_by_side and "its x is a multiple of 16 (so a thread's lanes lie side by side)",
        least_group_for(slm_bytes) > least_group_for(0) and f"{slm_bytes:,} bytes of SLM call for a large group",
        taste.usual_size and f"its {first.group_size} work-items are in the usual range {usual}",
        taste.powers_of_two and "its sides are powers of two",
        not taste.lanes_side_by_side and "few of its lanes are idle" if taste.lane_use > 0.9 else "",
    ]
    because = listed(filter(None, reasons)) or "it comes nearest to the usual sizes"
    return (
        f"{use}. It is one of {found.tied_for_best:,} sizes that tie, with scores within {TIE * 100} points of the "
        f"best. It comes first because {because}."
    )


def _table(found: Suggestions, is_padded: bool) -> Table:
    entries = [found.driver_choice, *found.candidates]
    tiers = [candidate.tier for candidate in found.candidates]

    def rank(candidate: Candidate) -> str:
        is_tie = tiers.count(candidate.tier) > 1 or (candidate.tier == 1 and found.tied_for_best > 1)
        return joined(candidate.tier or "driver's pick", is_tie and "(tie)")

    def lowest_on(candidate: Candidate) -> str:
        target, kernel = candidate.worst.case
        return joined(
            len({t.device for t, _ in found.cases}) > 1 and target.device,
            len({t.driver for t, _ in found.cases}) > 1 and target.driver,
            len({k.simd for _, k in found.cases}) > 1 and f"SIMD{kernel.simd}",
        )

    return Table.of_columns(
        {
            "rank": list(map(rank, entries)),
            "local": [show(entry.local_size) for entry in entries],
            "global": [is_padded and show(entry.global_size) for entry in entries],
            "lane use": [percent(entry.worst.lane_use) for entry in entries],
            "thread use": [percent(entry.worst.thread_use) for entry in entries],
            "score": [percent(entry.score) for entry in entries],
            "lowest on": list(map(lowest_on, entries)),
        }
    )


def _guard(found: Suggestions) -> Code:
    origin = found.driver_choice_run.launch.origin
    tests = [
        f"get_global_id({n}) >= {extent + origin[n]}"
        for n, extent in enumerate(found.global_size)
        if any(candidate.global_size[n] != extent for candidate in found.candidates)
    ]
    return Code([f"if ({' || '.join(tests)}) return;"])
