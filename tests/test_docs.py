"""The examples in the README and the manual do what they show."""

import doctest
import pkgutil
import re
import sys
from pathlib import Path

import pytest

from device_tables.checks import checks
from gensim.tools.check.codes import all_codes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return {page.name: pattern.findall(page.read_text(encoding="utf-8")) for page in PAGES}


COMMANDS = [
    example.split("\n", 1)
    for found in blocks("console").values()
    for block in found
    for example in re.split(r"^\$ gensim ", block, flags=re.MULTILINE)[1:]
]


def example(line, shown):
    is_slow = line.startswith(("run ", "verify ")) or ".cl" in line
    return pytest.param(line, shown, id=line, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize(("line", "shown"), [example(*each) for each in COMMANDS])
def test_commands(gensim, monkeypatch, request, tmp_path, line, shown):
    monkeypatch.chdir(ROOT)
    if line.startswith("run ") or ".cl" in line:
        request.getfixturevalue("compiler")
    if line.startswith("run "):
        for name, flags in (("stripe", ["-g"]), ("fixed", ["-DFIXED"])):
            (tmp_path / name).symlink_to(
                request.getfixturevalue("c_program")("docs/examples/stripe.c", *flags)
            )
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PYTEST_CURRENT_TEST", "")
    printed = gensim(line).out
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert shown.strip()
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.parametrize(
    "example_text", [pytest.param("".join(b), id=page) for page, b in blocks("pycon").items() if b]
)
def test_python_examples(example_text):
    if "hypothesis" in example_text and sys.version_info < (3, 11):
        pytest.skip("this doctest takes the last note of an exception for its name")
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(example_text, {}, "docs", None, 0)
    )
    assert result.failed == 0
    assert result.attempted > 0


def test_the_tables_shown_are_the_example_files():
    assert set(blocks("toml")["forks.md"]) == {
        path.read_text() for path in ROOT.glob("docs/examples/*.toml")
    }


def test_each_tabled_defect_shows(gensim):
    commands = re.findall(
        r"\| `(--driver [^`]*)` \|", (ROOT / "docs/defects.md").read_text(encoding="utf-8")
    )
    runs = [gensim(f"dispatch --device byt --format json {flags}").json for flags in commands]
    assert [(run["verdict"], run["status"], len(run["hazards"])) for run in runs] == [
        ("crashes", None, 0),
        ("refused", 1, 0),
        ("crashes", None, 0),
        ("runs", 0, 1),
        ("refused", -54, 0),
        ("wrong", 0, 1),
    ]


def test_the_table_of_codes_is_complete():
    table = (ROOT / "docs/codes.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(.*?)` \| .* \| (.*) \|$", table)
    assert [code for code, _ in rows] == all_codes()
    for code, cause in rows:
        if check := checks().get(code):
            assert check.cause.replace("`", "").startswith(cause.replace("`", ""))


def test_the_layout_names_every_package_and_module_at_the_top():
    names = [f"`gensim.{module.name}`" for module in pkgutil.iter_modules([str(ROOT / "gensim")])]
    assert [name for name in names if name not in (ROOT / "docs/development.md").read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        text = (page.parent / (path or page.name)).read_text(encoding="utf-8", errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
