"""Makes failing calls from a thread, from a loop, and through a pyopencl helper. The test finds
each calling line by the comment at the end of the line.
"""

import contextlib
import threading

import numpy as np
import pyopencl as cl
from common import ONE, count, counts, queue


def oversize():
    with contextlib.suppress(cl.Error):
        count(queue, (1024,), (1024,), counts.data, ONE)  # the thread's line


count(queue, (8,), (8,), counts.data, ONE)
thread = threading.Thread(target=oversize)
thread.start()
thread.join()
for _ in range(2):
    count(queue, (20,), (16,), counts.data, ONE)  # the stripe's first line
count(queue, (20,), (16,), counts.data, ONE)  # the stripe's second line
with contextlib.suppress(cl.Error):
    cl.enqueue_copy(queue, np.zeros(0), counts.data)  # the helper's line
queue.finish()
