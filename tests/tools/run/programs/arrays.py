"""Does ordinary array arithmetic with pyopencl, which builds the event wait lists itself."""

import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
a = cl.array.to_device(queue, np.arange(4096, dtype=np.float32))
b = cl.array.zeros(queue, 4096, np.float32)
for _ in range(3):
    b += a
    c = b * 2 + a
print(c.get()[:3], cl.array.sum(c).get())
