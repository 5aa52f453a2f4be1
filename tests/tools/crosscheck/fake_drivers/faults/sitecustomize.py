"""Patches PyOpenCL so that launches with certain local sizes each fail in a different way."""

import os
import time

import pyopencl as cl

real_enqueue = cl.enqueue_nd_range_kernel


def enqueue(queue, kernel, global_size, local, offset):
    if kernel.function_name == "mark":
        if local == (7,):
            os.kill(os.getpid(), 9)  # Crashes the process.
        if local == (8,):
            global_size = (16,)  # Drops the last work-group.
        if local == (9,):
            local = (3,)  # Gives work-items the wrong ids.
        if local == (15,):
            real_enqueue(queue, kernel, (15,), local, offset)  # Runs a work-group twice.
        if local == (16,):
            global_size = (64,)  # Runs work-items outside the global range.
    elif local == (7,):
        time.sleep(60)  # Hangs until the cross-check times out.
    return real_enqueue(queue, kernel, global_size, local, offset)


cl.enqueue_nd_range_kernel = enqueue
