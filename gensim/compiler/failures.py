"""Why a build failed, from the compiler's own words, and what mends it."""

import re
import signal
from collections.abc import Callable

from device_tables import Target
from gensim.driver.calls.options import refused_option
from gensim.driver.calls.programs import MAX_SAMPLERS
from gensim.output.wording import counted, listed

from .crash_patterns import JUMP_TOO_LONG, NO_DOUBLE, NO_HALF, NO_INTRINSIC, NOT_A_FLOAT, matches
from .errors import BuildError
from .intrinsics import IDIOMS, cause_of
from .process import Attempt
from .quoting import MAX_QUOTED_LINES, Suspect, SuspectLines, shortened
from .source import Link, Source, SourceLine, each_source, lines_of, sources_in
from .text_search import DOUBLE_LITERAL

SINGLE_PRECISION = "-cl-single-precision-constant"
_MAX_ERRORS = 3
_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?error: .*")
_ASSERTION = re.compile(r"ASSERTION FAILED: .*(?:\n +at file .*)?")
LONG_JUMP = (
    "A loop or a branch has more code than a jump can cross before Broadwell. Roll what it "
    "repeats into an inner loop with #pragma unroll 1, or split the kernel."
)
_READ_PAST_THE_OPTIONS = re.compile(r"std::out_of_range'\s+what\(\):\s+basic_string::substr")
_BAD_QUOTES = re.compile(r"""Unmatched " number in build option|FAILED: \w+\[.*\] == '"'""")
_MAX_TRIES = 8
_IN_OWN_HEADER = re.compile(r"\bocl\w*\.h:\d+:\d+: (?:fatal )?error: ")
_OWN_MACRO = re.compile(
    r"\bocl\w*\.h:[\d:]+ note: expanded from macro '(\w+)'"
    r"|error: '(\w+)' macro redefined\n.*\bocl\w*\.h:[\d:]+ note"
)
# Clang defines these macros, and Beignet lacks the functions, whose names begin so.
_HOLLOW_EXTENSIONS = {
    "cl_amd_media_ops": r"amd_(?:pack|unpack|bitalign|bytealign|lerp|sad4?'|sadhi)",
    "cl_amd_media_ops2": r"amd_(?:bf[em]|m(?:in|ax|edian)3|m?q?sad[dw']|mqsad)",
    "cl_arm_integer_dot_product_int8": "arm_dot",
    "cl_intel_device_side_avc_motion_estimation": "intel_sub_group_avc_",
    "cl_khr_gl_msaa_sharing": "get_image_num_samples",
}
_SUSPECTS: dict[Suspect, re.Pattern[str]] = {
    "double-literal": DOUBLE_LITERAL,
    "double": re.compile(r"(?:\b|_)double\d*\b"),
    "fp16-guard": re.compile(r"#\s*(?:el)?if.*\bcl_khr_fp16\b"),
    "half": re.compile(r"\bhalf\d*\b"),
}


def check_options(program: Source | Link, target: Target) -> BuildError | None:
    """Gives the error for an option that this revision refuses, if the program has one."""
    option = next(
        filter(None, (refused_option(target, source.options) for source in sources_in(program))),
        None,
    )
    if option is None:
        return None
    if option == "-g":
        remedy = "Leave it out."
    elif " " in option:
        remedy = "It splits options at every space, even between quotes. Avoid the space."
    else:
        remedy = "Ask for no later version than CL_DEVICE_OPENCL_C_VERSION."
    return BuildError(
        f"This Beignet refuses the option {option} on this GPU, so the build fails. {remedy}"
    )


def too_many_samplers(kernel: str, count: int) -> BuildError:
    """Gives the error for a kernel that compiles, and that the driver then dies of."""
    return BuildError(
        f"The kernel {kernel} has {count} samplers, and an assertion that allows {MAX_SAMPLERS} "
        "kills the program that builds it. Use one sampler for several images.",
        signal=signal.SIGABRT,
    )


