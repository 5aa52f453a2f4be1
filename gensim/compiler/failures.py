"""Why a build failed, from the compiler's own words, and what mends it."""

import re
from collections.abc import Callable

from device_tables import Target
from gensim.driver.options import refused_option
from gensim.output.wording import counted

from .errors import MOST_QUOTED_LINES, BuildError
from .process import Attempt
from .source import Link, Source, SourceLine, each_source, lines_of, sources_in
from .text_search import DOUBLE_LITERAL

SINGLE_PRECISION = "-cl-single-precision-constant"
_MOST_ERRORS = 3
_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?error: .*")
_ASSERTION = re.compile(r"ASSERTION FAILED: .*(?:\n +at file .*)?")
# Debian's build says these in words, and upstream prints the assertion itself. Otherwise the
# function tells.
_LACKS_DOUBLE = re.compile(
    r"Double precision not supported|hasDoubleType|::handleDouble|FAILED: 0\n.*emitDivRemInst"
)
_LACKS_HALF = re.compile(
    r"Half precision not supported|hasHalfType|Not supported\n.*getByteScatterGatherSize"
)
_IS_NO_FLOAT = re.compile(r"Gen7Encoder::alu3.*src0.type == GEN_TYPE_F")
_TYPE_NAMES = {"double": re.compile(r"(?:\b|_)double\d*\b"), "half": re.compile(r"\bhalf\d*\b")}


def check_options(program: Source | Link, target: Target) -> BuildError | None:
    option = next(
        filter(None, (refused_option(target, source.options) for source in sources_in(program))),
        None,
    )
    if option is None:
        return None
    remedy = (
        "Leave it out."
        if option == "-g"
        else "Ask for no later version than CL_DEVICE_OPENCL_C_VERSION."
    )
    return BuildError(
        f"This Beignet refuses the option {option} on this GPU, so the build fails. {remedy}"
    )


def explain_failure(
    program: Source | Link, failed: Attempt, builds: Callable[[Source | Link], bool]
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
            else log.splitlines()[-MOST_QUOTED_LINES:]
        )

    lacks_double, lacks_half = _LACKS_DOUBLE.search(log), _LACKS_HALF.search(log)
    if is_no_float := _IS_NO_FLOAT.search(
        log
    ):  # It is one of the two, and only the source can tell which.
        has = {
            kind: any(pattern.search(line.code) for line in lines)
            for kind, pattern in _TYPE_NAMES.items()
        }
        lacks_double, lacks_half = (
            (None, is_no_float) if has["half"] and not has["double"] else (is_no_float, None)
        )
    may_be_literal = lacks_double or re.search(r"error: call to '\w+' is ambiguous", log)
    if may_be_literal and builds(
        each_source(program, lambda s: s._replace(options=f"{SINGLE_PRECISION} {s.options}"))
    ):
        cause = (
            "A literal without f is a "
            f"double{', which it cannot compile before Broadwell' if lacks_double else ''}. Add "
            f"the f, or build with {SINGLE_PRECISION}, with which this source does build."
        )
        excerpt += _lines_with(DOUBLE_LITERAL, "a double literal", lines) if lacks_double else []
    elif lacks_double:
        cause = (
            "It uses the type double, which it cannot compile before Broadwell. Use float, and "
            "give each literal an f."
        )
        excerpt += _lines_with(_TYPE_NAMES["double"], "double", lines) or _lines_with(
            DOUBLE_LITERAL, "a double literal", lines
        )
    elif lacks_half:
        cause = (
            "It uses the type half, which it cannot compile before Broadwell. Beignet defines "
            "the macro cl_khr_fp16 on every GPU, so that is no guard. Use a macro of your own, "
            "and set it only if CL_DEVICE_EXTENSIONS lists cl_khr_fp16."
        )
        excerpt += _lines_with(re.compile(r"#\s*(?:el)?if.*\bcl_khr_fp16\b"), "that guard", lines)
        excerpt += _lines_with(_TYPE_NAMES["half"], "half", lines)
    else:
        cause = (
            ""
            if failed.signal is None
            else "Its last words follow."
            if excerpt
            else "It says nothing of the cause."
        )
    return BuildError(f"{reason} {cause}".strip(), log, failed.signal, excerpt)


def _first_errors(log: str, lines: list[SourceLine]) -> list[str]:
    errors = [said for said in log.splitlines() if re.search(r"\berror:", said, re.IGNORECASE)]
    text_at = {(line.file.removeprefix("./"), line.number): line.text for line in reversed(lines)}
    excerpt = []
    for said in errors[:_MOST_ERRORS]:
        place = _ERROR.match(said)
        text = place and text_at.get((place["file"].removeprefix("./"), int(place["line"])))
        excerpt += [said, f"    {_shortened(text)}"] if text else [said]
    more = len(errors) - _MOST_ERRORS
    return [*excerpt, f"(and {counted(more, 'more error')})"] if more > 0 else excerpt


def _lines_with(pattern: re.Pattern[str], what: str, lines: list[SourceLine]) -> list[str]:
    found = [
        f"  {line.file}:{line.number}: {_shortened(line.text)}"
        for line in lines
        if pattern.search(line.code)
    ]
    if len(found) > MOST_QUOTED_LINES:
        found[MOST_QUOTED_LINES:] = [
            f"  (and {counted(len(found) - MOST_QUOTED_LINES, 'more line')})"
        ]
    return [f"Lines with {what}:", *found] if found else []


def _shortened(text: str) -> str:
    return text.strip() if len(text.strip()) <= 160 else f"{text.strip()[:157]}..."
