from fractions import Fraction
from itertools import groupby, pairwise, product
from math import prod

import pytest

from gensim import KernelSpec, Launch, suggest
from gensim.batch.shapes import rounded_up
from gensim.driver import enqueue
from gensim.simulation import simulate


def by_brute_force(extent, cases, pad, most):
    ranked = []
    for local in product(range(1, most + 1), repeat=len(extent)):
        padded = rounded_up(extent, local)
        if prod(local) <= most and (pad or padded == extent):
            runs = [simulate(*case, Launch(padded, local)) for case in cases]
            if all(run.clean for run in runs):
                uses = [
                    (
                        r.occupancy.lane_use * Fraction(prod(extent), prod(padded)),
                        r.occupancy.thread_use,
                    )
                    for r in runs
                ]
                ranked.append((min((lane * thread, lane) for lane, thread in uses), local))
    return sorted(ranked, reverse=True)


@pytest.mark.parametrize(
    ("extent", "devices", "spec", "driver", "pad"),
    [
        ((1000,), ["hsw-gt2", "skl-gt4"], KernelSpec(uses_slm=False), "1.3.2", True),
        ((60, 48), ["byt", "bdw-gt1", "skl-gt2"], KernelSpec(slm_bytes=9000), "1.3.2", False),
        ((37, 101), ["byt"], KernelSpec(uses_slm=True), "1.3.2", True),
        ((6, 10, 12), ["ivb-gt1"], KernelSpec(16, False, curbe_bytes=2016), "patch", False),
    ],
)
def test_the_ranking_is_that_of_dispatching_every_size(extent, devices, spec, driver, pad):
    found = suggest(extent, devices, spec, driver=driver, pad=pad, count=100_000)
    expected = by_brute_force(extent, found.cases, pad, {1: 600, 2: 256, 3: 120}[len(extent)])
    assert (
        sorted(((c.worst.rank, c.local_size) for c in found.candidates), reverse=True) == expected
    )
    tiers = [[c.score for c in same] for _, same in groupby(found.candidates, lambda c: c.tier)]
    assert all(max(tier) - min(tier) <= Fraction(2, 100) for tier in tiers)
    assert all(max(worse) < max(better) - Fraction(2, 100) for better, worse in pairwise(tiers))
    assert found.tied_for_best == len(tiers[0])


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
def test_a_tie_is_broken_as_a_programmer_would(gensim, flags, first):
    assert gensim(f"suggest {flags} --format json").json["candidates"][0]["local"] == first


def test_it_says_why_the_first_is_first(gensim):
    first_line = gensim("suggest --global 1920x1080").out.splitlines()[0]
    assert all(words in first_line for words in ("16x8", "that tie", "multiple of 16"))


def test_a_size_that_does_not_run_cleanly_is_left_out(monkeypatch):
    ids_for = enqueue.cl_set_varying_payload
    monkeypatch.setattr(
        enqueue,
        "cl_set_varying_payload",
        lambda shape, simd: ids_for((16, 7, 1) if shape == (16, 8, 1) else shape, simd),
    )
    sizes = [candidate.local_size for candidate in suggest((1920, 1080), "hsw-gt2").candidates]
    assert (16, 8) not in sizes
    assert len(sizes) == 10


def test_1000_items_on_haswell(gensim):
    answer = gensim("suggest --device hsw-gt2 --global 1000 --simd 16 --format json").json
    assert answer["driver_choice"]["local"] == [50]
    assert answer["driver_choice"]["lane_use"] == 50 / 64
    assert answer["candidates"][0]["lane_use"] > 0.97


def test_primes_need_padding(gensim):
    line = "suggest --device hsw-gt2 --global 3847x2161"
    choice = gensim(line, "--format", "json").json["driver_choice"]
    assert choice["local"] == [1, 1]
    assert choice["lane_use"] == 1 / 16
    assert gensim(line, "--pad", "--format", "json").json["candidates"][0]["lane_use"] > 0.99
    assert (
        "if (get_global_id(0) >= 3847 || get_global_id(1) >= 2161) return;"
        in gensim(line, "--pad").out
    )


def test_untold_it_is_safe_for_slm():
    def largest(spec):
        return max(
            candidate.group_size
            for candidate in suggest(2**20, "bdw-gt2", spec, count=99).candidates
        )

    assert largest(None) == 256
    assert largest(KernelSpec(uses_slm=False)) == 512


def test_a_required_size_is_the_only_candidate():
    found = suggest((64, 64), "byt", KernelSpec(required_local=(8, 8)))
    assert [c.local_size for c in found.candidates] == [(8, 8)]
    assert found.driver_choice_run.verdict == "refused"


@pytest.mark.parametrize("flags", ["--global 64 --slm-bytes 65K", "--global 4294967296"])
def test_no_candidate_is_a_finding(gensim, flags):
    answer = gensim(f"suggest {flags} --format json")
    assert answer.status == 1
    assert answer.json["candidates"] == []
