"""Users' running programs: `run` with its OpenCL layer, and `trace` for pyopencl."""
