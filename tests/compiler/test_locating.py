"""Tests that a compiler crash is traced to source lines, and that the workarounds build."""

import re
from pathlib import Path

import pytest

from gensim import BuildError, compile_kernels
from gensim.compiler import failures, locating
from gensim.compiler.intrinsics import IDIOMS
from gensim.compiler.statements import blank_statements, split_statements
from gensim.compiler.text_search import without_comments

KERNELS = Path(__file__).with_name("kernels")
CRASH_AMONG_VALID_CODE = """#define HALF(x) ((x) / 2)
float unused(float x) { return sin(x); } // a stray { in a comment
kernel void first(global float *v) { v[0] = unused(v[1]); }
kernel void second(global uint *v, uint n) {
  uint sum = HALF(n);
  for (int i = 0; i < 4; i++) {
    sum += v[i];
  }
#if 1
  uint lower = n - 1;
#endif
  v[9] = sum;
  v[8] = (n & lower) == 0;
}
"""


def located_line_numbers(gensim, path):
    (entry,) = gensim("kernels --device hsw-gt2 --format json", path).json
    return [line["line"] for line in entry["lines"]]


def test_blanking_statements_keeps_line_numbers_and_directives():
    text = without_comments(CRASH_AMONG_VALID_CODE)
    statements = split_statements(text)
    assert [len(statement.inner) for statement in statements] == [1, 1, 5]
    blanked = blank_statements(text, statements)
    assert (len(blanked), blanked.count("\n")) == (len(text), text.count("\n"))
    assert re.findall(r"\S.*", blanked) == ["#define HALF(x) ((x) / 2)", "#if 1", "#endif"]


@pytest.mark.usefixtures("compiler")
def test_a_crash_whose_cause_is_unknown_is_still_located(gensim, write, monkeypatch):
    monkeypatch.setattr(failures, "NO_INTRINSIC", "a pattern that never matches")
    answer = gensim("kernels --device hsw-gt2", write(CRASH_AMONG_VALID_CODE, "k.cl"))
    assert "The compiler output follows" in answer.out
    assert re.findall(r"k\.cl:(\d+):", answer.out) == ["4", "10", "13"]


@pytest.mark.usefixtures("compiler")
def test_literals_that_crash_the_compiler_are_listed_before_harmless_literals(gensim, write):
    source = """kernel void k(global float *v) {
      float harmless = 0.5;
      v[0] = v[1] * 0.299 + harmless;
      v[2] = 0.0;
      v[3] += 0.114;
    }"""
    answer = gensim("kernels --device hsw-gt2", write(source, "k.cl"))
    assert re.findall(r"k\.cl:(\d+):|Other", answer.out) == ["3", "5", "", "2", "4"]


@pytest.mark.usefixtures("compiler")
def test_the_search_for_crashing_lines_stops_at_its_time_limit(gensim, write, monkeypatch):
    monkeypatch.setattr(locating, "SECONDS", 0)
    assert located_line_numbers(gensim, write(CRASH_AMONG_VALID_CODE, "k.cl")) == []


@pytest.mark.usefixtures("compiler")
def test_an_overlong_loop_is_located_and_builds_with_an_inner_loop(gensim):
    assert located_line_numbers(gensim, KERNELS / "long-loop.cl") == [7, 10]
    text = (KERNELS / "long-loop.cl").read_text()
    rolled = text.replace("D D\n", "\n#pragma unroll 1\nfor (int r = 0; r < 64; r++) { B }\n")
    assert compile_kernels(rolled, "hsw-gt2")
    assert compile_kernels(text, "bdw-gt2")


def kernel_source(expression):
    arguments = "global uint *v, uint n, uint m, int i, int j"
    return f"kernel void k({arguments}) {{ v[get_global_id(0)] = {expression}; }}"


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("name", IDIOMS)
def test_each_idiom_crashes_the_compiler_and_its_workaround_builds(name):
    idiom, workaround = IDIOMS[name]
    with pytest.raises(BuildError) as caught:
        compile_kernels(kernel_source(idiom.partition("such as ")[2]), "skl-gt2")
    assert re.findall(r"llvm\.([\w.]+) ", caught.value.reason) == [name]
    assert "an older LLVM may build it" in caught.value.reason
    assert compile_kernels(kernel_source(workaround), "hsw-gt2")


@pytest.mark.usefixtures("compiler")
def test_an_intrinsic_with_no_known_idiom_is_reported_and_no_file_is_left(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(
        BuildError, match=r"lacks llvm\.bitreverse\. If the source calls a __builtin"
    ):
        compile_kernels(kernel_source("__builtin_bitreverse32(n)"), "hsw-gt2")
    assert not list(tmp_path.iterdir())