def explain_failure(
    program: Source | Link,
    failed: Attempt,
    builds: Callable[[Source | Link], bool],
    intrinsics: Callable[[], set[str]],
) -> BuildError:
    """Finds why a build failed. `builds` tries a remedy, which is offered only if it works."""
    name = sources_in(program)[0].name
    log = failed.log.replace("stringInput.cl", name) if name else failed.log
    lines = lines_of(program, failed.included)
    if failed.signal is None:
        reason, excerpt = (
            f"Beignet's compiler rejects the source, so {failed.call} fails.",
            _first_errors(log, lines),
        )
    else:
        reason = "The source kills Beignet's compiler, and with it the program that builds it."
        excerpt = (
            found[0].splitlines()
            if (found := _ASSERTION.search(log))
            else log.splitlines()[-MAX_QUOTED_LINES:]
        )

    if cause := _cause_in_options(program, log, builds):
        fate = f"make {failed.call} fail" if failed.signal is None else "crash the program"
        # The exception's second line has offsets that include gensim's own options.
        return BuildError(f"The build options {fate}. {cause}", log, failed.signal, excerpt[:1])

    if failed.signal is None and (cause := _cause_in_beignet(program, log, builds)):
        return BuildError(f"{reason} {cause}", log, None, excerpt)

    if matches(NO_INTRINSIC, log) and (cause := cause_of(found_ones := intrinsics())):
        if found_ones & IDIOMS.keys():
            reason = (
                "The source kills a Beignet that was built on a new LLVM, as Debian's is, and "
                "with it the program. One on an older LLVM may build it."
            )
        return BuildError(f"{reason} {cause}", log, failed.signal, excerpt)
    if matches(JUMP_TOO_LONG, log):
        return BuildError(f"{reason} {LONG_JUMP}", log, failed.signal, excerpt)

    lacks_double, lacks_half = matches(NO_DOUBLE, log), matches(NO_HALF, log)
    # Either type causes this assertion, and only the source shows which one did.
    if matches(NOT_A_FLOAT, log):
        lacks_half = bool(_lines_with("half", lines)) and not _lines_with("double", lines)
        lacks_double = not lacks_half
    suspects: list[SuspectLines] = []
    may_be_literal = lacks_double or re.search(r"error: call to '\w+' is ambiguous", log)
    if may_be_literal and builds(
        each_source(program, lambda s: s._replace(options=f"{SINGLE_PRECISION} {s.options}"))
    ):
        cause = (
            "A literal without f is a "
            f"double{', which it cannot compile before Broadwell' if lacks_double else ''}. Add "
            f"the f, or build with {SINGLE_PRECISION}, with which this source does build."
        )
        suspects = _lines_with("double-literal", lines) if lacks_double else []
    elif lacks_double:
        cause = (
            "It uses the type double, which it cannot compile before Broadwell. Use float, and "
            "give each literal an f."
        )
        suspects = _lines_with("double", lines) or _lines_with("double-literal", lines)
    elif lacks_half:
        cause = (
            "It uses the type half, which it cannot compile before Broadwell. Beignet defines "
            "the macro cl_khr_fp16 on every GPU, so that is no guard. Use a macro of your own, "
            "and set it only if CL_DEVICE_EXTENSIONS lists cl_khr_fp16."
        )
        suspects = _lines_with("fp16-guard", lines) + _lines_with("half", lines)
    else:
        cause = (
            ""
            if failed.signal is None
            else "Its last words follow."
            if excerpt
            else "It says nothing of the cause."
        )
    return BuildError(f"{reason} {cause}".strip(), log, failed.signal, excerpt, suspects=suspects)


def _cause_in_options(
    program: Source | Link, log: str, builds: Callable[[Source | Link], bool]
) -> str:
    """Explains a failure of Beignet's option parser, or returns "" for any other failure."""
    ends_in_quote = any(source.options.endswith('"') for source in sources_in(program))
    if ends_in_quote and _READ_PAST_THE_OPTIONS.search(log):
        cause = (
            "Beignet's parser reads past the end of the options when they end with a quoted "
            "string that contains a space."
        )
        if builds(each_source(program, lambda s: s._replace(options=f"{s.options} "))):
            return f"{cause} Add a space after the closing quote; this source then builds."
        return f"{cause} A space after the closing quote avoids that, but the build still fails."
    if _BAD_QUOTES.search(log):
        return (
            "Beignet's parser needs every double quote to be closed, and a space after a quoted "
            "-I folder."
        )
    return ""


def _cause_in_beignet(
    program: Source | Link, log: str, builds: Callable[[Source | Link], bool]
) -> str:
    """Names a failure that another compiler would not have, if the remedy for it works."""

    def builds_without_options(pattern: str) -> bool:
        return builds(
            each_source(program, lambda s: s._replace(options=re.sub(pattern, "", s.options)))
        )

    def builds_without_macros(names: list[str]) -> bool:
        undoing = "".join(f"#undef {name}\n" for name in names)
        return bool(names) and builds(
            each_source(program, lambda s: s._replace(text=undoing + s.text))
        )

    options = " ".join(source.options for source in sources_in(program))
    if _IN_OWN_HEADER.search(log):
        own = (
            "The error is in Beignet's own header, which options such as -cl-fast-relaxed-math "
            "make it read afresh."
        )
        if "-Werror" in options and builds_without_options(r"-Werror\S*"):
            return f"{own} Leave out -Werror, without which this source does build."
        for name in re.findall(r"-D ?(\w+)", options)[:_MAX_TRIES]:
            if builds_without_options(rf"-D ?{name}\b\S*"):
                return (
                    f"{own} That header uses the name {name}. Rename it, as this source does "
                    f"build without -D{name}."
                )
        return f"{own} A -D option may have a name that it uses."
    hollow = [
        name
        for name, functions in _HOLLOW_EXTENSIONS.items()
        if re.search(rf"error: .*'{functions}", log)
    ]
    if builds_without_macros(hollow):
        return (
            f"It defines the macro {listed(hollow)}, but has none of that extension's functions, "
            "so a right guard fails. #undef it at the top, with which this source does build."
        )
    clashing = list(dict.fromkeys("".join(names) for names in _OWN_MACRO.findall(log)))
    if builds_without_macros(clashing):
        return (
            f"Beignet's headers define {listed(clashing)} as a macro of their own. Rename yours, "
            "or #undef it at the top, with which this source does build."
        )
    return ""


def _first_errors(log: str, lines: list[SourceLine]) -> list[str]:
    errors = [said for said in log.splitlines() if re.search(r"\berror:", said, re.IGNORECASE)]
    text_at = {(line.file.removeprefix("./"), line.number): line.text for line in reversed(lines)}
    excerpt = []
    for said in errors[:_MAX_ERRORS]:
        place = _ERROR.match(said)
        text = place and text_at.get((place["file"].removeprefix("./"), int(place["line"])))
        excerpt += [said, f"    {shortened(text)}"] if text else [said]
    more = len(errors) - _MAX_ERRORS
    return [*excerpt, f"(and {counted(more, 'more error')})"] if more > 0 else excerpt


def _lines_with(suspect: Suspect, lines: list[SourceLine]) -> list[SuspectLines]:
    found = [line for line in lines if _SUSPECTS[suspect].search(line.code)]
    return [SuspectLines(suspect, found)] if found else []
