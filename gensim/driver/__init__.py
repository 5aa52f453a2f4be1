"""What Beignet does with a launch, under the names of its C functions.

It writes batches and runs none.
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

__all__ = ["cl_curbe_fill"]  # The manual shows this one.
