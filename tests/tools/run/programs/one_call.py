"""Makes a valid launch, and then runs the entry of CALLS that the command line names.

If a call is refused, the script prints the error code.
"""

import sys

import numpy as np
import pyopencl as cl
from common import SOURCE, context, count, counts, device, launch, queue

FORMAT = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
CALLS = {
    "none": lambda: None,
    "stripe": lambda: launch(20, 16),
    "oversize": lambda: launch(1024, 1024),
    "zero": lambda: launch(8, 0),
    "too large to judge": lambda: launch(2**60, 8),
    "argument": lambda: launch(8, 8, np.float64(1)),
    "unset": lambda: cl.enqueue_nd_range_kernel(
        queue, cl.Kernel(count.program, "count"), (8,), (8,)
    ),
    "buffer": lambda: cl.Buffer(context, cl.mem_flags.READ_WRITE, 5 * 2**30),
    "image": lambda: cl.create_image(context, cl.mem_flags.READ_WRITE, FORMAT, (10000, 2)),
    "no bytes": lambda: cl.enqueue_copy(queue, np.zeros(0), counts.data),
    "clone": count.clone,
    "rejected": lambda: cl.Program(context, "nonsense").build(),
    "double": lambda: cl.Program(context, SOURCE.replace("float", "double")).build(),
    "linked": lambda: launch(
        20, 16, kernel=cl.link_program(context, [cl.Program(context, SOURCE).compile()]).count
    ),
    "binary": lambda: launch(
        20, 16, kernel=cl.Program(context, [device], count.program.binaries).build().count
    ),
}

launch(8, 8)
try:
    CALLS[sys.argv[1]]()
except cl.Error as error:
    print("status", error.code)
