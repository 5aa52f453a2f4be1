"""Tests how `gensim suggest` finds and ranks local sizes."""

from fractions import Fraction
from itertools import groupby, pairwise, product
from math import prod

import pytest

from gensim import KernelSpec, Launch, suggest
from gensim.batch.shapes import rounded_up
from gensim.driver import enqueue
from gensim.simulation import simulate


def rank_by_brute_force(global_size, cases, pad, max_items):
    """Simulates every local size, and returns (rank, size) for each that works, best first."""
    ranked = []
    for local in product(range(1, max_items + 1), repeat=len(global_size)):
        padded = rounded_up(global_size, local)
        if prod(local) <= max_items and (pad or padded == global_size):
            runs = [simulate(*case, Launch(padded, local)) for case in cases]
            if all(run.clean for run in runs):
                uses = [
                    (
                        r.occupancy.lane_use * Fraction(prod(global_size), prod(padded)),
                        r.occupancy.thread_use,
                    )
                    for r in runs
                ]
                ranked.append((min((lane * thread, lane) for lane, thread in uses), local))
    return sorted(ranked, reverse=True)


@pytest.mark.parametrize(
    ("global_size", "devices", "spec", "driver", "pad"),
    [
        ((1000,), ["hsw-gt2", "skl-gt4"], KernelSpec(uses_slm=False), "1.3.2", True),
        ((60, 48), ["byt", "bdw-gt1", "skl-gt2"], KernelSpec(slm_bytes=9000), "1.3.2", False),
        ((37, 101), ["byt"], KernelSpec(uses_slm=True), "1.3.2", True),
        ((6, 10, 12), ["ivb-gt1"], KernelSpec(16, False, curbe_bytes=2016), "patch", False),
    ],
)
def test_the_ranking_matches_a_brute_force_search(global_size, devices, spec, driver, pad):
    suggestions = suggest(global_size, devices, spec, driver=driver, pad=pad, count=100_000)
    expected = rank_by_brute_force(
        global_size, suggestions.cases, pad, {1: 600, 2: 256, 3: 120}[len(global_size)]
    )
    assert (
        sorted(((c.worst.rank, c.local_size) for c in suggestions.candidates), reverse=True)
        == expected
    )
    tiers = [
        [c.score for c in same_tier]
        for _, same_tier in groupby(suggestions.candidates, lambda c: c.tier)
    ]
    assert all(max(tier) - min(tier) <= Fraction(2, 100) for tier in tiers)
    assert all(max(worse) < max(better) - Fraction(2, 100) for better, worse in pairwise(tiers))
    assert suggestions.tied_for_best == len(tiers[0])


@pytest.mark.parametrize(
    ("flags", "first"),
    [
        ("--global 1920x1080", [16, 8]),
        ("--global 1366x768 --pad", [16, 16]),
        ("--global 3847x2161 --pad --device hsw-gt2 --no-slm", [16, 16]),
        ("--global 1048576", [128]),
        ("--global 1048576 --device hsw-gt2 --slm-bytes 16K", [256]),
        ("--global 1048576 --device hsw-gt2 --slm-bytes 32K", [512]),
    ],
)
def test_a_tie_is_broken_in_favour_of_a_conventional_local_size(gensim, flags, first):
    assert gensim(f"suggest {flags} --format json").json["candidates"][0]["local"] == first


def test_the_report_explains_why_the_best_size_ranks_first(gensim):
    first_line = gensim("suggest --global 1920x1080").out.splitlines()[0]
    assert all(
        phrase in first_line
        for phrase in (
            "16x8",
            "sizes that score within 2 percentage points of the best",
            "multiple of 16",
        )
    )


def test_a_size_that_does_not_run_correctly_is_not_suggested(monkeypatch):
    real_payload = enqueue.cl_set_varying_payload
    monkeypatch.setattr(
        enqueue,
        "cl_set_varying_payload",
        lambda shape, simd: real_payload((16, 7, 1) if shape == (16, 8, 1) else shape, simd),
    )
    sizes = [candidate.local_size for candidate in suggest((1920, 1080), "hsw-gt2").candidates]
    assert (16, 8) not in sizes
    assert len(sizes) == 10


def test_the_best_size_for_1000_items_uses_more_lanes_than_the_drivers_choice(gensim):
    answer = gensim("suggest --device hsw-gt2 --global 1000 --simd 16 --format json").json
    assert answer["driver_choice"]["local"] == [50]
    assert answer["driver_choice"]["lane_use"] == 50 / 64
    assert answer["candidates"][0]["lane_use"] > 0.97


def test_a_prime_global_size_needs_padding_and_a_bounds_check(gensim):
    line = "suggest --device hsw-gt2 --global 3847x2161"
    choice = gensim(line, "--format", "json").json["driver_choice"]
    assert choice["local"] == [1, 1]
    assert choice["lane_use"] == 1 / 16
    assert gensim(line, "--pad", "--format", "json").json["candidates"][0]["lane_use"] > 0.99
    assert (
        "if (get_global_id(0) >= 3847 || get_global_id(1) >= 2161) return;"
        in gensim(line, "--pad").out
    )


def test_suggested_sizes_are_safe_for_slm_when_slm_use_is_unknown():
    def largest(spec):
        return max(
            candidate.group_size
            for candidate in suggest(2**20, "bdw-gt2", spec, count=99).candidates
        )

    assert largest(None) == 256
    assert largest(KernelSpec(uses_slm=False)) == 512


def test_a_required_size_is_the_only_candidate():
    suggestions = suggest((64, 64), "byt", KernelSpec(required_local=(8, 8)))
    assert [c.local_size for c in suggestions.candidates] == [(8, 8)]
    assert suggestions.driver_choice_run.verdict == "refused"


@pytest.mark.parametrize("flags", ["--global 64 --slm-bytes 65K", "--global 4294967296"])
def test_the_exit_status_is_1_when_no_size_works(gensim, flags):
    answer = gensim(f"suggest {flags} --format json")
    assert answer.status == 1
    assert answer.json["candidates"] == []


@pytest.mark.parametrize("extent", [17, 1000, (17, 5), (1366, 768)])
def test_among_equal_scores_less_padding_comes_first(extent):
    padding = {}
    for candidate in suggest(extent, "hsw-gt2", pad=True, count=300).candidates:
        padding.setdefault(candidate.score, []).append(prod(candidate.global_size))
    assert all(totals == sorted(totals) for totals in padding.values())


def test_padding_that_gains_nothing_is_not_advised(gensim):
    assert gensim("suggest --device hsw-gt2 --global 17 --pad").out.startswith(
        "Use local size 17. "
    )
