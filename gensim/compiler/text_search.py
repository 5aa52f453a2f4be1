"""Text searches that inspect OpenCL C source without running the compiler."""

import re

STRING_OR_COMMENT = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
# Matches the names that imply shared local memory (SLM) or a barrier, and anything that could hide
# such a name from a text search: includes, token pasting and trigraphs.
_MAY_USE_SLM = re.compile(
    r"barrier|(?:\b|-D)_{0,2}local\b|(?<!reqd_)work_group_(?!size_hint)|wait_group_events|address_space"
    r"|(?:#|%:)\s*(?:include|import)|-include|-imacros|##|%:%:|\?\?[=/]"
)
DOUBLE_LITERAL = re.compile(
    r"(?<![\w.])(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+|0[xX][\da-fA-F.]+[pP][-+]?\d+)(?![\w.])"
)
_ATTRIBUTE = r"(?:__attribute__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*)*"
_KERNEL = re.compile(rf"\b(?:__)?kernel\s+{_ATTRIBUTE}void\s+{_ATTRIBUTE}(\w+)\s*\(")


def without_comments(text: str) -> str:
    """Replaces comments with spaces, so that all other text keeps its position."""
    return STRING_OR_COMMENT.sub(
        lambda match: re.sub(r"\S", " ", match[0]) if match[0].startswith("/") else match[0], text
    )


def without_comments_or_strings(text: str) -> str:
    """Returns the text without comments and string literals, keeping the number of lines."""
    return STRING_OR_COMMENT.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def _joined_code(text: str) -> str:
    """Returns the text without comments and strings, after joining backslash-continued lines."""
    return without_comments_or_strings(re.sub(r"\\\r?\n", "", text))


def kernel_names(text: str) -> list[str]:
    """Returns the names of the kernels written out in the text, even inside a false #if."""
    return list(dict.fromkeys(_KERNEL.findall(without_comments_or_strings(text))))


def may_have_program_variables(text: str) -> bool:
    """Returns whether OpenCL C 2.0 text may declare a static or program-scope variable.

    `__constant` variables and samplers do not count.
    """
    code = re.sub(r"^\s*#.*", "", _joined_code(text), flags=re.MULTILINE)
    statements = re.findall(r"\bstatic\b[^;(){=]*[;=]", code)
    while (flattened := re.sub(r"\{[^{}]*\}", "@", code)) != code:
        code = flattened
    # A function body (now @) ends a statement, as a semicolon does. Skip prototypes, which have a
    # parenthesis before any = sign.
    statements += [
        statement
        for statement in re.split(r";|(?<=\))\s*@", code)[:-1]
        if re.match(r"[^(=]*[\w\]]\s*(?:=|$)", statement)
    ]
    return any(
        not re.search(
            r"\b(?:typedef|(?:__)?constant|sampler_t)\b|^\s*(?:struct|union|enum)\s+\w+\s*$",
            statement,
        )
        for statement in statements
    )


def may_use_slm(source: str, options: str) -> bool:
    """Returns whether a source may use shared local memory (SLM) or a barrier.

    This searches the text, because OpenCL has no query for barriers.
    """
    spliced = re.sub(r"\\[ \t]*\r?\n", "", source).replace("\r", "\n")
    code = without_comments(spliced)
    without_folders = re.sub(r'(?<!\S)-I\s*(?:"[^"]*"|\S+)', " ", options)
    return not source or "??/" in source or bool(_MAY_USE_SLM.search(f"{code} {without_folders}"))
