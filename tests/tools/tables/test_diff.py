"""Tests how `gensim diff` and `gensim drivers` report the changes between Beignet revisions."""

from typing import get_args

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_tables import Rules, revisions
from device_tables.checks import checks
from device_tables.rules import RULES
from device_tables.target import target_of
from gensim import diff, load_tables
from gensim.driver.calls.queries import cl_get_device_info
from gensim.driver.calls.refusal import Refusal, refusals_that_apply
from gensim.tools.tables.revision_values import Topic
from tests.conftest import ROOT

ANY_REVISION = st.sampled_from(revisions())


def differences(*arguments):
    """Calls `diff`, and returns (before, after, commits) for each (device, changed item)."""
    return {(d.device, d.what): (d.before, d.after, d.commits) for d in diff(*arguments)}


def test_diff_lists_only_changed_values_with_their_commits():
    assert differences("1.1.0", "1.1.1", "hsw-gt2") == {
        (None, "builtin repeated_printf"): (None, "yes", ("c91a4975",)),
        (None, "profiled-too-soon"): ("-7 (CL_PROFILING_INFO_NOT_AVAILABLE)", None, ("52960553",)),
        (None, "link-inputs"): (None, "-59 (CL_INVALID_OPERATION)", ("988897b5",)),
        (None, "CL_DRIVER_VERSION"): ("1.1.0", "1.1.1", ("6be1a61e",)),
    }
    limits = differences("4a60269c", "1.0.0", "hsw-gt2")
    assert limits["hsw-gt2", "SIMD8, SLM"] == (560, 512, ("894ad412",))
    assert ("hsw-gt2", "SIMD8") not in limits


def test_diff_reports_a_new_crash(gensim):
    out = gensim("diff 1.2.1 1.3.0 --device hsw-gt2").out
    assert (
        "added: whole-rows, in which a call to clEnqueueCopyBufferRect crashes with SIGSEGV" in out
    )


@settings(max_examples=40)
@given(ANY_REVISION, ANY_REVISION)
def test_diff_reports_each_check_that_only_one_revision_has(first, second):
    def active_checks(revision):
        target = target_of("byt", revision)
        return {
            name
            for name in checks()
            if any(refusals_that_apply(target, "clFinish", [Refusal(name)]))
        }

    reported = {
        difference.what for difference in diff(first, second, "byt") if difference.topic == "check"
    }
    assert reported == active_checks(first) ^ active_checks(second)


@settings(max_examples=40)
@given(ANY_REVISION, ANY_REVISION)
def test_diff_reports_each_changed_rule_and_device_query(first, second):
    reported = {difference.what for difference in diff(first, second, "byt")}
    rules = [attrs.asdict(revision.rules).items() for revision in (first, second)]
    assert {RULES[name].subject for name, _ in rules[0] ^ rules[1]} <= reported
    old, new = (cl_get_device_info(target_of("byt", revision)) for revision in (first, second))
    table_queries = first.capabilities[7].answers | second.capabilities[7].answers
    differing = {query for query in table_queries if old.get(query) != new.get(query)}
    # A change to the built-in kernels is reported as a changed rule, not under the query's name.
    assert differing - {"CL_DEVICE_BUILT_IN_KERNELS"} <= reported


@pytest.mark.parametrize("rule", attrs.fields(Rules), ids=lambda rule: rule.name)
def test_each_rule_value_has_distinct_wording_and_occurs_in_a_revision_or_an_example(rule):
    wording = RULES[rule.name].wording
    assert set(wording) == set(get_args(rule.type) or (False, True))
    assert len(set(wording.values())) == len(wording)
    known = (*revisions(), load_tables(ROOT / "docs/examples/remainders.toml"))
    assert {getattr(revision.rules, rule.name) for revision in known} == set(wording)
    assert [other.subject for other in RULES.values()].count(RULES[rule.name].subject) == 1


def test_differences_are_ordered_by_topic_with_launches_first():
    topics = [difference.topic for difference in diff("0.9", "1.4")]
    assert list(dict.fromkeys(topics)) == list(get_args(Topic))


def test_a_difference_that_applies_to_only_some_generations_lists_those_generations():
    found = {d.what: d.generations for d in diff("1.1.2", "1.2.0") if d.topic == "offer"}
    assert found["device extension cl_intel_motion_estimation"] == (7,)
    assert found["extension cl_intel_accelerator"] == ()


def test_drivers_lists_every_change_with_launch_changes_first(gensim):
    text = " ".join(gensim("drivers --format markdown").out.split())
    for revision, entry in zip(revisions(), gensim("drivers --format json").json, strict=True):
        assert {c["summary"] for c in entry["changes"]} == {c.summary for c in revision.changes}
        marks = [change["affects_launches"] for change in entry["changes"]]
        assert marks == sorted(marks, reverse=True)
        assert all(change.commit in text for change in revision.changes)


def test_swapping_the_revisions_swaps_before_and_after():
    forwards = differences("0.9", "1.4")
    assert differences("1.4", "0.9") == {
        key: (b, a, commits) for key, (a, b, commits) in forwards.items()
    }
    assert all(commits for _, _, commits in forwards.values())


def test_diff_cites_every_commit_of_a_revision():
    for after in revisions()[1:]:
        cited = {
            commit for difference in diff(after.parent, after) for commit in difference.commits
        }
        assert cited | {after.commit} == {
            after.commit,
            *(change.commit for change in after.changes),
        }


def test_a_fork_can_be_compared_with_a_later_revision(write):
    fork = load_tables(
        write('format = 1\nbased_on = "1.3.2"\n[devices.skl-gt2]\nmax_work_group_size = 128')
    )
    assert differences(fork, "1.4", "skl-gt2")["skl-gt2", "max_work_group_size"] == (
        128,
        256,
        ("fork", "6fde3e08"),
    )
