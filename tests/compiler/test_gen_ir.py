"""Which arguments a kernel writes comes from Beignet's IR, and not from const."""

import pytest

from gensim import compile_kernels

pytestmark = pytest.mark.usefixtures("compiler")


@pytest.mark.parametrize(
    ("body", "options", "written"),
    [
        ("a[0] = b[0] + c[0];", "", "a"),
        ("((global int *)c)[0] = a[0] + b[0];", "", "c"),
        ("atomic_inc(b); a[0] = c[0];", "", "ab"),
        ("vstore4((int4)(a[0] + c[0]), 0, b);", "", "b"),
        ("int own[40]; for (int i = 0; i < 40; i++) own[i] = b[i]; a[0] = own[c[0]];", "", "a"),
        ("local int shared; shared = b[0]; barrier(1); a[0] = shared + c[0];", "", "a"),
        ("a[0] = (n ? b : c)[get_global_id(0)];", "", "a"),
        ("(n ? a : b)[get_global_id(0)] = c[0];", "", "abc"),
        ("a[0] = b[0] + c[0];", "-cl-std=CL2.0", "abc"),
    ],
)
def test_the_written_arguments(body, options, written):
    source = f"kernel void k(global int *a, global int *b, global const int *c, int n) {{ {body} }}"
    kernel = compile_kernels(source, "skl-gt2", options=options)["k"]
    arguments = zip("abc", kernel.arguments, strict=False)
    assert "".join(name for name, each in arguments if not each.is_read_only) == written
