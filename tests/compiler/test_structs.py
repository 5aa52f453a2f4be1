"""gensim calls a struct kernel wrong exactly when Beignet's own IR computes a wrong result.

Hypothesis generates the structs and the ways of accessing them. The expected bytes come from C's
layout, which clang confirms in each source.
"""

import random
import re
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim.compiler import Source, find_compiler, process
from tests.compiler.gen_ir_interpreter import as_number, run_kernel

pytestmark = pytest.mark.usefixtures("compiler")

SIZES = {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8, "uchar4": 4, "uint2": 8, "uint4": 16}


class Struct(NamedTuple):
    fields: list
    """Each is a type (a scalar's name or a Struct) with an array length, or 0 if it is no array."""
    attribute: str


def structs(members):
    fields = st.lists(st.tuples(members, st.sampled_from([0, 0, 0, 2, 3])), min_size=2, max_size=3)
    return st.builds(Struct, fields, st.sampled_from(["", "", "", "packed", "aligned(16)"]))


SCALARS = st.sampled_from([*SIZES, "uchar", "uint"])
PADDED = st.builds(
    lambda wide, narrow: Struct([(wide, 0), (narrow, 0)], ""),
    st.sampled_from(["uint", "ulong", "uint4"]),
    st.sampled_from(["uchar", "ushort", "uint"]),
)
INNER = structs(SCALARS | PADDED)
STRUCTS = structs(st.one_of(SCALARS, PADDED, INNER, structs(SCALARS | INNER)))


