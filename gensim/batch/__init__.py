"""The batch: the commands and data that the driver submits to the GPU for a launch.

A batch has three parts. The walker (the GPGPU_WALKER command) says which work-groups to start. The
state configures the GPU for the kernel. The payload contains the ids with which each thread starts.
The simulated driver and the simulated hardware communicate only through batches.
"""

from .contents import REGISTER_BYTES, Batch, LocalIds, Payload, State
from .slm import slm_bytes_of, slm_code_for
from .walker import GEN7, GEN8, MAX_THREADS, Layout, Walker
