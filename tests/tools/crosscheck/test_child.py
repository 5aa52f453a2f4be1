"""A failed probe quotes and explains only the driver messages that gensim knows."""

import io

from gensim.tools.crosscheck.child import ProbeProcess


def explained(stderr):
    probe = ProbeProcess(None, None, 1)
    probe.stderr = io.StringIO(stderr)
    return probe._explain_driver_output()


def test_unknown_output_gets_no_explanation():
    assert explained("hello\n") == ""


def test_only_the_known_line_is_quoted():
    text = explained("hello\nDouble precision not supported on this device\n")
    assert "Double precision" in text
    assert "hello" not in text
