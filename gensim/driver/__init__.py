"""What Beignet does with a launch. It writes batches, and knows nothing of how they run."""

from .enqueue import Outcome, Stop, check_group, choose_local_size, enqueue
from .rules import Rules
from .sizing import kernel_limit, max_wg_size, preferred_multiple, thread_n
from .target import LAST_RELEASE, REFERENCE, Target, select_targets, target_of

__all__ = [
    "LAST_RELEASE",
    "REFERENCE",
    "Outcome",
    "Rules",
    "Stop",
    "Target",
    "check_group",
    "choose_local_size",
    "enqueue",
    "kernel_limit",
    "max_wg_size",
    "preferred_multiple",
    "select_targets",
    "target_of",
    "thread_n",
]
