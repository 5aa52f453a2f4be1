"""A fixed list of calls, most of them invalid, ends under `run` as on Debian's driver."""

import pytest

from tests.real_driver import questions
from tests.real_driver.pair import GPUS, paired


@pytest.mark.parametrize("generation", GPUS)
def test_the_fixed_calls(real_driver, generation):
    differences = []
    with paired(real_driver, generation) as pair:
        for call in questions.FIXED:
            try:
                pair.compare(call)
            except AssertionError as difference:
                differences.append(str(difference).splitlines()[0][-230:])
            pair.claim = None  # The search confirms claims.
    assert not differences, "\n".join(differences)
