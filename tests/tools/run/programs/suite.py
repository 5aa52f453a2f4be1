"""A user's tests, of which the first two lose their last work-items before Broadwell."""

from common import launch


def test_a():
    launch(100, 16)


def test_b():
    launch(200, 16)


def test_c():
    launch(64, 16)
