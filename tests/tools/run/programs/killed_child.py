"""Forks a child that uses OpenCL and is then killed. The argument selects how the child dies."""

import os
import signal
import sys

ending = sys.argv[1]
read_end, write_end = os.pipe()
if not (child := os.fork()):
    import pyopencl as cl
    from common import ONE, context, count, counts, launch, queue

    launch(8, 8)
    if ending == "busy":
        count(queue, (8,), (8,), counts.data, ONE, wait_for=[gate := cl.UserEvent(context)])
    if ending in ("killed", "crashed"):
        os.kill(os.getpid(), signal.SIGKILL)
    os.write(write_end, b".")
    signal.pause()
os.close(write_end)
os.read(read_end, 1)
if ending == "crashed":  # Wait for the child to die first, so that SIGTERM is not the cause.
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
if ending != "killed":
    os.kill(child, signal.SIGTERM)
os.wait()
