"""Tests that each value of each field of `Rules` changes the simulated driver's behaviour."""

import pytest
from attrs import evolve

from device_tables import find_revision
from device_tables.rules import RULES
from device_tables.target import target_of
from gensim import Kernel, Launch, dispatch
from gensim.driver import clEnqueueNDRangeKernel
from gensim.driver.calls import buffers, images, launches, options, queries, queues
from gensim.driver.calls.memory import NO_MEMORY, Pointer
from gensim.driver.local_memory import reserved_slm_bytes
from gensim.driver.queues.behaviour import behaviour_of
from gensim.driver.queues.detector import LONGEST_CHAIN, Detector
from gensim.driver.queues.trace import Enqueued
from tests.driver.refusal_examples import new_image


def launch(extent, local, kernel=None):
    return lambda target: dispatch(
        target.device, kernel or Kernel(), extent, local, driver=target.revision
    ).to_dict()


def limits(target):
    return [queries.cl_get_kernel_workgroup_info(target, Kernel(8, slm)) for slm in (False, True)]


def first_check_of_a_bad_launch(target):
    outcome = clEnqueueNDRangeKernel(target, Kernel(), Launch(8, 8))
    return next(launches.check_wait_list_and_arguments(target, outcome, "malformed", unset=[0]))


def shared_with_host(target):
    return [
        buffers.cl_mem_allocate(target, flags, size, Pointer(True), 0).is_userptr
        for flags, size in ((8, 64), (8, 4096), (16, 64))
    ]


def leaks_events(target):
    detector = Detector(target, lambda _: "clEnqueueNDRangeKernel")
    for n in range(1, LONGEST_CHAIN + 2):
        detector.read(Enqueued(1, 1, wait_list=(n - 1,), event=n), n)
    return detector.has_long_chain


def refuses(text):
    return lambda target: options.refused_option(target, text)


# For each rule: a base revision, the GPUs to try, and a function whose result depends on the rule.
EXAMPLES = {
    "limits_each_kernel": ("0.9", "byt", limits),
    "slm_limit": ("patch", "ivb-gt1,hsw-gt3", limits),
    "device_limit_caps": (
        "1.3.2",
        "hsw-gt2",
        lambda target: [
            queries.cl_get_kernel_workgroup_info(target, Kernel(16, slm)) for slm in (False, True)
        ],
    ),
    "oversize": ("1.3.2", "hsw-gt2", launch((32, 32), (32, 32))),
    "asserts_thread_limit": ("0.9", "ivb-gt2", launch(1024, 1024, Kernel(8))),
    "curbe_load": ("1.3.2", "hsw-gt2", launch(64, 64, Kernel(curbe_bytes=2016))),
    "asks_linux_for_eus": ("1.3.2", "chv (16 EUs)", queries.cl_get_device_info),
    "multiple_is_simd": ("1.3.2", "byt", limits),
    "warns_of_poor_local_size": ("1.3.2", "byt", launch(7, None)),
    "splits_edges": ("1.3.2", "byt", launch(50, 20)),
    "places_gen7_remainders": ("1.3.2", "byt", launch(50, 20)),
    "reserves_first_slm_word": ("1.3.2", "byt", reserved_slm_bytes),
    "checks_wait_list_early": ("1.3.2", "byt", first_check_of_a_bad_launch),
    "opencl_2_on_gen9": ("1.3.2", "skl-gt2", queries.cl_get_device_info),
    "takes_cl2_option": ("1.3.2", "skl-gt2", refuses("-cl-std=CL2.0")),
    "takes_g_option": ("1.3.2", "byt", refuses("-g")),
    "takes_quoted_spaces": ("1.3.2", "byt", refuses('-DA="a b" ')),
    "queues_have_threads": ("1.3.2", "byt", lambda t: behaviour_of(t, True)),
    "frees_awaited_events": ("1.3.2", "byt", leaks_events),
    "host_pointer_sharing": ("1.3.2", "byt", shared_with_host),
    "shares_allocated_host_memory": ("1.3.2", "byt", shared_with_host),
    "tiles_in_y_from_gen8": (
        "1.3.2",
        "skl-gt2",
        lambda t: images.cl_mem_image_init(t, new_image(), NO_MEMORY).layout,
    ),
    "image_copy_units": (
        "1.3.2",
        "byt",
        lambda t: images.cl_mem_image_init(t, new_image(), NO_MEMORY).layout,
    ),
    "any_device_type_finds_gpu": ("1.3.2", "byt", lambda t: queues.clGetDeviceIDs(t, 2)),
    "tells_spill_size": ("1.3.2", "byt", limits),
    "lists_only_own_kernels": ("1.3.2", "hsw-gt2", queries.cl_get_device_info),
}


@pytest.mark.parametrize("rule", RULES)
def test_each_value_of_a_rule_gives_a_different_answer(rule):
    name, devices, answer = EXAMPLES[rule]
    revision, values = find_revision(name), list(RULES[rule].wording)
    forks = [evolve(revision, rules=evolve(revision.rules, **{rule: value})) for value in values]
    answers = {repr([answer(target_of(gpu, fork)) for gpu in devices.split(",")]) for fork in forks}
    assert len(answers) == len(values)
