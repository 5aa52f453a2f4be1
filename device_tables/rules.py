"""The behaviour that differs between revisions, each rule with the words that `diff` has for it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from attrs import field, fields, frozen

from .errors import either, must_be


class Rule(NamedTuple):
    """How a field of `Rules` is told."""

    subject: str
    wording: Mapping[Any, str]
    """By each value that the rule can have. The first is 0.9's."""
    affects_launches: bool
    """Whether it bears on how a group is sized or dispatched."""


def _of_launches(subject: str, wording: Mapping[Any, str]) -> Any:
    return field(default=next(iter(wording)), metadata={Rule: Rule(subject, wording, True)})


def _of_other_calls(subject: str, wording: Mapping[Any, str]) -> Any:
    return field(default=next(iter(wording)), metadata={Rule: Rule(subject, wording, False)})


@frozen(cache_hash=True)
class Rules:
    """One revision's behaviour.

    The defaults are 0.9's, and revisions.toml says which commit changed what.
    """

    limits_each_kernel: bool = _of_launches(
        "a group is held against", {False: "the device's limit", True: "the kernel's limit"}
    )
    slm_limit: Literal["device", "subslice", "subslice-to-64"] = _of_launches(
        "a kernel's limit with SLM follows",
        {
            "device": "the device's limit",
            "subslice": "a subslice's threads",
            "subslice-to-64": "a subslice's threads, up to 64",
        },
    )
    device_limit_caps: Literal["none", "slm", "all"] = _of_launches(
        "the device's limit caps the limit of",
        {"none": "no kernel", "slm": "kernels with SLM", "all": "every kernel"},
    )
    oversize: Literal["invalid-work-item-size", "exit", "returns-1"] = _of_launches(
        "an oversize group",
        {
            "invalid-work-item-size": "returns -55 (CL_INVALID_WORK_ITEM_SIZE)",
            "exit": 'prints "error occured." and ends the program with exit(-1)',
            "returns-1": "returns 1, which is not an OpenCL error code",
        },
    )
    asserts_thread_limit: bool = _of_launches(
        "a group of over 64 threads", {False: "loses threads silently", True: "aborts"}
    )
    curbe_load: Literal["64-threads", "gpu-threads", "clamped"] = _of_launches(
        "payloads are loaded for",
        {
            "64-threads": "64 threads, into 480 registers",
            "gpu-threads": "the GPU's threads, into 480 registers",
            "clamped": "64 threads, or as many as fit",
        },
    )
    asks_linux_for_eus: bool = _of_launches(
        "EU and subslice counts", {False: "from its own table", True: "from Linux"}
    )
    multiple_is_simd: bool = _of_launches(
        "the preferred multiple", {False: "16", True: "the SIMD width"}
    )
    warns_of_poor_local_size: bool = _of_launches(
        "a poor choice of local size", {False: "is silent", True: "warns"}
    )
    splits_edges: bool = _of_launches(
        "a local size that does not divide",
        {
            False: "returns -54, as does a zero",
            True: "is split into body and edges, and a zero dies of SIGFPE",
        },
    )
    reserves_first_slm_word: bool = _of_launches(
        "a kernel's __local variables start", {False: "at byte 0", True: "at byte 4"}
    )
    checks_wait_list_early: bool = _of_other_calls(
        "a launch's wait list is checked", {False: "last", True: "before its arguments"}
    )
    opencl_2_on_gen9: bool = _of_other_calls(
        "the OpenCL version on Gen9", {False: "1.2", True: "2.0"}
    )
    takes_cl2_option: bool = _of_other_calls(
        "the build option -cl-std=CL2.0", {False: "is refused", True: "is taken on Gen9"}
    )
    takes_g_option: bool = _of_other_calls(
        "the build option -g", {False: "is refused", True: "is ignored"}
    )
    takes_quoted_spaces: bool = _of_other_calls(
        "a space between double quotes in the build options",
        {False: "splits the option, so the build fails", True: "is part of the option"},
    )
    queues_have_threads: bool = _of_other_calls(
        "a command whose events have not ended",
        {
            False: "is waited for in its call, unless a user event holds it",
            True: "is left to the queue's thread, and clFlush waits until that has submitted it",
        },
    )
    frees_awaited_events: bool = _of_other_calls(
        "the events that a command has waited for",
        {True: "are freed", False: "last as long as its own"},
    )
    host_pointer_sharing: Literal["never", "pages", "cache-lines"] = _of_other_calls(
        "the GPU uses a CL_MEM_USE_HOST_PTR buffer in place",
        {
            "never": "never",
            "pages": "if it is whole pages",
            "cache-lines": "if it is whole cache lines",
        },
    )
    shares_allocated_host_memory: bool = _of_other_calls(
        "a CL_MEM_ALLOC_HOST_PTR buffer", {False: "is the GPU's own", True: "is the host's pages"}
    )
    tiles_in_y_from_gen8: bool = _of_other_calls(
        "images from Broadwell on are tiled", {False: "in X", True: "in Y"}
    )
    any_device_type_finds_gpu: bool = _of_other_calls(
        "clGetDeviceIDs, asked for a CPU", {False: "finds none", True: "gives the GPU"}
    )
    tells_spill_size: bool = _of_other_calls(
        "CL_KERNEL_SPILL_MEM_SIZE_INTEL", {False: "is unknown", True: "is answered"}
    )
    lists_only_own_kernels: bool = _of_other_calls(
        "motion estimation is among the built-in kernels",
        {False: "on every GPU", True: "only where the GPU has it"},
    )

    def __attrs_post_init__(self) -> None:
        for name, rule in RULES.items():
            value = getattr(self, name)
            if not any(type(value) is type(each) and value == each for each in rule.wording):
                choices = (str(each).lower() for each in rule.wording)
                raise must_be(f"the rule {name}", either(choices), value)


RULES: Mapping[str, Rule] = {each.name: each.metadata[Rule] for each in fields(Rules)}
"""By the name of the field."""
