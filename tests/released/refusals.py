"""The program whose run was saved as refusals-N.jsonl by the commit that defined format N."""

from contextlib import suppress

import pyopencl as cl

context = cl.Context(dev_type=cl.device_type.GPU)
queue = cl.CommandQueue(context)
source = "kernel void fill(global int *o, int n, local int *l) { o[get_global_id(0)] = n; }"
program = cl.Program(context, source).build()
fill = cl.Kernel(program, "fill")
flags = cl.mem_flags
out = cl.Buffer(context, flags.READ_WRITE, 4096)
rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
rgb = cl.ImageFormat(cl.channel_order.RGB, cl.channel_type.UNORM_SHORT_565)
for failing in (
    lambda: cl.Buffer(context, flags.READ_WRITE, 5 * 2**30),
    lambda: cl.Buffer(context, flags.READ_WRITE, 0),
    lambda: cl.Buffer(context, flags.READ_ONLY | flags.WRITE_ONLY, 8),
    lambda: out.get_sub_region(4, 8),
    lambda: out.get_sub_region(0, 8192),
    lambda: cl.CommandQueue(context, properties=1),
    lambda: cl.CommandQueue(context, properties=64),
    lambda: cl.Kernel(program, "missing"),
    lambda: fill.set_arg(3, out),
    lambda: fill.set_arg(1, bytes(8)),
    lambda: fill.set_arg(2, bytes(4)),
    lambda: cl.enqueue_nd_range_kernel(queue, fill, (64,), (16,)),
    lambda: cl.create_image(context, flags.READ_ONLY, rgba, (100_000, 4)),
    lambda: cl.create_image(context, flags.READ_ONLY, rgb, (4, 4)),
):
    with suppress(cl.Error):
        failing()
fill(queue, (64,), (16,), out, bytes(4), cl.LocalMemory(4))
queue.finish()
