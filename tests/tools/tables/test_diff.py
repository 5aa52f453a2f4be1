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
from gensim.driver.calls.refusal import Refusal, first_refusal
from gensim.tools.tables.revision_values import Topic

ANY_REVISION = st.sampled_from(revisions())


def changed(*arguments):
    return {(d.device, d.what): (d.before, d.after, d.commits) for d in diff(*arguments)}


def test_only_what_changed_with_its_commits():
    assert changed("1.1.0", "1.1.1", "hsw-gt2") == {
        (None, "profiled-too-soon"): ("-7 (CL_PROFILING_INFO_NOT_AVAILABLE)", None, ("52960553",)),
        (None, "link-inputs"): (None, "-59 (CL_INVALID_OPERATION)", ("988897b5",)),
        (None, "CL_DRIVER_VERSION"): ("1.1.0", "1.1.1", ("6be1a61e",)),
    }
    limits = changed("4a60269c", "1.0.0", "hsw-gt2")
    assert limits["hsw-gt2", "SIMD8, SLM"] == (560, 512, ("894ad412",))
    assert ("hsw-gt2", "SIMD8") not in limits


def test_a_new_crash_is_told(gensim):
    out = gensim("diff 1.2.1 1.3.0 --device hsw-gt2").out
    assert "new: whole-rows, SIGSEGV from clEnqueueCopyBufferRect" in out


@settings(max_examples=40)
@given(ANY_REVISION, ANY_REVISION)
def test_each_check_that_applies_under_only_one_of_two_revisions_is_told(one, other):
    def applying(revision):
        target = target_of("byt", revision)
        return {name for name in checks() if first_refusal(target, "clFinish", [Refusal(name)])}

    told = {each.what for each in diff(one, other, "byt") if each.topic == "check"}
    assert told == applying(one) ^ applying(other)


@settings(max_examples=40)
@given(ANY_REVISION, ANY_REVISION)
def test_so_is_each_rule_and_each_answer_that_is_not_a_figure_of_the_device(one, other):
    told = {each.what for each in diff(one, other, "byt")}
    rules = [attrs.asdict(revision.rules).items() for revision in (one, other)]
    assert {RULES[name].subject for name, _ in rules[0] ^ rules[1]} <= told
    old, new = (cl_get_device_info(target_of("byt", revision)) for revision in (one, other))
    tabled = one.capabilities[7].answers | other.capabilities[7].answers
    differing = {query for query in tabled if old.get(query) != new.get(query)}
    assert differing - {"CL_DEVICE_BUILT_IN_KERNELS"} <= told  # A rule tells of that one.


@pytest.mark.parametrize("rule", attrs.fields(Rules), ids=lambda rule: rule.name)
def test_each_value_of_a_rule_has_words_of_its_own_and_a_revision(rule):
    wording = RULES[rule.name].wording
    assert set(wording) == set(get_args(rule.type) or (False, True))
    assert len(set(wording.values())) == len(wording)
    assert {getattr(revision.rules, rule.name) for revision in revisions()} == set(wording)
    assert [each.subject for each in RULES.values()].count(RULES[rule.name].subject) == 1


def test_launches_come_first():
    topics = [each.topic for each in diff("0.9", "1.4")]
    assert list(dict.fromkeys(topics)) == list(get_args(Topic))


def test_what_holds_for_some_generations_names_them():
    found = {d.what: d.generations for d in diff("1.1.2", "1.2.0") if d.topic == "offer"}
    assert found["device extension cl_intel_motion_estimation"] == (7,)
    assert found["extension cl_intel_accelerator"] == ()


def test_drivers_lists_every_change_with_those_of_launches_first(gensim):
    text = " ".join(gensim("drivers --format markdown").out.split())
    for revision, entry in zip(revisions(), gensim("drivers --format json").json, strict=True):
        assert {c["summary"] for c in entry["changes"]} == {c.summary for c in revision.changes}
        marks = [change["affects_launches"] for change in entry["changes"]]
        assert marks == sorted(marks, reverse=True)
        assert all(change.commit in text for change in revision.changes)


def test_backwards_is_the_mirror_image():
    forwards = changed("0.9", "1.4")
    assert changed("1.4", "0.9") == {
        key: (b, a, commits) for key, (a, b, commits) in forwards.items()
    }
    assert all(commits for _, _, commits in forwards.values())


def test_every_commit_of_a_revision_shows():
    for after in revisions()[1:]:
        cited = {commit for each in diff(after.parent, after) for commit in each.commits}
        assert cited | {after.commit} == {after.commit, *(each.commit for each in after.changes)}


def test_a_fork_against_a_later_revision(write):
    fork = load_tables(
        write('format = 1\nbased_on = "1.3.2"\n[devices.skl-gt2]\nmax_work_group_size = 128')
    )
    assert changed(fork, "1.4", "skl-gt2")["skl-gt2", "max_work_group_size"] == (
        128,
        256,
        ("fork", "6fde3e08"),
    )
