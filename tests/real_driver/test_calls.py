"""Tests that a fixed list of mostly invalid calls has the same results on gensim and Beignet."""

import pytest

from tests.real_driver import questions
from tests.real_driver.pair import GPUS, paired


@pytest.mark.parametrize("generation", GPUS)
def test_fixed_calls_have_the_same_outcome_as_on_the_real_driver(real_driver, generation):
    differences = []
    with paired(real_driver, generation) as pair:
        for call in questions.FIXED:
            try:
                pair.compare(call)
            except AssertionError as difference:
                differences.append(str(difference).splitlines()[0][-230:])
            pair.prediction = None  # test_search.py confirms gensim's predictions of defects.
    assert not differences, "\n".join(differences)
