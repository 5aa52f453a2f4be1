"""Tests the text searches that inspect OpenCL C source without running the compiler."""

import pytest

from gensim.compiler.text_search import kernel_names, may_have_program_variables, may_use_slm


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ('printf("http://x"); barrier(1);', ""),
        ('printf("/*"); barrier(1); /* */', ""),
        ("char c = '\"'; barrier(1); // \"", ""),
        ("SYNC;", "-DSYNC=barrier(2/2)"),
        ("SPACE int *p;", "-DSPACE=__local"),
        ("wait_group_events(1, &e);", ""),
        ("work_group_all(1);", ""),
        ("bar\\\nrier(1);", ""),
        ("#define J(a, b) a##b\nJ(bar, rier)(1);", ""),
        ('# include "other.h"', ""),
        ("// old Mac\rbarrier(1);", ""),
        ("", ""),
    ],
)
def test_a_source_that_could_hide_a_barrier_or_local_memory_may_use_slm(source, options):
    assert may_use_slm(source, options)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {}", ""),
        ("int n = get_local_id(0); // no barrier /* or local */", "-I /usr/local/include"),
    ],
)
def test_similar_names_comments_and_include_paths_do_not_count_as_slm_use(source, options):
    assert not may_use_slm(source, options)


@pytest.mark.parametrize(
    ("text", "has_variable"),
    [
        ("global int total;", True),
        ("int counts[4] = {1, 2};", True),
        ("struct pair { int a; } first;", True),
        ("void f() { static global int calls = 0; }", True),
        (
            "constant int table[] = {1, 2}; typedef int whole; struct pair { int a; }; enum { A };",
            False,
        ),
        ("int f(global int *p); static int g(int x) { int y = x; return y; }", False),
    ],
)
def test_static_and_program_scope_variables_are_detected(text, has_variable):
    assert (
        may_have_program_variables(f"{text}\nkernel void k(global int *o) {{ int n = 1; }}")
        == has_variable
    )


def test_the_search_for_kernel_names_skips_attributes_and_comments():
    text = (
        "// kernel void no()\n__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void one() "
        "{} kernel void two ()"
    )
    assert kernel_names(text) == ["one", "two"]
