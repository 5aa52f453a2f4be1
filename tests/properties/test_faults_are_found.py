"""Tests that Hypothesis finds the known launches for which Beignet loses work-items."""

from math import prod

import pytest
from hypothesis import find, settings

from tests.properties.drawn import loses_work_items, runs


@pytest.mark.parametrize(("driver", "verdict"), [("0.9", "wrong"), ("4a60269c", "crashes")])
def test_hypothesis_finds_a_work_group_of_over_64_threads(driver, verdict):
    run = find(
        runs(driver, simd=8, dimensions=1), loses_work_items, settings=settings(max_examples=2000)
    )
    assert prod(run.local) > 512
    assert run.verdict == verdict


def test_hypothesis_finds_the_misplaced_remainder():
    run = find(runs("1.3.2", dimensions=1, dividing=False), loses_work_items)
    assert run.target.gpu.generation < 8
    assert run.work_items.dropped == run.work_items.duplicated == 1
