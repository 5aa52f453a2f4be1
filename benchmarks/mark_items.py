"""The baseline for `dispatch`: runs a 1920x1080 launch in 16x8 work-groups on a real driver.

The kernel marks each work-item. The arguments are part of a platform's name and the number of
rounds. The script prints the median time of a round in seconds.
"""

import sys
import time
from statistics import median

import numpy as np
import pyopencl as cl

EXTENT, LOCAL = (1920, 1080), (16, 8)
SOURCE = """kernel void mark(global int *marks) {
  atomic_inc(marks + get_global_id(1) * get_global_size(0) + get_global_id(0));
}"""


def main(platform_name: str, rounds: int) -> None:
    platform = next(platform for platform in cl.get_platforms() if platform_name in platform.name)
    context = cl.Context(platform.get_devices()[:1])
    queue, mark = cl.CommandQueue(context), cl.Kernel(cl.Program(context, SOURCE).build(), "mark")
    marks = np.zeros(EXTENT, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=marks)
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        mark(queue, EXTENT, LOCAL, buffer).wait()
        times.append(time.perf_counter() - start)
    cl.enqueue_copy(queue, marks, buffer)
    if not (marks == rounds).all():
        sys.exit("the OpenCL driver did not run each work-item exactly once per round")
    print(median(times))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
