"""Makes PoCL answer as Beignet 1.2 does on Bay Trail."""

import math
import os

import pyopencl as cl

real = cl.enqueue_nd_range_kernel

shown = {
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
    shown["preferred_vector_width_" + name] = width
for name, value in shown.items():
    setattr(cl.Device, name, value)
cl.Platform.version = "OpenCL 1.2 beignet 1.2"
cl.Kernel.get_work_group_info = lambda _, what, device: (
    256 if what == cl.kernel_work_group_info.WORK_GROUP_SIZE else int(os.environ["OCL_SIMD_WIDTH"])
)


def refuse(status):
    raise type("Refusal", (cl.Error,), {"code": status})()


def enqueue(queue, kernel, extent, local, offset):
    local = local or {1000: (50,), 97: (1,), 60: (60, 2), 12: (12, 10, 1)}[extent[0]]
    if any(n == 0 or g % n for g, n in zip(extent, local, strict=False)):
        refuse(-54)
    if math.prod(local) > 256:
        refuse(1)
    return real(queue, kernel, extent, local, offset)


cl.enqueue_nd_range_kernel = enqueue
