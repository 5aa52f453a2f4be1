"""Generates protocol.h: the C structs for calls and answers, and the functions that encode them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from .answers import Answer
from .entry_points import IMPLEMENTED_FUNCTIONS, STUBBED_FUNCTIONS
from .protocol import CALLS, RECORDS, REPLIES, encoding_of, fields_of
from .trace_file import ITERATIONS_READ


def c_header() -> str:
    """Returns the text of protocol.h."""
    calls, replies = list(_records_in(CALLS + RECORDS)), list(_records_in(REPLIES))
    lines = [*map(_struct, dict.fromkeys([*calls, *replies]))]
    lines += [_put_function(record) for record in dict.fromkeys(calls)]
    lines += [_take_function(record) for record in dict.fromkeys(replies)]
    for kinds in (CALLS, RECORDS):
        lines += [f"enum {{ INDEX_OF_{kind.__name__} = {n} }};" for n, kind in enumerate(kinds)]
    lines.append(f"enum {{ ITERATIONS_READ = {ITERATIONS_READ} }};")

    union = " ".join(f"{reply.__name__} {_member_name(reply)};" for reply in REPLIES)
    cases = " ".join(
        f"case {index}: take_{reply.__name__}(incoming, &record->{_member_name(reply)}); break;"
        for index, reply in enumerate(REPLIES, 1)
    )
    lines.append(_struct(Answer, f"union {{ {union} }};"))
    lines.append(_take_function(Answer, f"switch (take_number(incoming)) {{ {cases} }}"))

    for macro, names in (("IMPLEMENTED", IMPLEMENTED_FUNCTIONS), ("STUBBED", STUBBED_FUNCTIONS)):
        lines.append(f"#define {macro}_FUNCTIONS(X) {' '.join(f'X({name})' for name in names)}")
    return "\n".join(lines) + "\n"


def _records_in(kinds: Iterable[Any]) -> Iterator[Any]:
    """Yields the record types among these types, each after the record types that it contains."""
    for kind in kinds:
        if encoding_of(kind) == "records":
            yield from _records_in(get_args(kind)[:1])
        elif encoding_of(kind) == "record":
            yield from _records_in(fields_of(kind).values())
            yield kind


def _member_name(reply: Any) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", reply.__name__).lower()


def _declaration(name: str, kind: Any) -> str:
    match encoding_of(kind):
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


def _function_suffix(kind: Any) -> str:
    """Returns the suffix of the C put_ and take_ functions that encode and decode a type."""
    encoding = encoding_of(kind)
    if encoding == "record":
        return str(kind.__name__)
    return encoding if encoding in ("number", "triple", "text") else "span"


def _struct(record: Any, extra_members: str = "") -> str:
    members = " ".join(_declaration(name, kind) for name, kind in fields_of(record).items())
    return f"typedef struct {{ {members} {extra_members} }} {record.__name__};"


def _put_function(record: Any) -> str:
    puts = " ".join(
        f"put_{_function_suffix(kind)}(outgoing, "
        f"{'&' * (encoding_of(kind) == 'record')}record->{name});"
        for name, kind in fields_of(record).items()
    )
    name, body = record.__name__, puts or "(void)outgoing, (void)record;"
    return f"static inline void put_{name}(message *outgoing, const {name} *record) {{ {body} }}"


def _take_function(record: Any, extra_code: str = "") -> str:
    takes = " ".join(
        f"take_{_function_suffix(kind)}(incoming, &record->{name});"
        if encoding_of(kind) in ("record", "triple")
        else f"record->{name} = take_{_function_suffix(kind)}(incoming);"
        for name, kind in fields_of(record).items()
    )
    name, body = record.__name__, f"{takes} {extra_code}"
    return f"static inline void take_{name}(message *incoming, {name} *record) {{ {body} }}"
