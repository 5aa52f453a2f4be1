"""Shared setup for the Python test programs: a queue on the GPU, and a kernel that counts how
often each work-item runs.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = (
    "typedef float real; kernel void count(global int *c, real x) { c[get_global_id(0)] += x; }"
)
ONE = np.float32(1)

context = cl.Context(dev_type=cl.device_type.GPU)
queue, device = cl.CommandQueue(context), context.devices[0]
counts = cl.array.to_device(queue, np.zeros(2048, np.int32))
count = cl.Program(context, SOURCE).build().count


def launch(extent, local, step=ONE, kernel=count):
    kernel(queue, (extent,), (local,), counts.data, step)
    print(counts.get()[:20].tolist(), flush=True)
