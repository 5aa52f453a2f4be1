"""A model of how the GPU executes a batch, based on Intel's manuals.

The GPU starts each work-group as a set of hardware threads. Each thread runs 8 or 16 work-items in
lockstep, one in each SIMD lane. The model sees only the batch and never the requested launch, so a
mistake in the batch shows up as missing or repeated work-items. It has not been compared with a
real GPU.
"""

from .execution import Execution, Group, Lane, Thread, execute
from .hazards import Hazard, batch_hazards, state_hazards
from .occupancy import Occupancy, Residency, occupancy_of, residency
from .walk import Walk, decode
