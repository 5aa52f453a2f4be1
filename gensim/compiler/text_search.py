"""What the text of a source shows by itself, with no compiler."""

import re

STRING_OR_COMMENT = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
# Besides the words themselves, whatever can bring in text that is not seen: includes, pasting and
# trigraphs.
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
        lambda found: re.sub(r"\S", " ", found[0]) if found[0].startswith("/") else found[0], text
    )


def code_of(text: str) -> str:
    """Gives the text without its comments and strings, and with as many lines."""
    return STRING_OR_COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), text)


def _joined_code(text: str) -> str:
    """Gives the code with each line that ends in a backslash joined to the next."""
    return code_of(re.sub(r"\\\r?\n", "", text))


def kernel_names(text: str) -> list[str]:
    """Finds the kernels that are spelled out, also under a condition that is false."""
    return list(dict.fromkeys(_KERNEL.findall(code_of(text))))


def may_have_program_variables(text: str) -> bool:
    """Whether OpenCL C 2.0 text declares a variable that is static, or outside all functions."""
    code = re.sub(r"^\s*#.*", "", _joined_code(text), flags=re.MULTILINE)
    statements = re.findall(r"\bstatic\b[^;(){=]*[;=]", code)
    while (flatter := re.sub(r"\{[^{}]*\}", "@", code)) != code:
        code = flatter
    # A function's body ends a statement, as a semicolon does. A prototype has a parenthesis before
    # any value.
    statements += [
        each
        for each in re.split(r";|(?<=\))\s*@", code)[:-1]
        if re.match(r"[^(=]*[\w\]]\s*(?:=|$)", each)
    ]
    return any(
        not re.search(
            r"\b(?:typedef|(?:__)?constant|sampler_t)\b|^\s*(?:struct|union|enum)\s+\w+\s*$", each
        )
        for each in statements
    )


def may_use_slm(source: str, options: str) -> bool:
    """Tells whether a source may have SLM or a barrier. OpenCL has no query for barriers."""
    spliced = re.sub(r"\\[ \t]*\r?\n", "", source).replace("\r", "\n")
    code = without_comments(spliced)
    without_folders = re.sub(r'(?<!\S)-I\s*(?:"[^"]*"|\S+)', " ", options)
    return not source or "??/" in source or bool(_MAY_USE_SLM.search(f"{code} {without_folders}"))
