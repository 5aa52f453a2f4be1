from fractions import Fraction
from itertools import product
from math import prod

import pytest

from gensim import KernelSpec, Launch, suggest
from gensim.simulation import simulate
from gensim.sizes import rounded_up


def by_brute_force(extent, cases, pad, most):
    ranked = []
    for local in product(range(1, most + 1), repeat=len(extent)):
        padded = rounded_up(extent, local)
        if prod(local) <= most and (pad or padded == extent):
            runs = [simulate(*case, Launch(padded, local)) for case in cases]
            if all(run.clean for run in runs):
                uses = [
                    (r.occupancy.lane_use * Fraction(prod(extent), prod(padded)), r.occupancy.thread_use)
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
    found = suggest(extent, devices, spec, driver=driver, pad=pad, count=40)
    expected = by_brute_force(
        extent, found.cases, pad, 600 if len(extent) == 1 else 256 if len(extent) == 2 else 120
    )
    assert [(c.worst.rank, c.local_size) for c in found.candidates] == expected[:40]


def test_1000_items_on_haswell(gensim):
    answer = gensim("suggest --device hsw-gt2 --global 1000 --simd 16 --format json").json
    assert (answer["driver_choice"]["local"], answer["driver_choice"]["lane_use"]) == ([50], 50 / 64)
    assert answer["candidates"][0]["lane_use"] > 0.97


def test_primes_need_padding(gensim):
    line = "suggest --device hsw-gt2 --global 3847x2161"
    choice = gensim(line, "--format", "json").json["driver_choice"]
    assert (choice["local"], choice["lane_use"]) == ([1, 1], 1 / 16)
    assert gensim(line, "--pad", "--format", "json").json["candidates"][0]["lane_use"] > 0.99
    assert "if (get_global_id(0) >= 3847 || get_global_id(1) >= 2161) return;" in gensim(line, "--pad").out


def test_untold_it_is_safe_for_slm():
    assert suggest(2**20, "bdw-gt2").candidates[0].local_size == (256,)
    assert suggest(2**20, "bdw-gt2", KernelSpec(uses_slm=False)).candidates[0].local_size == (512,)


def test_a_required_size_is_the_only_candidate():
    found = suggest((64, 64), "byt", KernelSpec(required_local=(8, 8)))
    assert [c.local_size for c in found.candidates] == [(8, 8)]
    assert found.driver_choice_run.verdict == "refused"


@pytest.mark.parametrize("flags", ["--global 64 --slm-bytes 65K", "--global 4294967296"])
def test_no_candidate_is_a_finding(gensim, flags):
    answer = gensim(f"suggest {flags} --format json")
    assert (answer.status, answer.json["candidates"]) == (1, [])


@pytest.mark.usefixtures("matplotlib")
def test_the_plot(gensim, tmp_path):
    assert gensim("suggest --global 1000 --plot", tmp_path / "use.svg").status == 0
    assert "best, 250" in (tmp_path / "use.svg").read_text()
    assert gensim("suggest --global 1000 --plot", tmp_path / "use.nonsense").status == 2
