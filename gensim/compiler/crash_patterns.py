"""Patterns for the output of each known compiler crash, shared by builds and by `explain`.

A space in a pattern matches any white space, because a pasted log may have been wrapped.
"""

import re

_ASSERTION = r"ASSERTION FAILED:.{0,400}?"
# Debian's build prints a message for missing double and half support. Upstream Beignet prints only
# the failed assertion and its function.
NO_DOUBLE = (
    r"Double precision not supported on this device|ASSERTION FAILED: 0 .{0,400}?emitDivRemInst"
    rf"|{_ASSERTION}(?:hasDoubleType|::handleDouble|::convert\w*Double)"
)
NO_HALF = (
    r"Half precision not supported on this device"
    rf"|{_ASSERTION}(?:hasHalfType|getByteScatterGatherSize)"
)
NOT_A_FLOAT = r"Gen7Encoder::alu3.{0,400}?src0.type == GEN_TYPE_F"
NO_INTRINSIC = (
    r"ASSERTION FAILED: (?:Unsupported intrinsics(?:.{0,120}?function [^(]{1,80})?"
    r"|Not implemented.{0,200}?GenWriter::emitCallInst)"
)
JUMP_TOO_LONG = rf"{_ASSERTION}(?:OUT_OF_RANGE_IF_ENDIF|::patchJMPI|::patchBranches)"


def matches(pattern: str, log: str) -> bool:
    """Returns whether the compiler output matches a pattern, ignoring line wrapping."""
    return bool(re.search(pattern, " ".join(log.split())))
