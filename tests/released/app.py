"""The program that `gensim run` ran to produce run-3.jsonl, run-4.jsonl and baseline-1.jsonl."""

from contextlib import suppress

import pyopencl as cl

context = cl.Context(dev_type=cl.device_type.GPU)
queue = cl.CommandQueue(context)
fill = (
    cl.Program(context, "kernel void fill(global int *o) { o[get_global_id(0)] = 1; }").build().fill
)
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
fill(queue, (100,), (16,), out)
for failing in (
    lambda: cl.Program(context, "kernel void bad() { x; }").build(),
    lambda: cl.Buffer(context, cl.mem_flags.READ_WRITE, 5 * 2**30),
    lambda: cl.enqueue_copy(queue, out, out, byte_count=64),
):
    with suppress(cl.Error):
        failing()
queue.finish()
