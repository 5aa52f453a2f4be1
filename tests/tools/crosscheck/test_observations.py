"""Tests the validation of files written by `gensim crosscheck --save`."""

from pathlib import Path

import pytest

from gensim import InputError
from gensim.tools.crosscheck.observations import load_observations

FORMAT_1 = Path(__file__).parents[2] / "released" / "crosscheck-1.json"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"gensim_crosscheck": 1', '"gensim_crosscheck": 2', "must be 1"),
        ('"gensim_crosscheck"', '"other"', "not other JSON"),
        ('"kernels": [', '"kernels": [[', "broken JSON"),
        ('"kernels"', '"kernel"', "at least one launch"),
        (
            '"executed": 3,',
            '"executed": "3",',
            r"kernels\[0\].launches\[0\].executed must be a whole number",
        ),
        ('"uses_slm": false', '"uses_slm": "no"', "uses_slm must be true or false"),
        ('"ending": "returned"', '"ending": 5', "ending must be text"),
        ('"max_wg_size"', '"max"', r"kernels\[0\].max_wg_size is missing"),
    ],
)
def test_a_damaged_file_raises_an_error_that_describes_the_damage(write, old, new, message):
    with pytest.raises(InputError, match=message):
        load_observations(write(FORMAT_1.read_text().replace(old, new)))
