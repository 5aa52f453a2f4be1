"""Intrinsics that LLVM 9 generates from ordinary C but Beignet lacks, with their workarounds."""

from collections.abc import Collection

from gensim.output.wording import listed

# For each intrinsic: the C idiom that LLVM turns into it, and the code to write instead.
IDIOMS = {
    "ctpop": ("a test for a power of two, such as (n & (n - 1)) == 0", "popcount(n) <= 1"),
    "fshl": ("a rotation, such as (n << m) | (n >> (32 - m))", "rotate(n, m)"),
    "fshr": ("a rotation, such as (n >> (m & 31)) | (n << (-m & 31))", "rotate(n, 32 - m)"),
    "usub.sat": ("a subtraction clamped at 0, such as n > m ? n - m : 0", "sub_sat(n, m)"),
    "uadd.sat": ("a saturating addition, such as n > ~m ? ~0u : n + m", "add_sat(n, m)"),
    "sadd.with.overflow": (
        "an overflow test on a widened sum, such as (long)i + j + 0x80000000L > 0xffffffffUL",
        "add_sat(i, j) != as_int(as_uint(i) + as_uint(j))",
    ),
    "umul.with.overflow": (
        "an overflow test on a widened product, such as (ulong)n * m > 0xffffffffUL",
        "mul_hi(n, m) != 0",
    ),
}
# Beignet's code generator supports these intrinsics, or an earlier pass removes them.
_SUPPORTED = """bswap ceil cos ctlz cttz dbg.declare dbg.value debugtrap exp2 fabs floor fma fmuladd
lifetime.end lifetime.start log2 memcpy memset pow rint sin sqrt stackrestore stacksave trap trunc
uadd.with.overflow""".split()


def describe_unsupported(intrinsics: Collection[str]) -> str:
    """Describes which of these intrinsics crash the compiler, and how to avoid them."""
    sentences = [
        f"LLVM generates llvm.{name} from {idiom}, and Beignet lacks that intrinsic. "
        f"Write {replacement} instead."
        for name, (idiom, replacement) in IDIOMS.items()
        if name in intrinsics
    ]
    if unsupported := sorted(set(intrinsics) - {*IDIOMS, *_SUPPORTED}):
        sentences.append(
            f"Beignet lacks {listed([f'llvm.{name}' for name in unsupported])}. If the source "
            "calls a __builtin_ function, use the OpenCL equivalent or remove the call."
        )
    return " ".join(sentences)
