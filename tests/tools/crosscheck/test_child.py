"""Tests that a failed probe process quotes and explains only known driver messages."""

import io

from gensim.tools.crosscheck.child import ProbeProcess


def explanation_for(stderr):
    """Returns the explanation that a failed probe process gets for this standard error output."""
    probe = ProbeProcess(None, None, 1)
    probe.stderr = io.StringIO(stderr)
    return probe._explain_driver_output()


def test_unknown_output_gets_no_explanation():
    assert explanation_for("hello\n") == ""


def test_only_the_known_line_is_quoted():
    text = explanation_for("hello\nDouble precision not supported on this device\n")
    assert "Double precision" in text
    assert "hello" not in text
