import pytest

from gensim.compiler.text_search import may_use_slm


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
def test_it_errs_only_towards_unknown(source, options):
    assert may_use_slm(source, options)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {}", ""),
        ("int n = get_local_id(0); // no barrier /* or local */", "-I /usr/local/include"),
    ],
)
def test_what_it_can_clear(source, options):
    assert not may_use_slm(source, options)
