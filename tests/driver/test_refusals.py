"""The rules and the table of checks agree, and a revision's checks are applied in one place."""

import re
from pathlib import Path

import pytest

from device_tables.checks import checks
from device_tables.rules import RULES
from device_tables.target import target_of
from gensim.driver.calls.refusal import Refusal, first_refusal

SOURCES = {path: path.read_text() for path in (Path(__file__).parents[2] / "gensim").rglob("*.py")}


def test_each_check_is_made_by_a_rule_and_each_rule_makes_a_known_check():
    arguments = re.findall(r"\bRefusal\(\s*([^()]*)", "".join(SOURCES.values()))
    named = {name for each in arguments for name in re.findall(r'(?:^|else )"([a-z-]+)"', each)}
    assert named == set(checks()) - {"null-image", "null-pipe"}  # These names are put together.


def test_only_the_journal_takes_a_refusal_for_the_answer():
    users = {path.name for path, text in SOURCES.items() if "first_refusal(" in text}
    assert users == {"refusal.py", "journal.py"}


def test_a_check_that_the_revision_lacks_is_passed_over():
    refusals = [Refusal("whole-rows"), Refusal("overlap")]
    met = [
        first_refusal(target_of("byt", driver), "clEnqueueCopyBufferRect", refusals).check
        for driver in ("1.2.1", "1.3.0")
    ]
    assert met == ["overlap", "whole-rows"]


def test_a_misspelt_check_is_not_passed_over():
    with pytest.raises(AssertionError, match="lacks whole-row"):
        first_refusal(target_of("byt", "1.3.2"), "clFinish", [Refusal("whole-row")])


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_of_a_revision_is_read(rule):
    tables = (Path(__file__).parents[2] / "device_tables/target.py").read_text()
    assert re.search(rf"rules\.{rule}\b", "".join(SOURCES.values()) + tables)
