"""Makes a valid launch, and then calls the function that the first argument names."""

import ctypes
import multiprocessing
import os
import signal
import sys

import numpy as np
import pyopencl as cl
from common import ONE, SOURCE, context, count, counts, device, launch, queue


def native(library):
    handles = map(ctypes.c_void_p, (queue.int_ptr, count.int_ptr, 1024))
    ctypes.CDLL(library).launch(*handles)


def in_child(ending):
    if ending == "killed":
        child = multiprocessing.get_context("spawn").Process(target=signal.raise_signal, args=[9])
    else:
        child = multiprocessing.get_context("fork").Process(target=lambda: device.vendor)
    child.start()
    child.join()


def by_extension(name):
    launch(1024, 1024 if name in device.extensions else 64)


def behind_user_event(then):
    gate = cl.UserEvent(context)
    first = cl.enqueue_copy(
        queue, counts.data, np.ones(8, np.int32), wait_for=[gate], is_blocking=False
    )
    other = cl.Buffer(context, cl.mem_flags.READ_WRITE, 32)
    if then == "flush":
        queue.flush()
    else:
        buffer, events = (
            other if then == "other memory" else counts.data,
            [first] * (then == "waits"),
        )
        offset = 32 if then == "other bytes" else 0
        cl.enqueue_fill_buffer(queue, buffer, np.int32(0), offset, 32, wait_for=events)
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()


def behind_launch(between):
    first = count(queue, (8,), (8,), counts.data, ONE)
    count(queue, (8,), (8,), counts.data, ONE, wait_for=[first])
    {"nothing": int, "finish": queue.finish, "build": cl.Program(context, SOURCE).build}[between]()
    count(queue, (8,), (8,), counts.data, ONE).wait()


def replaced(*command):
    os.execvp(command[0], command)


def cached():
    os.makedirs(os.environ["XDG_CACHE_HOME"] + "/pyopencl")


launch(8, 8)
if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
