"""A script that prints whether the system's OpenCL loader loads the layer.

Its only argument is the path of the layer's library.
"""

import ctypes
import os
import sys


def _try_loading(layer: str) -> str:
    os.environ["OPENCL_LAYERS"] = layer
    try:
        is_initialised = ctypes.c_int.in_dll(ctypes.CDLL(layer), "gensim_is_initialised")
    except (OSError, ValueError) as error:
        return f"bad-layer {error}"
    try:
        loader = ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        return "no-loader"
    count = ctypes.c_uint(0)
    loader.clGetPlatformIDs(0, None, ctypes.byref(count))
    if not count.value:
        return "no-platform"
    return "ok" if is_initialised.value else "no-layers"


if __name__ == "__main__":
    os.environ["GENSIM_SESSION"] = ""  # With no session, the layer only records that it was loaded.
    print("gensim-probe", _try_loading(sys.argv[1]), flush=True)
