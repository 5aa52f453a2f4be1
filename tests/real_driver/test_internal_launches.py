"""gensim reports a copy or fill exactly when the real driver's launch misses part of its region."""

import os
from collections import Counter
from random import Random

import pytest

from gensim.tools.run.session import journal
from tests.real_driver.internal_launches import trials
from tests.real_driver.pair import GPUS

TRIALS = int(os.environ.get("GENSIM_SEARCH_CALLS", 2000)) // 4


def disagreements(real_driver, generation, found):
    with trials(real_driver, generation) as run:
        for number in range(TRIALS):
            text, shortfall, codes = run(Random(f"{generation} {number}"))
            found.update(codes or ["covered"])
            if bool(shortfall) != bool(codes):
                yield f"{text}: Beignet binds {shortfall or 'everything'}, gensim reports {codes}"


@pytest.mark.parametrize("generation", GPUS)
def test_a_copy_or_fill_is_reported_if_its_launch_falls_short(real_driver, generation):
    found = Counter()
    assert list(disagreements(real_driver, generation, found)) == []
    print(f"{generation}: {dict(found)}")
    assert found.keys() == {"covered", "wide-image-copy", "wide-image-pitch"}


@pytest.mark.parametrize(
    ("check", "shortfall"), [("wide-image-copy", "an image of"), ("wide-image-pitch", "a pitch of")]
)
def test_the_search_notices_a_check_that_is_taken_out(real_driver, monkeypatch, check, shortfall):
    applying = journal.refusals_that_apply
    monkeypatch.setattr(
        journal,
        "refusals_that_apply",
        lambda *call: (refusal for refusal in applying(*call) if refusal.check != check),
    )
    assert shortfall in next(disagreements(real_driver, "gen7.5", Counter()))
