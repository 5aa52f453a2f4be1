"""The peer: really runs 1920x1080 at 16x8, marking each item.

Arguments: a platform, and the rounds.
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
        sys.exit("the peer did not mark each item once a round")
    print(median(times))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
