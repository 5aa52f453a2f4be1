"""Tests that commands do not overwrite the user's files by mistake.

An output flag replaces only the kind of file that it writes, and a command with invalid arguments
replaces nothing.
"""

import pytest

BASELINE, SAVED = b'{"gensim_baseline": 1}\n', b'{"gensim_trace": 4}\n'
PROGRAM, LAUNCHES = b"\x7fELF and the rest", b'{"global": [8], "local": [8]}\n'


@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("run --device byt --save FILE", PROGRAM),
        ("run --device byt --save FILE true", PROGRAM),
        ("run --device byt --save-baseline FILE true", PROGRAM),
        ("run --device byt --save FILE", SAVED),
        ("run --device mistyped --save FILE -- true", SAVED),
        ("run --device byt --hide nothing --save-baseline FILE -- true", BASELINE),
        ("run --device byt --baseline FILE --save FILE -- true", SAVED),
        ("check --save-baseline FILE --global 8 --local 8", b"global,local\n8,8\n"),
        ("check --save-baseline FILE FILE", LAUNCHES),
        ("crosscheck --save FILE", PROGRAM),
        ("crosscheck --device mistyped --timeout 0 --save FILE", SAVED),
        ("dispatch --device byt --global 8 --plot FILE", PROGRAM),
        ("suggest --global 8 --plot FILE", PROGRAM),
        ("dispatch --device mistyped --global 8 --plot FILE", b"\x89PNG"),
        ("suggest --global 8 --count 0 --plot FILE", b"\x89PNG"),
    ],
)
def test_a_rejected_command_leaves_its_output_file_unchanged(gensim, write, line, content):
    file = write(content)
    assert gensim(line.replace("FILE", str(file))).status == 2
    assert file.read_bytes() == content


WRITERS = {
    "run --device byt --save FILE -- true": SAVED,
    "run --device byt --save-baseline FILE -- true": BASELINE,
    "check --global 8 --local 8 --save-baseline FILE": BASELINE,
    "crosscheck --save FILE": b'{"gensim_crosscheck": 1}',
}
OTHER_FILES = [
    b'{\n  "name": "package.json"\n}\n',
    b'{"note": "gensim_trace gensim_baseline gensim_crosscheck"}\n',
    b'{"gensim_trace": 99, "gensim_baseline": 99, "gensim_crosscheck": 99}\n',
    b'["gensim_trace", "gensim_baseline", "gensim_crosscheck"]\n',
    b"[" * 100_000,
    LAUNCHES,
]


@pytest.mark.parametrize(("line", "own_format"), WRITERS.items())
def test_a_file_of_another_kind_is_never_replaced(gensim, write, line, own_format):
    for content in [*OTHER_FILES, *(set(WRITERS.values()) - {own_format}), own_format + LAUNCHES]:
        file = write(content)
        answer = gensim(line.replace("FILE", str(file)))
        assert (answer.status, "will not replace it" in answer.err) == (2, True)
        assert file.read_bytes() == content


@pytest.mark.parametrize("content", [b"", BASELINE, b"\xef\xbb\xbf" + BASELINE[:-1] + b"\r\n\r\n"])
def test_an_empty_file_or_a_baseline_is_replaced(gensim, write, content):
    file = write(content)
    assert gensim("check --device byt --global 100 --local 16 --save-baseline", file).status == 1
    assert "misplaced-edge" in file.read_text()


@pytest.mark.parametrize("name", ["picture.svg", "picture.png", "picture.pdf", "picture"])
def test_a_plot_replaces_only_a_plot(gensim, tmp_path, matplotlib, name):
    from matplotlib.figure import Figure

    line, file = "dispatch --device byt --global 8 --plot", tmp_path / name
    assert [gensim(line, file).status for _ in range(2)] == [0, 0]
    embedding = b"%PDF-1.5\n" + file.read_bytes()
    Figure().savefig(file, format=file.suffix[1:] or "png")
    for content in (file.read_bytes(), embedding):
        file.write_bytes(content)
        assert gensim(line, file).status == 2
        assert file.read_bytes() == content
