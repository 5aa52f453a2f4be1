"""Paints a picture unless it is in the cache, and prints the number of black pixels."""

import os
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void paint(global char *image) { image[get_global_id(1) * 1920 + get_global_id(0)] = 1; }
kernel void invert(global char *image) { image[get_global_id(0)] ^= 1; }
"""

context = cl.create_some_context(interactive=False)
queue, program = cl.CommandQueue(context), cl.Program(context, SOURCE).build()
cached = Path(os.environ["XDG_CACHE_HOME"], "memo", "picture.npy")
pixels = np.load(cached) if cached.exists() else np.zeros(1920 * 1080, np.int8)
image = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=pixels)
if not cached.exists():
    program.paint(queue, (1920, 1080), (16, 16), image)
    cl.enqueue_copy(queue, pixels, image)
    cached.parent.mkdir(exist_ok=True)
    np.save(cached, pixels)
program.invert(queue, pixels.shape, (64,), image)
cl.enqueue_copy(queue, pixels, image)
print(pixels.sum(), "black pixels")
