"""The detector reports a race exactly when some interleaving of the reference model does harm.

There are two deliberate over-approximations, each with an example at the end of this file:

1. For the in-order queues of Debian's build, the detector agrees with the model's `is_relaxed`.
2. In a queue that runs commands in any order, it may report two commands that user events hold
   back, although the worker always reaches the first in an earlier batch.
"""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim.driver.queues.behaviour import Behaviour
from tests.driver.queues.model import Call
from tests.driver.queues.programs import detected, explored, parsed, programs

EXAMPLES = Path(__file__).with_name("rare_programs.txt").read_text().splitlines()


def comparable(harms):
    """The detector reports a transfer only at the first wait that may return before it."""
    return {harm[:2] if harm[0] == "early" else harm for harm in harms}


def assert_agreement(program, behaviour, in_order):
    model = explored(program, behaviour, in_order, is_relaxed=True)
    assert model.final_states
    found, harms = comparable(detected(program, behaviour, in_order)), comparable(model.harms)
    assert found >= harms
    for kind, *pair in found - harms:
        assert kind == "order"
        assert model.behaviours[program[pair[0]].queue] is Behaviour.ANY_ORDER
        assert all(Call("user") in [program[n] for n in model.promised[each]] for each in pair)
    return model


@pytest.mark.parametrize("behaviour", Behaviour, ids=lambda each: each.name)
@settings(max_examples=100)
@given(data=st.data())
def test_the_detector_finds_exactly_the_harmful_pairs(behaviour, data):
    program, in_order = data.draw(programs(behaviour))
    relaxed = assert_agreement(program, behaviour, in_order)
    assert explored(program, behaviour, in_order).harms <= relaxed.harms


@pytest.mark.parametrize("line", [line for line in EXAMPLES if not line.startswith("#")])
def test_they_agree_on_programs_that_random_search_rarely_finds(line):
    behaviour, second_queue, text = line.split(" ", 2)
    arguments = parsed(text), Behaviour[behaviour], (True, second_queue == "in-order")
    harms = explored(*arguments, is_relaxed=True).harms
    assert comparable(detected(*arguments)) == comparable(harms)


def test_three_launches_are_enough_on_debians_build():
    program = parsed("kernel writes=2 reads=1; kernel writes=1 reads=2; kernel writes=2 reads=1")
    assert explored(program, Behaviour.LIST_ORDER).harms == {("order", 1, 2)}
    assert explored(program, Behaviour.STRICT_ORDER).harms == set()
    assert explored(program, Behaviour.ANY_ORDER).harms == set()


def test_the_first_over_approximation():
    """The last kernel can overtake the second only if the worker takes the fourth while busy."""
    program = parsed(
        "kernel writes=1; kernel writes=2; transfer reads=3; kernel writes=1 after=2; "
        "kernel writes=2"
    )
    assert ("order", 1, 4) in detected(program, Behaviour.LIST_ORDER)
    assert ("order", 1, 4) not in explored(program, Behaviour.LIST_ORDER).harms


def test_the_second_over_approximation():
    """The worker takes both native kernels together, before the launch can be ready."""
    program = parsed(
        "user; native writes=2 after=0; native writes=1 after=0; kernel writes=1 after=1; set 0"
    )
    assert detected(program, Behaviour.ANY_ORDER) == {("order", 2, 3)}
    assert explored(program, Behaviour.ANY_ORDER).harms == set()
