"""A child process that launches one kernel for each line of JSON on its standard input.

The first argument is the kernels' source file. For each launch, the process prints the error code
and the kernel's work-group limits, unless the launch crashes it.
"""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
context = cl.Context(next(p for p in cl.get_platforms() if "beignet" in p.version).get_devices())
signal.signal(signal.SIGFPE, signal.SIG_DFL)  # Remove PoCL's handler, which hides the crash.
queue, out = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
program = cl.Program(context, Path(sys.argv[1]).read_text()).build(cache_dir=False)
info = cl.kernel_work_group_info
print("ready", file=answers)

for line in sys.stdin:
    name, local_args, extent, local, offset = json.loads(line)
    kernel = cl.Kernel(program, name)
    scalar = np.zeros(16, np.float32) if name == "wide_arguments" else np.int32(1)
    kernel.set_args(
        out, *(list(map(cl.LocalMemory, local_args)) or [scalar] * (kernel.num_args - 1))
    )
    queries = info.WORK_GROUP_SIZE, info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE
    limits = [kernel.get_work_group_info(query, queue.device) for query in queries]
    try:
        cl.enqueue_nd_range_kernel(queue, kernel, extent, local, offset).wait()
        status = 0
    except cl.Error as error:
        status = error.code
    print(json.dumps([status, *limits]), file=answers)
