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
OPTIONS_OVERRUN = r"std::out_of_range' what\(\): basic_string::substr"
ENDLESS_LOOP = r"ifPatternMatch.{0,200}?succ_empty|succ_empty.{0,300}?ifPatternMatch"
UNIFORM_COLLECTIVE = r"dst register is uniform but src is not"
SPILLED_SHUFFLE = r"regSize == 4 \|\| regSize == 8"

ADVICE = {
    JUMP_TOO_LONG: (
        "A loop or branch contains more code than a jump can cross on GPUs before Broadwell. Move "
        "repeated code into an inner loop with #pragma unroll 1, or split the kernel."
    ),
    ENDLESS_LOOP: (
        "A branch contains a loop that never ends. The optimiser may have removed the loop's exit, "
        "for example if reaching it needs a signed overflow. Give the loop an exit."
    ),
    UNIFORM_COLLECTIVE: (
        "The known cause is a sub-group or work-group reduction or scan of a value that is the "
        "same for every work-item, as in sub_group_reduce_add(1). Copy the value to a volatile "
        "variable first."
    ),
    SPILLED_SHUFFLE: (
        "The known cause is a sub-group shuffle or broadcast from a constant lane, of a value that "
        "was spilled from the registers. Pass the lane as a kernel argument, or keep fewer values "
        "live. Beignet 1.4 fixes this, but gensim can run only Debian's compiler."
    ),
}
"""The cause and workaround of each crash that needs no look at the source, by pattern."""


def matches(pattern: str, log: str) -> bool:
    """Returns whether the compiler output matches a pattern, ignoring line wrapping."""
    return bool(re.search(pattern, " ".join(log.split())))
