"""What passes from the driver to the GPU: a batch of walker, state and payload."""

from .contents import REGISTER_BYTES, Batch, LocalIds, Payload, State
from .slm import slm_bytes_of, slm_code_for
from .walker import GEN7, GEN8, MAX_THREADS, Layout, Walker
