"""Tests the helpers that format phrases for reports."""

from gensim.output.wording import call_site_lines


def test_a_call_site_with_a_line_number_replaces_the_bare_test_name():
    assert call_site_lines(["a.py:6 in a.py::t", "a.py::t"]) == ["from a.py:6 in a.py::t"]
