"""Simulates how Beignet sizes OpenCL work-groups and dispatches them with GPGPU_WALKER."""

from device_tables import Device, GensimError, InputError, find_device

from .driver import max_wg_size, thread_n
from .hardware import decode
from .launch import Kernel, KernelSpec, Launch
from .simulation import Dispatch, dispatch

__all__ = [
    "Device",
    "Dispatch",
    "GensimError",
    "InputError",
    "Kernel",
    "KernelSpec",
    "Launch",
    "decode",
    "dispatch",
    "find_device",
    "max_wg_size",
    "thread_n",
]
