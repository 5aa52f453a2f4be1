"""Writes protocol.h: the C structs of calls and answers, with the functions that carry them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from .answers import Answer
from .entry_points import ANSWERED_FUNCTIONS, OWN_FUNCTIONS
from .protocol import CALLS, REPLIES, fields_of, form_of


def c_header() -> str:
    """Gives the text of protocol.h."""
    calls, replies = list(_records_in(CALLS)), list(_records_in(REPLIES))
    lines = [*map(_struct, dict.fromkeys([*calls, *replies]))]
    lines += [_put_function(record) for record in dict.fromkeys(calls)]
    lines += [_take_function(record) for record in dict.fromkeys(replies)]
    lines += [f"enum {{ PLACE_OF_{call.__name__} = {place} }};" for place, call in enumerate(CALLS)]

    union = " ".join(f"{reply.__name__} {_member_name(reply)};" for reply in REPLIES)
    cases = " ".join(
        f"case {place}: take_{reply.__name__}(incoming, &record->{_member_name(reply)}); break;"
        for place, reply in enumerate(REPLIES, 1)
    )
    lines.append(_struct(Answer, f"union {{ {union} }};"))
    lines.append(_take_function(Answer, f"switch (take_number(incoming)) {{ {cases} }}"))

    for macro, names in (("OWN", OWN_FUNCTIONS), ("ANSWERED", ANSWERED_FUNCTIONS)):
        lines.append(f"#define {macro}_FUNCTIONS(X) {' '.join(f'X({name})' for name in names)}")
    return "\n".join(lines) + "\n"


def _records_in(kinds: Iterable[Any]) -> Iterator[Any]:
    """Gives the records among these types, each after those that it contains."""
    for kind in kinds:
        if form_of(kind) == "records":
            yield from _records_in(get_args(kind)[:1])
        elif form_of(kind) == "record":
            yield from _records_in(fields_of(kind).values())
            yield kind


def _member_name(reply: Any) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", reply.__name__).lower()


def _declaration(name: str, kind: Any) -> str:
    match form_of(kind):
        case "number":
            return f"int64_t {name};"
        case "triple":
            return f"size_t {name}[3];"
        case "record":
            return f"{kind.__name__} {name};"
        case "text":
            return f"const char *{name};"
        case _:
            return f"span {name};"


def _carrier(kind: Any) -> str:
    """Gives the end of the names of the put_ and take_ functions for a type."""
    form = form_of(kind)
    if form == "record":
        return str(kind.__name__)
    return form if form in ("number", "triple", "text") else "span"


def _struct(record: Any, more: str = "") -> str:
    members = " ".join(_declaration(name, kind) for name, kind in fields_of(record).items())
    return f"typedef struct {{ {members} {more} }} {record.__name__};"


def _put_function(record: Any) -> str:
    puts = " ".join(
        f"put_{_carrier(kind)}(outgoing, {'&' * (form_of(kind) == 'record')}record->{name});"
        for name, kind in fields_of(record).items()
    )
    name, body = record.__name__, puts or "(void)outgoing, (void)record;"
    return f"static inline void put_{name}(message *outgoing, const {name} *record) {{ {body} }}"


def _take_function(record: Any, more: str = "") -> str:
    takes = " ".join(
        f"take_{_carrier(kind)}(incoming, &record->{name});"
        if form_of(kind) in ("record", "triple")
        else f"record->{name} = take_{_carrier(kind)}(incoming);"
        for name, kind in fields_of(record).items()
    )
    name = record.__name__
    return f"static inline void take_{name}(message *incoming, {name} *record) {{ {takes} {more} }}"
