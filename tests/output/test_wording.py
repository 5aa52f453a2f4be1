from gensim.output.wording import call_site_lines


def test_a_test_is_named_once_if_it_also_has_a_line():
    assert call_site_lines(["a.py:6 in a.py::t", "a.py::t"]) == ["from a.py:6 in a.py::t"]
