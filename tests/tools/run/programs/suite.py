"""A sample test suite. Before Broadwell, the first two tests skip their last work-items."""

from common import launch


def test_a():
    launch(100, 16)


def test_b():
    launch(200, 16)


def test_c():
    launch(64, 16)
