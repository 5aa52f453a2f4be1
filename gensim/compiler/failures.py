"""Diagnoses a failed build from the compiler output, and finds a workaround."""

import re
import signal
from collections.abc import Callable

from device_tables import Target
from gensim.driver.calls.options import refused_option
from gensim.driver.calls.programs import MAX_SAMPLERS
from gensim.output.wording import counted, listed

from .crash_patterns import (
    ADVICE,
    NO_DOUBLE,
    NO_HALF,
    NO_INTRINSIC,
    NOT_A_FLOAT,
    OPTIONS_OVERRUN,
    matches,
)
from .errors import BuildError
from .intrinsics import IDIOMS, describe_unsupported
from .process import Attempt
from .quoting import MAX_QUOTED_LINES, Suspect, SuspectLines, truncate_line
from .source import Link, Source, SourceLine, map_sources, source_lines, sources_in
from .text_search import DOUBLE_LITERAL

SINGLE_PRECISION = "-cl-single-precision-constant"
_MAX_ERRORS = 3
_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?error: .*")
_ASSERTION = re.compile(r"ASSERTION FAILED: .*(?:\n +at file .*)?")
_BAD_QUOTES = re.compile(r"""Unmatched " number in build option|FAILED: \w+\[.*\] == '"'""")
_MAX_MACROS_TRIED = 8
_ERROR_IN_BEIGNET_HEADER = re.compile(r"\bocl\w*\.h:\d+:\d+: (?:fatal )?error: ")
_BEIGNET_MACRO = re.compile(
    r"\bocl\w*\.h:[\d:]+ note: expanded from macro '(\w+)'"
    r"|error: '(\w+)' macro redefined\n.*\bocl\w*\.h:[\d:]+ note"
)
# Clang defines a macro for each of these extensions, but Beignet lacks their functions. Each
# pattern matches the start of the missing functions' names.
_UNIMPLEMENTED_EXTENSIONS = {
    "cl_amd_media_ops": r"amd_(?:pack|unpack|bitalign|bytealign|lerp|sad4?'|sadhi)",
    "cl_amd_media_ops2": r"amd_(?:bf[em]|m(?:in|ax|edian)3|m?q?sad[dw']|mqsad)",
    "cl_arm_integer_dot_product_int8": "arm_dot",
    "cl_intel_device_side_avc_motion_estimation": "intel_sub_group_avc_",
    "cl_khr_gl_msaa_sharing": "get_image_num_samples",
}
_SUSPECT_PATTERNS: dict[Suspect, re.Pattern[str]] = {
    "double-literal": DOUBLE_LITERAL,
    "double": re.compile(r"(?:\b|_)double\d*\b"),
    "fp16-guard": re.compile(r"#\s*(?:el)?if.*\bcl_khr_fp16\b"),
    "half": re.compile(r"\bhalf\d*\b"),
}


def check_options(program: Source | Link, target: Target) -> BuildError | None:
    """Returns a BuildError if this revision of Beignet rejects a build option, otherwise None."""
    option = next(
        filter(None, (refused_option(target, source.options) for source in sources_in(program))),
        None,
    )
    if option is None:
        return None
    if option == "-g":
        advice = "Remove the option."
    elif " " in option:
        advice = "Beignet splits options at every space, even inside quotes. Remove the space."
    else:
        advice = "Do not request a later version than CL_DEVICE_OPENCL_C_VERSION."
    return BuildError(
        f"This revision of Beignet rejects the option {option} on this GPU, so the build fails. "
        f"{advice}"
    )


def too_many_samplers(kernel: str, count: int) -> BuildError:
    """Returns the error for a kernel that compiles, but has enough samplers to crash the driver."""
    return BuildError(
        f"The kernel {kernel} has {count} samplers. Beignet asserts that there are at most "
        f"{MAX_SAMPLERS}, so building it crashes the program. Use one sampler for several images.",
        signal=signal.SIGABRT,
    )


