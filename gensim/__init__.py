"""Simulates how Beignet sizes OpenCL work-groups and dispatches them with GPGPU_WALKER."""

import importlib
from typing import TYPE_CHECKING, Any

from device_tables import Device, GensimError, InputError, find_device, load_tables

from .driver import max_wg_size, thread_n
from .hardware import decode
from .launch import Kernel, KernelSpec, Launch
from .simulation import Dispatch, dispatch

if TYPE_CHECKING:
    from .analysis.check import check
    from .analysis.diff import diff
    from .analysis.suggest import suggest
    from .analysis.verify import verify
    from .opencl.tracing import trace
    from .readers import read_launches

__all__ = [
    "Device",
    "Dispatch",
    "GensimError",
    "InputError",
    "Kernel",
    "KernelSpec",
    "Launch",
    "check",
    "decode",
    "diff",
    "dispatch",
    "find_device",
    "load_tables",
    "max_wg_size",
    "read_launches",
    "suggest",
    "thread_n",
    "trace",
    "verify",
]

# Loaded on first use, so that a quick question starts quickly.
_LAZY = {
    "check": ".analysis.check",
    "diff": ".analysis.diff",
    "read_launches": ".readers",
    "suggest": ".analysis.suggest",
    "trace": ".opencl.tracing",
    "verify": ".analysis.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(
            f"module 'gensim' (beignet-gensim, not the NLP library) has no attribute {name!r}"
        )
    return getattr(importlib.import_module(_LAZY[name], __name__), name)
