"""Labels that let a message name a CLI flag or a web form's field, depending on the front end."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Labels(NamedTuple):
    """The names by which messages refer to the front end's inputs and commands.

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
    """Whether the front end accepts command-line flags, so that messages may suggest them."""


_LABELS = ContextVar("labels", default=Labels())  # noqa: B039 (a tuple is immutable)


def labels() -> Labels:
    """Returns the labels of the current front end."""
    return _LABELS.get()


@contextmanager
def using_labels(new_labels: Labels) -> Iterator[None]:
    """Makes messages use another front end's labels for the duration of a `with` block."""
    token = _LABELS.set(new_labels)
    try:
        yield
    finally:
        _LABELS.reset(token)
