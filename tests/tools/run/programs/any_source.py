"""Launches the only kernel in a file. Arguments: FILE, number of buffers, number of integers."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
(kernel,) = cl.Program(context, Path(sys.argv[1]).read_text()).build().all_kernels()
buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096) for _ in range(int(sys.argv[2]))]
kernel(queue, (16,), (16,), *buffers, *[np.int32(1)] * int(sys.argv[3])).wait()
