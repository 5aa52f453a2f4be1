"""How the user gives each thing that a message may ask for. Each front end has its own ways."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Labels(NamedTuple):
    """Each is a noun phrase that fits into a sentence. The defaults are the command line's."""

    to_name_gpu: str = "--device"
    to_name_driver: str = "--driver"
    to_name_other_driver: str = "--driver or --tables"
    to_list_gpus: str = "`gensim devices`"
    to_describe_kernel: str = "--source"
    """It tells the SIMD width, and whether there is SLM."""
    to_compile_kernel: str = "--source"
    to_pad: str = "--pad"
    to_suggest_padded: str = "`gensim suggest --pad`"
    to_check_log: str = "`gensim check`"
    to_see_everything: str = "--format json"
    takes_flags: bool = True


_LABELS = ContextVar("ways", default=Labels())  # noqa: B039 (a tuple cannot be changed)


def labels() -> Labels:
    """Gives the ways of the front end that is asking."""
    return _LABELS.get()


@contextmanager
def using_labels(own: Labels) -> Iterator[None]:
    """Words the messages of a block for another front end."""
    token = _LABELS.set(own)
    try:
        yield
    finally:
        _LABELS.reset(token)