def declared(type_, name):
    """Returns a type's C name, its declarations, size and alignment, and its scalars' places."""
    if isinstance(type_, str):
        size = SIZES[type_]
        leaf = (".x", 0, SIZES[type_[:-1]]) if type_[-1].isdigit() else ("", 0, size)
        return type_, "", size, size, [leaf]
    text, members, end, alignment, leaves = "", "", 0, 16 if "16" in type_.attribute else 1, []
    for n, (member, length) in enumerate(type_.fields):
        member_name, inner_text, size, step, inner_leaves = declared(member, f"{name}_{n}")
        step = 1 if type_.attribute == "packed" else step
        start, alignment = -(-end // step) * step, max(alignment, step)
        text += inner_text
        members += f"{member_name} f{n}{f'[{length}]' if length else ''}; "
        for index in range(length or 1):
            prefix = f".f{n}[{index}]" if length else f".f{n}"
            leaves += [
                (prefix + path, start + index * size + at, s) for path, at, s in inner_leaves
            ]
        end = start + size * (length or 1)
    size = -(-end // alignment) * alignment
    attribute = f"__attribute__(({type_.attribute}))" if type_.attribute else ""
    text += f"typedef struct {attribute} {{ {members}}} {name};\n"
    text += f"typedef char size_of_{name}[sizeof({name}) == {size} ? 1 : -1];\n"
    return name, text, size, alignment, leaves


# T is the struct, F the path of a scalar in it, and I the index 0, the index 1, or n, which is 1.
READS = {
    "field": ("global T *in", "*out = in[I]F;"),
    "constant": ("constant T *in", "*out = in[I]F;"),
    "by value": ("T in", "*out = inF;"),
    "cast": ("global uchar *in", "*out = ((global T *)(in + sizeof(T) * I))[0]F;"),
    "copy": ("global T *in", "T own = in[I]; *out = ownF;"),
    "helper": ("global T *in", "*out = get_T(in + I);"),
    "private array": ("global T *in", "T own[2]; own[n] = in[I]; READ_ALL"),
    "local array": (
        "global T *in",
        "local T own[2]; own[n] = in[I]; barrier(CLK_LOCAL_MEM_FENCE); READ_ALL",
    ),
    "own struct": (
        "global uchar *in",
        "T own[2]; own[n]F = LOADED; *out = own[m]F;",
    ),
}
# gensim cannot see which elements these patterns touch, so it may report one that works by chance.
OWN_COPIES = {
    "own copy": (
        "global uchar *in",
        "T own[3]; own[n]F = LOADED; own[n + 1] = own[m]; *out = own[2 * m]F;",
    ),
    "local copy": (
        "global uchar *in",
        "local T own[3]; own[n]F = LOADED; barrier(1); own[n + 1] = own[m]; barrier(1); "
        "*out = own[2 * m]F;",
    ),
    "staged bytes": (
        "global uchar *in",
        "local uchar own[2 * sizeof(T)] __attribute__((aligned(16))); "
        "for (int i = 0; i < n * sizeof own; i++) own[i] = in[i]; barrier(1); "
        "*out = ((local T *)own)[I]F;",
    ),
}
READS |= OWN_COPIES
WRITES = {
    "store field": ("global T *in", "in[I]F = VALUE;"),
    "store copy": ("global T *in", "T own = *(global T *)out; ownF = VALUE; in[I] = own;"),
    "global copy": ("global T *in", "in[I] = *(global T *)out;"),
}
VALUE = 0x1122334455667788


class Case(NamedTuple):
    struct: Struct
    pattern: str
    leaf: int
    index: str


CASES = st.builds(
    Case,
    STRUCTS.filter(lambda struct: declared(struct, "T")[2] <= 256),
    st.sampled_from([*READS, *WRITES]),
    st.integers(0, 999),
    st.sampled_from("01n"),
)


def chosen_leaf(case):
    *_, size, _, leaves = declared(case.struct, "T")
    path, offset, leaf_size = leaves[-1 - case.leaf % len(leaves)]
    start = 0 if case.index == "0" or case.pattern == "by value" else size
    return path, start, offset, leaf_size


def source_of(case, name):
    path, start, offset, size = chosen_leaf(case)
    parameter, body = (READS | WRITES)[case.pattern]
    loaded = " | ".join(f"(ulong)in[{start + offset + n}] << {8 * n}" for n in range(size))
    text = (
        "ulong get_T(global T *p) { return (*p)F; }\n"
        f"kernel void k_T({parameter}, global ulong *out, int n, int m) {{ {body} }}\n"
    )
    words = {"T": name, "F": path, "I": case.index, "LOADED": loaded, "VALUE": f"{VALUE}UL"}
    leaves = declared(case.struct, name)[-1]
    words["READ_ALL"] = " ".join(f"out[{n}] = own[m]{leaf[0]};" for n, leaf in enumerate(leaves))
    text = re.sub(r"READ_ALL|LOADED|VALUE|T\b|I\b|F\b", lambda found: words[found[0]], text)
    return declared(case.struct, name)[1] + text


def computes_right_result(case, ir):
    _, start, offset, size = chosen_leaf(case)
    *_, struct_size, _, leaves = declared(case.struct, "T")
    for seed in range(2):
        chance = random.Random(seed)
        before, source = chance.randbytes(2048), chance.randbytes(2048)
        memory, out = bytearray(before), bytearray(source)
        run_kernel(ir, [memory, out, 1, 1])
        field = slice(start + offset, start + offset + size)
        if case.pattern in READS:
            read = leaves if "array" in case.pattern else [(None, offset, size)]
            for n, (_, at, length) in enumerate(read):
                if as_number(out[8 * n :][:8]) != as_number(before[start + at :][:length]):
                    return False
            continue
        expected, padding = bytearray(before), set()
        if "copy" in case.pattern:
            expected[start : start + struct_size] = source[:struct_size]
            used = {start + at + n for _, at, leaf_size in leaves for n in range(leaf_size)}
            padding = set(range(start, start + struct_size)) - used
        if "store" in case.pattern:
            expected[field] = VALUE.to_bytes(8, "little")[:size]
        # Padding may be copied or left alone, but must not receive bytes from elsewhere.
        if any(
            byte != expected[n] and not (n in padding and byte == before[n])
            for n, byte in enumerate(memory)
        ):
            return False
    return True


def verdicts(cases, options=""):
    """Yields each case with whether Beignet's IR is wrong, and whether gensim says that it is."""
    text = "".join(source_of(case, f"S{n}") for n, case in enumerate(cases))
    with patch.object(process, "split_ir", wraps=process.split_ir) as split_ir:
        source = Source(text, options=options, variables=())
        result = process.attempt(find_compiler(), source, 0x1912, False, None)
    if "bit sizes of src and the dst" in result.log:  # Some copies crash the compiler.
        for half in (cases[::2], cases[1::2]) if cases[1:] else ():
            yield from verdicts(half, options)
        return
    assert result.kernels, result.log
    printed = split_ir.call_args_list[0].args[0]
    irs = dict(re.findall(r"(?s)\.decl_function (\w+)\n(.*?)\.end_function", printed))
    reported = {kernel["name"]: kernel["code"].struct_mismatches for kernel in result.kernels}
    for n, case in enumerate(cases):
        yield case, not computes_right_result(case, irs[f"k_S{n}"]), bool(reported[f"k_S{n}"])


@pytest.mark.parametrize("options", ["", "-cl-std=CL2.0"])
@settings(max_examples=12)
@given(st.lists(CASES, min_size=10, max_size=10))
def test_the_verdict_agrees_with_beignets_ir(options, cases):
    for case, is_wrong, is_reported in verdicts(cases, options):
        may_be_extra = is_reported and case.pattern in OWN_COPIES
        assert is_reported == is_wrong or may_be_extra, source_of(case, "T")
