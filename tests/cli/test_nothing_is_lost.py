"""A command that fails before its work has begun changes no file."""

import pytest

SAVED, PROGRAM = b'{"gensim_baseline": 1}\n', b"\x7fELF and the rest"


@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("run --device byt --save FILE", PROGRAM),
        ("run --device byt --save FILE true", PROGRAM),
        ("run --device byt --save-baseline FILE true", PROGRAM),
        ("run --device byt --save FILE", SAVED),
        ("run --device mistyped --save FILE -- true", SAVED),
        ("run --device byt --hide nothing --save-baseline FILE -- true", SAVED),
        ("run --device byt --baseline FILE --save FILE -- true", SAVED),
        ("check --save-baseline FILE --global 8 --local 8", b"global,local\n8,8\n"),
        ("check --save-baseline FILE FILE", b'{"global": [8], "local": [8]}\n'),
        ("crosscheck --save FILE", PROGRAM),
        ("crosscheck --device mistyped --timeout 0 --save FILE", SAVED),
        ("dispatch --device byt --global 8 --plot FILE", PROGRAM),
        ("suggest --global 8 --plot FILE", PROGRAM),
        ("dispatch --device mistyped --global 8 --plot FILE", b"\x89PNG"),
        ("suggest --global 8 --count 0 --plot FILE", b"\x89PNG"),
    ],
)
def test_the_file_is_as_it_was(gensim, write, line, content):
    file = write(content)
    assert gensim(line.replace("FILE", str(file))).status == 2
    assert file.read_bytes() == content
