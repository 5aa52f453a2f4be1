"""The behaviour that differs between revisions."""

from typing import Literal, get_args

from attrs import fields_dict, frozen

from .errors import either, must_be


@frozen(cache_hash=True)
class Rules:
    """One revision's behaviour.

    The defaults are 0.9's, and revisions.toml says which commit changed what.
    """

    limits_each_kernel: bool = False
    """cl_get_kernel_max_wg_sz exists. Without it a group is held against the device's limit."""
    slm_limit: Literal["device", "subslice", "subslice-to-64"] = "device"
    device_limit_caps: Literal["none", "slm", "all"] = "none"
    """The kernels whose limit is cut down to the device's."""
    oversize: Literal["invalid-work-item-size", "exit", "returns-1"] = "invalid-work-item-size"
    asserts_thread_limit: bool = False
    curbe_load: Literal["64-threads", "gpu-threads", "clamped"] = "64-threads"
    asks_linux_for_eus: bool = False
    multiple_is_simd: bool = False
    warns_of_poor_local_size: bool = False
    splits_edges: bool = False
    """A local size need not divide the global size: the remainders get walkers of their own."""
    reserves_first_slm_word: bool = False
    """A kernel's __local variables start at byte 4, so that none has the address 0."""
    opencl_2_on_gen9: bool = False
    plain_call_gives_out_of_order_queue: bool = False
    """The call is clCreateCommandQueue.

    From 1.3.0, clCreateCommandQueueWithProperties always gives one.
    """
    keeps_queues_in_order: bool = True
    """Otherwise, once a command of an in-order queue waits for an unfinished event, later ones
    overtake it.
    """
    takes_cl2_option: bool = False
    """The build option -cl-std=CL2.0, on Gen9."""
    takes_g_option: bool = False

    def __attrs_post_init__(self) -> None:
        for name, rule in fields_dict(Rules).items():
            choices = get_args(rule.type) or (False, True)
            value = getattr(self, name)
            if not any(type(value) is type(choice) and value == choice for choice in choices):
                raise must_be(f"the rule {name}", either(choices), value)
