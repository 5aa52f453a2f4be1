"""The behaviour that differs between revisions."""

from typing import Literal

from attrs import frozen


@frozen(cache_hash=True)
class Rules:
    """The defaults are Beignet 0.9. revisions.toml says which commit changed what."""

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
