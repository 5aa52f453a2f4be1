"""Any crash of the compiler has its lines, and each remedy for one builds."""

import re
from pathlib import Path

import pytest

from gensim import BuildError, compile_kernels
from gensim.compiler import failures, locating
from gensim.compiler.intrinsics import IDIOMS
from gensim.compiler.statements import blank_statements, split_statements
from gensim.compiler.text_search import without_comments

KERNELS = Path(__file__).with_name("kernels")
AMONG_OTHERS = """#define HALF(x) ((x) / 2)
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


def numbers_in(gensim, path):
    (entry,) = gensim("kernels --device hsw-gt2 --format json", path).json
    return [line["line"] for line in entry["lines"]]


def test_what_is_left_out_keeps_its_lines_and_its_directives():
    text = without_comments(AMONG_OTHERS)
    statements = split_statements(text)
    assert [len(each.inner) for each in statements] == [1, 1, 5]
    left = blank_statements(text, statements)
    assert (len(left), left.count("\n")) == (len(text), text.count("\n"))
    assert re.findall(r"\S.*", left) == ["#define HALF(x) ((x) / 2)", "#if 1", "#endif"]


@pytest.mark.usefixtures("compiler")
def test_a_crash_whose_cause_is_unknown_is_still_located(gensim, write, monkeypatch):
    monkeypatch.setattr(failures, "NO_INTRINSIC", "nothing says this")
    answer = gensim("kernels --device hsw-gt2", write(AMONG_OTHERS, "k.cl"))
    assert "Its last words follow" in answer.out
    assert re.findall(r"k\.cl:(\d+):", answer.out) == ["4", "10", "13"]


@pytest.mark.usefixtures("compiler")
def test_the_literals_that_matter_come_first(gensim, write):
    source = """kernel void k(global float *v) {
      float harmless = 0.5;
      v[0] = v[1] * 0.299 + harmless;
      v[2] = 0.0;
      v[3] += 0.114;
    }"""
    answer = gensim("kernels --device hsw-gt2", write(source, "k.cl"))
    assert re.findall(r"k\.cl:(\d+):|Other", answer.out) == ["3", "5", "", "2", "4"]


@pytest.mark.usefixtures("compiler")
def test_the_search_ends_in_its_time(gensim, write, monkeypatch):
    monkeypatch.setattr(locating, "SECONDS", 0)
    assert numbers_in(gensim, write(AMONG_OTHERS, "k.cl")) == []


@pytest.mark.usefixtures("compiler")
def test_a_loop_that_is_too_long_is_named_and_builds_once_it_is_rolled(gensim):
    assert numbers_in(gensim, KERNELS / "long-loop.cl") == [7, 10]
    text = (KERNELS / "long-loop.cl").read_text()
    rolled = text.replace("D D\n", "\n#pragma unroll 1\nfor (int r = 0; r < 64; r++) { B }\n")
    assert compile_kernels(rolled, "hsw-gt2")
    assert compile_kernels(text, "bdw-gt2")


def kernel_of(expression):
    arguments = "global uint *v, uint n, uint m, int i, int j"
    return f"kernel void k({arguments}) {{ v[get_global_id(0)] = {expression}; }}"


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize("name", IDIOMS)
def test_each_idiom_kills_it_and_each_remedy_builds(name):
    idiom, remedy = IDIOMS[name]
    with pytest.raises(BuildError) as caught:
        compile_kernels(kernel_of(idiom.partition("such as ")[2]), "skl-gt2")
    assert re.findall(r"llvm\.([\w.]+) ", caught.value.reason) == [name]
    assert "an older LLVM may build it" in caught.value.reason
    assert compile_kernels(kernel_of(remedy), "hsw-gt2")


@pytest.mark.usefixtures("compiler")
def test_any_other_intrinsic_is_named_and_no_file_is_left(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BuildError, match=r"lacks llvm\.bitreverse\. If the source has a __builtin"):
        compile_kernels(kernel_of("__builtin_bitreverse32(n)"), "hsw-gt2")
    assert not list(tmp_path.iterdir())
