"""What a revision offers a program on one generation of GPU, and which checks it makes."""

from collections.abc import Mapping

from attrs import field, fields_dict, frozen

from .frozen_mappings import for_pickle, read_only

GENERATIONS = (7, 7.5, 8, 9)
QueryAnswer = int | str | tuple[int, ...]


@frozen
class Capabilities:
    """Lists of names, which a change adds to or removes from, and answers, which it replaces."""

    checks: tuple[str, ...] = ()
    """Names in checks.toml."""
    functions: tuple[str, ...] = ()
    extension_functions: tuple[str, ...] = ()
    """Those that only clGetExtensionFunctionAddress gives."""
    extensions: tuple[str, ...] = ()
    device_extensions: tuple[str, ...] = ()
    """Those that the GPU lists and the platform does not."""
    formats: tuple[str, ...] = ()
    """Image formats, as in RGBA/FLOAT."""
    builtins: tuple[str, ...] = ()
    """The functions and attributes of OpenCL C that 0.9 lacked or got wrong. * is any text."""
    answers: Mapping[str, QueryAnswer] = field(factory=dict, converter=read_only)
    """By the name of a query of the platform or the device, unless a row or a rule answers it."""

    __reduce__ = for_pickle

    def number(self, query: str) -> int:
        """Gives a query's numeric answer, or 0 if the revision lacks that query."""
        answer = self.answers.get(query, 0)
        assert isinstance(answer, int), f"{query} is not answered with a number"
        return answer


LISTS = tuple(name for name in fields_dict(Capabilities) if name != "answers")
"""The keys of a change's `adds` and `removes`."""
