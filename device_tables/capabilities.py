"""The features and error checks that a revision has on one generation of GPU."""

from collections.abc import Mapping

from attrs import field, fields_dict, frozen

from .frozen_mappings import for_pickle, read_only

GENERATIONS = (7, 7.5, 8, 9)
QueryAnswer = int | str | tuple[int, ...]


@frozen
class Capabilities:
    """The checks, functions, extensions, image formats and query results of a revision.

    A `Change` adds names to the lists, removes names from them, or replaces query results.
    """

    checks: tuple[str, ...] = ()
    """The names of the entries of checks.toml that apply."""
    functions: tuple[str, ...] = ()
    """The OpenCL API functions that the revision implements."""
    extension_functions: tuple[str, ...] = ()
    """The functions that are available only through clGetExtensionFunctionAddress."""
    extensions: tuple[str, ...] = ()
    """The extensions that both the platform and the device report."""
    device_extensions: tuple[str, ...] = ()
    """The extensions that the device reports but the platform does not."""
    formats: tuple[str, ...] = ()
    """The supported image formats, such as RGBA/FLOAT."""
    builtins: tuple[str, ...] = ()
    """The OpenCL C functions and attributes added or fixed since 0.9. `*` is a wildcard."""
    answers: Mapping[str, QueryAnswer] = field(factory=dict, converter=read_only)
    """The results of platform and device queries, by query name.

    Results that come from the device table or from a rule are not included.
    """

    __reduce__ = for_pickle

    def number(self, query: str) -> int:
        """Returns a query's numeric result, or 0 if the revision does not support the query."""
        answer = self.answers.get(query, 0)
        assert isinstance(answer, int), f"{query} does not return a number"
        return answer


CAPABILITY_LISTS = tuple(name for name in fields_dict(Capabilities) if name != "answers")
"""The names of the lists in `Capabilities`, which are the keys of `adds` and `removes`."""
