"""All that needs pyopencl: the cross-check's probes, and tracing. Importing this package does not need it."""

from importlib.util import find_spec

from device_tables import GensimError


def require_pyopencl() -> None:
    if find_spec("pyopencl") is None:
        raise GensimError(
            "this needs pyopencl: run pip install pyopencl, or pip install '.[opencl]' in the checkout"
        )
