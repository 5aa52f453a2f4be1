"""Submits 20 low-priority launches and then a high-priority launch to a `PriorityQueue`.

Each launch has a different number of work-groups, so that the test can identify its batch.
"""

import threading

import pyopencl as cl

from gensim import PriorityQueue

context = cl.Context(next(p for p in cl.get_platforms() if "beignet" in p.version).get_devices())
kernel = cl.Kernel(cl.Program(context, "kernel void k(global int *o) { o[0] = 1; }").build(), "k")
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)

# No kernel executes without a GPU, so launches complete instantly. Make the first launch appear to
# keep running until all the others have been submitted.
first_has_run, all_submitted, real_wait = threading.Event(), threading.Event(), cl.Event.wait
cl.Event.wait = lambda event: (real_wait(event), first_has_run.set(), all_submitted.wait())

with PriorityQueue(context) as queue:
    for groups in range(101, 121):
        queue.submit(kernel, (groups,), (1,), out, priority="low")
    first_has_run.wait()
    queue.submit(kernel, (999,), (1,), out, priority="high")
    all_submitted.set()
print("out of order:", queue.out_of_order)
