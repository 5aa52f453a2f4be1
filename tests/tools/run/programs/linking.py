"""Compiles each SOURCE with HEADER as place.h, links the results, and launches KERNEL.
Usage: linking.py KERNEL GLOBAL LOCAL HEADER SOURCE...
"""

import sys

import pyopencl as cl
from common import context, counts, queue
from numpy import int32

name, extent, local, header, *sources = sys.argv[1:]
headers = [("place.h", cl.Program(context, header))]
parts = [cl.Program(context, source).compile(headers=headers) for source in sources]
kernel = cl.Kernel(cl.link_program(context, parts), name)
kernel(queue, (int(extent),), (int(local),), *[counts.data, int32(0)][: kernel.num_args])
print(counts.get()[:20].tolist())
