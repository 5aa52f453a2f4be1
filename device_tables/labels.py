"""Labels that let a message name a flag on the command line, or a form field on the web page."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Labels(NamedTuple):
    """The names by which messages refer to inputs, on the command line or the web page.

    Each label is a noun phrase that fits into a sentence. The defaults are for the command line.
    """

    to_name_gpu: str = "--device"
    to_name_driver: str = "--driver"
    to_name_other_driver: str = "--driver or --tables"
    to_list_gpus: str = "`gensim devices`"
    to_describe_kernel: str = "--source"
    """The input that specifies the kernel's SIMD width and whether the kernel uses SLM."""
    to_compile_kernel: str = "--source"
    to_pad: str = "--pad"
    to_suggest_padded: str = "`gensim suggest --pad`"
    to_check_log: str = "`gensim check`"
    to_see_everything: str = "--format json"
    takes_flags: bool = True
    """Whether messages may suggest flags: true only on the command line."""


TEST_LABELS = Labels(
    to_describe_kernel="the `kernel` argument",
    to_compile_kernel="`gensim.check`",
    to_suggest_padded="Rounding the global size up",
    takes_flags=False,
)
"""The labels for the failures of `gensim.testing`."""

_LABELS = ContextVar("labels", default=Labels())  # noqa: B039 (a tuple is immutable)


def labels() -> Labels:
    """Returns the labels in use: the command line's by default, or the web page's."""
    return _LABELS.get()


@contextmanager
def using_labels(new_labels: Labels) -> Iterator[None]:
    """Makes messages use `new_labels` for the duration of a `with` block.

    The web page uses this so that messages name its form fields instead of command-line flags.
    """
    token = _LABELS.set(new_labels)
    try:
        yield
    finally:
        _LABELS.reset(token)
