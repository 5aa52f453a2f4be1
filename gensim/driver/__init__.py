"""A port of the code with which Beignet validates a launch and turns it into GPU batches.

Ported functions keep the names that they have in Beignet's C source. Start reading at
`clEnqueueNDRangeKernel` in enqueue.py. This package only writes batches; `gensim.hardware` runs
them.
"""

from .enqueue import Outcome, choose_local_size, clEnqueueNDRangeKernel, plan_launch
from .group import GroupSetup, Stop, cl_command_queue_ND_range
from .local_memory import cl_curbe_fill
from .sizing import (
    cl_get_kernel_max_wg_sz,
    group_lane_use,
    kernel_work_group_size,
    max_wg_size,
    preferred_multiple,
    thread_n,
)

__all__ = ["cl_curbe_fill"]  # The only public name; see docs/library.md.
