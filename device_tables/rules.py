"""The behaviours that differ between revisions, with the text that `gensim diff` prints."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from attrs import field, fields, frozen

from .errors import either, must_be


class Rule(NamedTuple):
    """The description of one field of `Rules`, as `gensim diff` prints it."""

    subject: str
    """The name of the behaviour. `gensim diff` prints it before the old and new wording."""
    wording: Mapping[Any, str]
    """The text for each possible value of the rule. The first value is that of Beignet 0.9."""
    affects_launches: bool
    """Whether the rule affects how a work-group is sized or dispatched."""


def _launch_rule(subject: str, wording: Mapping[Any, str]) -> Any:
    return field(default=next(iter(wording)), metadata={Rule: Rule(subject, wording, True)})


def _call_rule(subject: str, wording: Mapping[Any, str]) -> Any:
    return field(default=next(iter(wording)), metadata={Rule: Rule(subject, wording, False)})


@frozen(cache_hash=True)
class Rules:
    """The behaviour of one revision of Beignet.

    The defaults describe Beignet 0.9. revisions.toml records the commit that changed each rule.
    """

    limits_each_kernel: bool = _launch_rule(
        "a work-group's size is checked against",
        {False: "the device's limit", True: "the kernel's limit"},
    )
    slm_limit: Literal["device", "subslice", "subslice-to-64"] = _launch_rule(
        "the work-group limit of a kernel with SLM is based on",
        {
            "device": "the device's limit",
            "subslice": "a subslice's threads",
            "subslice-to-64": "a subslice's threads, up to 64",
        },
    )
    device_limit_caps: Literal["none", "slm", "all"] = _launch_rule(
        "the device's work-group limit also caps",
        {"none": "no kernel", "slm": "kernels with SLM", "all": "every kernel"},
    )
    oversize: Literal["invalid-work-item-size", "exit", "returns-1"] = _launch_rule(
        "a work-group that is too large",
        {
            "invalid-work-item-size": "returns -55 (CL_INVALID_WORK_ITEM_SIZE)",
            "exit": 'prints "error occured." and ends the program with exit(-1)',
            "returns-1": "returns 1, which is not an OpenCL error code",
        },
    )
    asserts_thread_limit: bool = _launch_rule(
        "a work-group of more than 64 threads", {False: "loses threads silently", True: "aborts"}
    )
    curbe_load: Literal["64-threads", "gpu-threads", "clamped"] = _launch_rule(
        "thread payloads (the CURBE) are loaded for",
        {
            "64-threads": "64 threads, into 480 registers",
            "gpu-threads": "all of the GPU's threads, into 480 registers",
            "clamped": "64 threads, or as many as fit",
        },
    )
    asks_linux_for_eus: bool = _launch_rule(
        "the EU and subslice counts come from", {False: "Beignet's device table", True: "Linux"}
    )
    multiple_is_simd: bool = _launch_rule(
        "the preferred work-group size multiple", {False: "16", True: "the SIMD width"}
    )
    warns_of_poor_local_size: bool = _launch_rule(
        "when Beignet chooses a local size that is not a multiple of 8",
        {False: "it prints nothing", True: "it prints a warning"},
    )
    splits_edges: bool = _launch_rule(
        "a local size that does not divide the global size",
        {
            False: "returns -54, as does a local size of 0",
            True: "runs with remainder work-groups, and a local size of 0 crashes with SIGFPE",
        },
    )
    places_gen7_remainders: bool = _launch_rule(
        "before Broadwell, a remainder's walker command starts",
        {False: "at work-group 0", True: "after the full work-groups"},
    )
    reserves_first_slm_word: bool = _launch_rule(
        "a kernel's __local variables start", {False: "at byte 0", True: "at byte 4"}
    )
    checks_wait_list_early: bool = _call_rule(
        "a launch's wait list is checked", {False: "last", True: "before the kernel's arguments"}
    )
    opencl_2_on_gen9: bool = _call_rule("the OpenCL version on Gen9", {False: "1.2", True: "2.0"})
    takes_cl2_option: bool = _call_rule(
        "the build option -cl-std=CL2.0", {False: "is refused", True: "is accepted on Gen9"}
    )
    takes_g_option: bool = _call_rule(
        "the build option -g", {False: "is refused", True: "is ignored"}
    )
    takes_quoted_spaces: bool = _call_rule(
        "a space between double quotes in the build options",
        {False: "splits the option, so the build fails", True: "is part of the option"},
    )
    queues_have_threads: bool = _call_rule(
        "a command whose wait list has not completed",
        {
            False: "blocks the enqueue call, unless the command is waiting for a user event",
            True: "is passed to the queue's thread, and clFlush waits until it is submitted",
        },
    )
    frees_awaited_events: bool = _call_rule(
        "the events that a command has waited for",
        {True: "are freed", False: "are kept until the command's own event is freed"},
    )
    host_pointer_sharing: Literal["never", "pages", "cache-lines"] = _call_rule(
        "the GPU uses a CL_MEM_USE_HOST_PTR buffer without copying it",
        {
            "never": "never",
            "pages": "if the buffer consists of whole pages",
            "cache-lines": "if the buffer consists of whole cache lines",
        },
    )
    shares_allocated_host_memory: bool = _call_rule(
        "a CL_MEM_ALLOC_HOST_PTR buffer",
        {False: "uses the GPU's own memory", True: "uses host memory shared with the GPU"},
    )
    tiles_in_y_from_gen8: bool = _call_rule(
        "images on Broadwell and later use", {False: "X tiling", True: "Y tiling"}
    )
    image_copy_units: Literal["1", "16-for-2d", "16-or-4"] = _call_rule(
        "a copy between an image and a buffer moves",
        {
            "1": "one byte at a time",
            "16-for-2d": "16 bytes at a time for an aligned 2D image, and otherwise one",
            "16-or-4": "16 or 4 bytes at a time if it is aligned, and otherwise one",
        },
    )
    any_device_type_finds_gpu: bool = _call_rule(
        "clGetDeviceIDs, asked for a CPU", {False: "finds no device", True: "returns the GPU"}
    )
    tells_spill_size: bool = _call_rule(
        "the query CL_KERNEL_SPILL_MEM_SIZE_INTEL",
        {False: "is not supported", True: "is supported"},
    )
    lists_only_own_kernels: bool = _call_rule(
        "the built-in motion estimation kernel is listed",
        {False: "on every GPU", True: "only on GPUs that support it"},
    )

    def __attrs_post_init__(self) -> None:
        for name, rule in RULES.items():
            value = getattr(self, name)
            if not any(type(value) is type(choice) and value == choice for choice in rule.wording):
                choices = (str(choice).lower() for choice in rule.wording)
                raise must_be(f"the rule {name}", either(choices), value)


RULES: Mapping[str, Rule] = {
    attribute.name: attribute.metadata[Rule] for attribute in fields(Rules)
}
"""The description of each field of `Rules`, by field name."""
