"""Makes a call that Beignet refuses, from a Python subinterpreter that holds the GIL."""

import _xxsubinterpreters as interpreters

from common import context, launch

launch(8, 8)
CALL = f"""
import ctypes
create = ctypes.PyDLL("libOpenCL.so.1").clCreateBuffer
create(*map(ctypes.c_size_t, ({context.int_ptr}, 1, 0, 0, 0)))
"""
interpreters.run_string(interpreter := interpreters.create(), CALL)
interpreters.destroy(interpreter)
