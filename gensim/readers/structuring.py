"""Converts the JSON in gensim's own files back into typed values, with strict type checks."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs

from device_tables import InputError
from device_tables.errors import either, must_be, whole_number

Value = TypeVar("Value")


def _is_tuple(kind: object) -> bool:
    return get_origin(kind) is tuple


def _is_literal(kind: Any) -> bool:
    return get_origin(kind) is Literal


def strict_converter() -> cattrs.Converter:
    """Returns a cattrs converter that rejects values of the wrong type.

    By default, cattrs would accept "3" as an integer, and any value as a string.
    """

    def type_checker(expected: str, *types: type) -> Callable[[Any, Any], Any]:
        def check(value: Any, _: Any) -> Any:
            if type(value) not in types or (float in types and not abs(value) < 1e100):
                raise must_be("", expected, value)
            return value

        return check

    def as_tuple(value: Any, kind: Any) -> tuple[Any, ...]:
        list_type: Any = list[get_args(kind)[0]]  # type: ignore[misc]
        return tuple(converter.structure(type_checker("a list", list)(value, kind), list_type))

    def one_of(value: Any, kind: Any) -> Any:
        if value not in get_args(kind):
            raise must_be("", either(get_args(kind)), value)
        return value

    converter = cattrs.Converter()
    converter.register_structure_hook_func(_is_literal, one_of)
    converter.register_structure_hook(
        int, lambda value, _: whole_number("", value, -(2**63), 2**64)
    )
    converter.register_structure_hook(float, type_checker("a number", int, float))
    converter.register_structure_hook(str, type_checker("text", str))
    converter.register_structure_hook(bool, type_checker("true or false", bool))
    converter.register_structure_hook_func(_is_tuple, as_tuple)
    return converter


_DEFAULT_CONVERTER = strict_converter()


def structure_json(
    kind: type[Value], data: Any, converter: cattrs.Converter = _DEFAULT_CONVERTER
) -> Value:
    """Converts JSON data to an instance of `kind`, or raises an InputError naming the bad key."""

    def describe(error: BaseException, _: Any) -> str:
        if isinstance(error, InputError):
            return str(error).strip()
        return (
            "is missing" if isinstance(error, KeyError) else "is not in the form that gensim writes"
        )

    try:
        return converter.structure(data, kind)
    except cattrs.BaseValidationError as error:
        problem, _, key = cattrs.transform_error(error, "", describe)[0].rpartition(" @ ")
        raise InputError(f"{key.lstrip('.')} {problem}") from None
