"""Without the compiler: whether a source can be cleared of SLM and barriers by its text alone."""

import re
from functools import lru_cache

STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?\*/""", re.DOTALL)
# Besides the words themselves, whatever can bring in text that is not seen: includes, pasting and trigraphs.
_MAY_USE_SLM = re.compile(
    r"barrier|(?:\b|-D)_{0,2}local\b|(?<!reqd_)work_group_(?!size_hint)|wait_group_events|address_space"
    r"|(?:#|%:)\s*(?:include|import)|-include|-imacros|##|%:%:|\?\?[=/]"
)


@lru_cache(maxsize=64)
def may_use_slm(source: str, options: str) -> bool:
    """False only if it surely does not. OpenCL has no query for barriers."""
    spliced = re.sub(r"\\[ \t]*\r?\n", "", source).replace("\r", "\n")
    code = STRING_OR_COMMENT.sub(lambda found: " " if found[0].startswith("/") else found[0], spliced)
    without_folders = re.sub(r'(?<!\S)-I\s*(?:"[^"]*"|\S+)', " ", options)
    return not source or "??/" in source or bool(_MAY_USE_SLM.search(f"{code} {without_folders}"))
