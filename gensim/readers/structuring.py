"""Turns the JSON of gensim's own files back into typed values, strictly."""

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
    """Makes a converter that checks types.

    By itself cattrs would take "3" for 3, and anything at all for text.
    """

    def only(expected: str, *types: type) -> Callable[[Any, Any], Any]:
        def checked(value: Any, _: Any) -> Any:
            if type(value) not in types or (float in types and not abs(value) < 1e100):
                raise must_be("", expected, value)
            return value

        return checked

    def as_tuple(value: Any, kind: Any) -> tuple[Any, ...]:
        as_list: Any = list[get_args(kind)[0]]  # type: ignore[misc]
        return tuple(converter.structure(only("a list", list)(value, kind), as_list))

    def one_of(value: Any, kind: Any) -> Any:
        if value not in get_args(kind):
            raise must_be("", either(get_args(kind)), value)
        return value

    converter = cattrs.Converter()
    converter.register_structure_hook_func(_is_literal, one_of)
    converter.register_structure_hook(
        int, lambda value, _: whole_number("", value, -(2**63), 2**64)
    )
    converter.register_structure_hook(float, only("a number", int, float))
    converter.register_structure_hook(str, only("text", str))
    converter.register_structure_hook(bool, only("true or false", bool))
    converter.register_structure_hook_func(_is_tuple, as_tuple)
    return converter


_PLAIN = strict_converter()


def structured(kind: type[Value], data: Any, converter: cattrs.Converter = _PLAIN) -> Value:
    """Gives JSON as a value of the class `kind`, or raises an InputError that names the key."""

    def describe(error: BaseException, _: Any) -> str:
        if isinstance(error, InputError):
            return str(error).strip()
        return (
            "must be given, not missing"
            if isinstance(error, KeyError)
            else "must be as gensim wrote it"
        )

    try:
        return converter.structure(data, kind)
    except cattrs.BaseValidationError as error:
        problem, _, key = cattrs.transform_error(error, "", describe)[0].rpartition(" @ ")
        raise InputError(f"{key.lstrip('.')} {problem}") from None
