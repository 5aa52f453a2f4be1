"""Patches PyOpenCL so that PoCL imitates Beignet 1.2 on a Bay Trail GPU."""

import math
import os

import pyopencl as cl

real_enqueue = cl.enqueue_nd_range_kernel

device_info = {
    "name": "Intel(R) HD Graphics Bay Trail-T",
    "version": "OpenCL 1.2 beignet 1.2",
    "driver_version": "1.2",
    "max_compute_units": 4,
    "max_clock_frequency": 1000,
    "max_work_group_size": 256,
    "max_work_item_sizes": [256] * 3,
    "local_mem_size": 65536,
}
for name, width in zip(
    "char short int long float double half".split(), (16, 8, 4, 2, 4, 0, 0), strict=False
):
    device_info["preferred_vector_width_" + name] = width
for name, value in device_info.items():
    setattr(cl.Device, name, value)
cl.Platform.version = "OpenCL 1.2 beignet 1.2"
cl.Kernel.get_work_group_info = lambda _, query, device: (
    256 if query == cl.kernel_work_group_info.WORK_GROUP_SIZE else int(os.environ["OCL_SIMD_WIDTH"])
)


def refuse(error_code):
    raise type("Refusal", (cl.Error,), {"code": error_code})()


def enqueue(queue, kernel, global_size, local, offset):
    # Without a local size, use the size that Beignet chooses for this global size.
    local = local or {1000: (50,), 97: (1,), 60: (60, 2), 12: (12, 10, 1)}[global_size[0]]
    if any(n == 0 or g % n for g, n in zip(global_size, local, strict=False)):
        refuse(-54)
    if math.prod(local) > 256:
        refuse(1)  # Beignet returns 1, which is not an OpenCL error code.
    return real_enqueue(queue, kernel, global_size, local, offset)


cl.enqueue_nd_range_kernel = enqueue