def explain_failure(
    program: Source | Link,
    failed: Attempt,
    builds: Callable[[Source | Link], bool],
    intrinsics: Callable[[], set[str]],
) -> BuildError:
    """Returns a BuildError that explains why a build failed.

    `builds` tests whether a modified program compiles, so that a workaround can be tried before it
    is suggested. `intrinsics` returns the names of the LLVM intrinsics that the program uses.
    """
    name = sources_in(program)[0].name
    log = failed.log.replace("stringInput.cl", name) if name else failed.log
    lines = source_lines(program, failed.included)
    if failed.signal is None:
        reason, excerpt = (
            f"Beignet's compiler rejects the source, so {failed.call} fails.",
            _first_errors(log, lines),
        )
    else:
        reason = "The source crashes Beignet's compiler, which terminates the calling program."
        excerpt = (
            found[0].splitlines()
            if (found := _ASSERTION.search(log))
            else log.splitlines()[-MAX_QUOTED_LINES:]
        )

    if cause := _cause_in_options(program, log, builds):
        effect = f"make {failed.call} fail" if failed.signal is None else "crash the program"
        # Quote only the first line, because the second has offsets that count gensim's own options.
        return BuildError(f"The build options {effect}. {cause}", log, failed.signal, excerpt[:1])

    if failed.signal is None and (cause := _cause_in_beignet(program, log, builds)):
        return BuildError(f"{reason} {cause}", log, None, excerpt)

    if matches(NO_INTRINSIC, log) and (
        cause := describe_unsupported(used_intrinsics := intrinsics())
    ):
        if used_intrinsics & IDIOMS.keys():
            reason = (
                "With a recent LLVM, such as Debian's, the source crashes Beignet's compiler and "
                "the calling program. Beignet with an older LLVM may build it."
            )
        return BuildError(f"{reason} {cause}", log, failed.signal, excerpt)
    for pattern, advice in ADVICE.items():
        if matches(pattern, log):
            return BuildError(f"{reason} {advice}", log, failed.signal, excerpt)

    lacks_double, lacks_half = matches(NO_DOUBLE, log), matches(NO_HALF, log)
    # Both double and half trigger this assertion, so search the source to decide which.
    if matches(NOT_A_FLOAT, log):
        lacks_half = bool(_lines_with("half", lines)) and not _lines_with("double", lines)
        lacks_double = not lacks_half
    suspects: list[SuspectLines] = []
    may_be_literal = lacks_double or re.search(r"error: call to '\w+' is ambiguous", log)
    if may_be_literal and builds(
        map_sources(
            program, lambda source: source._replace(options=f"{SINGLE_PRECISION} {source.options}")
        )
    ):
        unsupported = ", which Beignet cannot compile before Broadwell" if lacks_double else ""
        cause = (
            f"A floating-point literal without the suffix f is a double{unsupported}. Add the "
            f"suffix, or use {SINGLE_PRECISION}; the source builds with that option."
        )
        suspects = _lines_with("double-literal", lines) if lacks_double else []
    elif lacks_double:
        cause = (
            "The source uses the type double, which Beignet cannot compile before Broadwell. Use "
            "float, and add the suffix f to each floating-point literal."
        )
        suspects = _lines_with("double", lines) or _lines_with("double-literal", lines)
    elif lacks_half:
        cause = (
            "The source uses the type half, which Beignet cannot compile before Broadwell. "
            "#ifdef cl_khr_fp16 does not help, because Beignet defines that macro on every GPU. "
            "Use your own macro, and define it only if CL_DEVICE_EXTENSIONS lists cl_khr_fp16."
        )
        suspects = _lines_with("fp16-guard", lines) + _lines_with("half", lines)
    else:
        cause = (
            ""
            if failed.signal is None
            else "The compiler output follows."
            if excerpt
            else "The compiler printed nothing about the cause."
        )
    return BuildError(f"{reason} {cause}".strip(), log, failed.signal, excerpt, suspects=suspects)


