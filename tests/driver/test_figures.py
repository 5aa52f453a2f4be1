"""Tests boundary values of the driver's limits, and the layout of local memory."""

import pytest

from device_tables.target import target_of
from gensim import InputError, Kernel, dispatch, load_tables, max_wg_size, thread_n
from gensim.driver import cl_curbe_fill
from gensim.driver.local_memory import adjust_slm_for_revision
from gensim.launch import LocalArgument


@pytest.mark.parametrize(
    ("driver", "kernel", "sizes", "stop"),
    [
        ("1.2.1", Kernel(), (10, 0), ("zero-local", 0, 0)),
        ("1.2.1", Kernel(), ((10, 1), (4, 1)), ("divides", 0, 0)),
        ("1.3.2", Kernel(), (513, 513), ("oversize", 513, 512)),
        ("0.9", Kernel(8, True), (513, 513), ("half-slice", 513, 512)),
        ("1.3.2", Kernel(scratch_bytes=2**21 + 1), (8, 8), ("scratch", 2**21 + 1, 2**21)),
        ("1.3.2", Kernel(slm_bytes=65537), (8, 8), ("local-memory", 65537, 65536)),
        ("4a60269c", Kernel(8, True), (513, 513), ("assertion", 65, 64)),
    ],
)
def test_a_refusal_reports_the_amount_and_the_limit(driver, kernel, sizes, stop):
    found = dispatch("hsw-gt2", kernel, *sizes, driver=driver).outcome.stop
    assert (found.check, found.amount, found.limit) == stop


def test_max_wg_size_returns_an_integer():
    assert repr(max_wg_size("hsw-gt2", 8, True, "4a60269c")) == "560"


def test_thread_n_accepts_every_possible_work_group_size():
    assert [thread_n(0, 8), thread_n(2**60, 16)] == [0, 2**56]
    with pytest.raises(InputError, match=r"^local size must be"):
        thread_n(2**60 + 1, 8)


@pytest.mark.parametrize(("driver", "sizes"), [("1.2.1", [0, 0, 0, 64]), ("1.3.2", [0, 1, 4, 68])])
def test_the_first_word_of_slm_is_reserved_only_from_1_3_0(driver, sizes):
    target = target_of("hsw-gt2", driver)
    assert [
        adjust_slm_for_revision(target, Kernel(slm_bytes=n)).slm_bytes for n in (0, 1, 4, 68)
    ] == sizes


def test_each_local_argument_is_aligned_and_counted_if_the_kernel_uses_it():
    arguments = [LocalArgument(0, 16, True), LocalArgument(1, 64, False), LocalArgument(2, 4, True)]
    kernel = Kernel(slm_bytes=5, local_args=arguments)
    filled = cl_curbe_fill(kernel, [50, 1000, 3])
    assert (filled.slm_bytes, filled.local_args) == (128 + 3, ())
    with pytest.raises(InputError) as error:
        cl_curbe_fill(kernel, [1])
    assert str(error.value) == (
        "local_args must be 3 sizes, one for each __local argument of the kernel, not [1]"
    )


def test_a_fork_of_0_9_with_later_rules_or_gpus_keeps_its_other_behaviour(write):
    def fork(text):
        return load_tables(write(f'format = 2\nbased_on = "{text}'))

    for rule in ("subslice", "subslice-to-64"):
        one_subslice = fork(f'patch"\n[[change]]\nsummary = "Mine"\nrules.slm_limit = "{rule}"')
        assert max_wg_size("ivb-gt1", 8, True, one_subslice) == 36 * 8
    newer = fork('0.9"\n[devices.mine]\nlike = "hsw-gt2"\ngeneration = 8')
    assert dispatch("mine", Kernel(8), 1024, 1024, driver=newer).work_items.dropped == 512
