"""What the GPU does with a batch, by Intel's manuals. It sees only what the driver emitted."""

from .execution import Execution, Group, Lane, Thread, execute
from .hazards import Hazard, batch_hazards, state_hazards
from .occupancy import Occupancy, Residency, occupancy_of, residency
from .walk import Walk, decode