def _cause_in_options(
    program: Source | Link, log: str, builds: Callable[[Source | Link], bool]
) -> str:
    """Explains a failure of Beignet's option parser, or returns "" for any other failure."""
    ends_in_quote = any(source.options.endswith('"') for source in sources_in(program))
    if ends_in_quote and matches(OPTIONS_OVERRUN, log):
        cause = (
            "Beignet's parser reads past the end of the options when they end with a quoted "
            "string that contains a space."
        )
        if builds(
            map_sources(program, lambda source: source._replace(options=f"{source.options} "))
        ):
            return f"{cause} Add a space after the closing quote; this source then builds."
        return (
            f"{cause} A space after the closing quote avoids that bug, but the build still fails "
            "for another reason."
        )
    if _BAD_QUOTES.search(log):
        return (
            "Beignet's parser needs every double quote to be closed, and a space after a quoted "
            "-I folder."
        )
    return ""


def _cause_in_beignet(
    program: Source | Link, log: str, builds: Callable[[Source | Link], bool]
) -> str:
    """Explains an error caused by Beignet's headers or macros, or returns "" for other errors.

    A specific workaround is suggested only if the source builds with it.
    """

    def builds_without_options(pattern: str) -> bool:
        return builds(
            map_sources(
                program, lambda source: source._replace(options=re.sub(pattern, "", source.options))
            )
        )

    def builds_without_macros(names: list[str]) -> bool:
        undefs = "".join(f"#undef {name}\n" for name in names)
        return bool(names) and builds(
            map_sources(program, lambda source: source._replace(text=undefs + source.text))
        )

    options = " ".join(source.options for source in sources_in(program))
    if _ERROR_IN_BEIGNET_HEADER.search(log):
        cause = (
            "The error is in one of Beignet's headers, which are recompiled when you pass options "
            "such as -cl-fast-relaxed-math."
        )
        if "-Werror" in options and builds_without_options(r"-Werror\S*"):
            return f"{cause} Remove -Werror; the source builds without it."
        for name in re.findall(r"-D ?(\w+)", options)[:_MAX_MACROS_TRIED]:
            if builds_without_options(rf"-D ?{name}\b\S*"):
                return (
                    f"{cause} The header also uses the name {name}. Rename your macro; the "
                    f"source builds without -D{name}."
                )
        return f"{cause} A -D option may define a name that the header also uses."
    unimplemented = [
        name
        for name, functions in _UNIMPLEMENTED_EXTENSIONS.items()
        if re.search(rf"error: .*'{functions}", log)
    ]
    if builds_without_macros(unimplemented):
        return (
            f"Beignet defines the macro {listed(unimplemented)} but lacks that extension's "
            "functions, so a correct #ifdef does not help. #undef the macro at the top of the "
            "source, which then builds."
        )
    conflicting = list(dict.fromkeys("".join(names) for names in _BEIGNET_MACRO.findall(log)))
    if builds_without_macros(conflicting):
        return (
            f"Beignet's headers already define {listed(conflicting)} as a macro. Rename your "
            "identifier, or #undef the macro at the top of the source, which then builds."
        )
    return ""


def _first_errors(log: str, lines: list[SourceLine]) -> list[str]:
    errors = [
        message for message in log.splitlines() if re.search(r"\berror:", message, re.IGNORECASE)
    ]
    text_at = {(line.file.removeprefix("./"), line.number): line.text for line in reversed(lines)}
    excerpt = []
    for message in errors[:_MAX_ERRORS]:
        position = _ERROR.match(message)
        text = position and text_at.get(
            (position["file"].removeprefix("./"), int(position["line"]))
        )
        excerpt += [message, f"    {truncate_line(text)}"] if text else [message]
    omitted = len(errors) - _MAX_ERRORS
    return [*excerpt, f"(and {counted(omitted, 'more error')})"] if omitted > 0 else excerpt


def _lines_with(suspect: Suspect, lines: list[SourceLine]) -> list[SuspectLines]:
    found = [line for line in lines if _SUSPECT_PATTERNS[suspect].search(line.code)]
    return [SuspectLines(suspect, found)] if found else []
