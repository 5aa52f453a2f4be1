"""The intrinsics that LLVM 9 makes of ordinary C, which Beignet lacks, and the way round each."""

from collections.abc import Collection

from gensim.output.wording import listed

# By the intrinsic: the code that leads to it, and what to write in its place.
IDIOMS = {
    "ctpop": ("a test for a power of two, such as (n & (n - 1)) == 0", "popcount(n) <= 1"),
    "fshl": ("a rotation, such as (n << m) | (n >> (32 - m))", "rotate(n, m)"),
    "fshr": ("a rotation, such as (n >> (m & 31)) | (n << (-m & 31))", "rotate(n, 32 - m)"),
    "usub.sat": ("a difference that stops at 0, such as n > m ? n - m : 0", "sub_sat(n, m)"),
    "uadd.sat": ("a sum that stops at the top, such as n > ~m ? ~0u : n + m", "add_sat(n, m)"),
    "sadd.with.overflow": (
        "a test of a wider sum, such as (long)i + j + 0x80000000L > 0xffffffffUL",
        "add_sat(i, j) != as_int(as_uint(i) + as_uint(j))",
    ),
    "umul.with.overflow": (
        "a test of a wider product, such as (ulong)n * m > 0xffffffffUL",
        "mul_hi(n, m) != 0",
    ),
}
# Its back end has code for these, or an earlier pass takes them out.
_KNOWN = """bswap ceil cos ctlz cttz dbg.declare dbg.value debugtrap exp2 fabs floor fma fmuladd
lifetime.end lifetime.start log2 memcpy memset pow rint sin sqrt stackrestore stacksave trap trunc
uadd.with.overflow""".split()


def cause_of(intrinsics: Collection[str]) -> str:
    """Says which of a program's intrinsics kill the compiler, and how to do without them."""
    sentences = [
        f"LLVM makes llvm.{name} of {idiom}, and Beignet lacks that. Write {remedy}."
        for name, (idiom, remedy) in IDIOMS.items()
        if name in intrinsics
    ]
    if others := sorted(set(intrinsics) - {*IDIOMS, *_KNOWN}):
        sentences.append(
            f"Beignet lacks {listed([f'llvm.{name}' for name in others])}. If the source has a "
            "__builtin_ function, use OpenCL's own in its place, or leave it out."
        )
    return " ".join(sentences)
