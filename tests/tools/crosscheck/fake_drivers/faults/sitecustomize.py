"""Gives some local sizes a fault each."""

import os
import time

import pyopencl as cl

real = cl.enqueue_nd_range_kernel


def enqueue(queue, kernel, extent, local, offset):
    if kernel.function_name == "mark":
        if local == (7,):
            os.kill(os.getpid(), 9)
        if local == (8,):
            extent = (16,)
        if local == (9,):
            local = (3,)
        if local == (15,):
            real(queue, kernel, (15,), local, offset)
        if local == (16,):
            extent = (64,)
    elif local == (7,):
        time.sleep(60)
    return real(queue, kernel, extent, local, offset)


cl.enqueue_nd_range_kernel = enqueue
