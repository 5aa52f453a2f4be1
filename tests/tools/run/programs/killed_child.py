"""A child is killed while idle, or is ended by its parent in the way that the argument names."""

import os
import signal
import sys

ending = sys.argv[1]
ready, told = os.pipe()
if not (child := os.fork()):
    import pyopencl as cl
    from common import ONE, context, count, counts, launch, queue

    launch(8, 8)
    if ending == "busy":
        count(queue, (8,), (8,), counts.data, ONE, wait_for=[gate := cl.UserEvent(context)])
    if ending in ("killed", "crashed"):
        os.kill(os.getpid(), signal.SIGKILL)
    os.write(told, b".")
    signal.pause()
os.close(told)
os.read(ready, 1)
if ending == "crashed":  # The signal comes too late to be the cause.
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
if ending != "killed":
    os.kill(child, signal.SIGTERM)
os.wait()
