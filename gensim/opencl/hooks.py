"""Patches pyopencl to tell of each launch, and to show a program the targets' limits."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any
from unittest.mock import patch

import pyopencl as cl

from device_tables import InputError
from gensim.driver import Target, kernel_limit, preferred_multiple
from gensim.launch import KernelSpec, Launch
from gensim.readers import LaunchRecord

_MAY_USE_SLM = re.compile(r"barrier|\b_{0,2}local\b|work_group_|#\s*include|-include")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LIBRARIES = ("pyopencl", "pytools", "gensim")
_INFO = cl.kernel_work_group_info

Query = Callable[[cl.Kernel, int, cl.Device], Any]


@contextmanager
def hooked(
    targets: Sequence[Target], defaults: KernelSpec, tell: Callable[[LaunchRecord], None]
) -> Iterator[None]:
    real_enqueue: Any = cl.enqueue_nd_range_kernel
    real_query: Query = cl.Kernel.get_work_group_info
    real_device_query: Any = cl.Device.get_info

    def enqueue(*args: Any, **kwargs: Any) -> Any:
        # Arguments that make no launch are for pyopencl to complain of.
        with suppress(TypeError, InputError):
            queue, kernel, launch = _request(*args, **kwargs)
            if launch and isinstance(kernel, cl.Kernel) and isinstance(queue, cl.CommandQueue):
                tell(
                    LaunchRecord(
                        kernel.function_name, launch, _spec(kernel, queue.device, real_query), site=_site()
                    )
                )
        return real_enqueue(*args, **kwargs)

    def kernel_query(kernel: cl.Kernel, param: int, device: cl.Device) -> Any:
        value = real_query(kernel, param, device)
        if param not in (_INFO.WORK_GROUP_SIZE, _INFO.PREFERRED_WORK_GROUP_SIZE_MULTIPLE):
            return value
        kernels = _spec(kernel, device, real_query).filled_from(defaults).variants()
        if param == _INFO.WORK_GROUP_SIZE:
            return min(value, *(kernel_limit(target, k).items for target in targets for k in kernels))
        return max(preferred_multiple(target, k) for target in targets for k in kernels)

    # The host still has to run the launch, so no size is shown above its own.
    rows = [target.row for target in targets]
    shown: dict[str, Callable[[Any], Any]] = {
        "max_work_group_size": lambda own: min(own, *(row.max_work_group_size for row in rows)),
        "max_work_item_sizes": lambda own: [min(n, *(row.max_work_item_size for row in rows)) for n in own],
        "local_mem_size": lambda own: min(own, *(row.local_mem_bytes for row in rows)),
        "max_compute_units": lambda _: min(row.eus for row in rows),
    }
    by_param = {getattr(cl.device_info, name.upper()): limit for name, limit in shown.items()}

    def device_query(device: cl.Device, param: int) -> Any:
        value = real_device_query(device, param)
        return by_param[param](value) if param in by_param else value

    with ExitStack() as stack:
        # Programs call the first, and pyopencl's generated invokers the second.
        for module in (cl, cl._cl):
            stack.enter_context(patch.object(module, "enqueue_nd_range_kernel", enqueue))
        stack.enter_context(patch.object(cl.Kernel, "get_work_group_info", kernel_query))
        stack.enter_context(patch.object(cl.Device, "get_info", device_query))
        for name, param in zip(shown, by_param, strict=True):
            stack.enter_context(patch.object(cl.Device, name, _reader(device_query, param)))
        yield


def _reader(query: Callable[[cl.Device, int], Any], param: int) -> property:
    return property(lambda device: query(device, param))


def _request(
    queue: Any,
    kernel: Any,
    global_work_size: Any,
    local_work_size: Any,
    global_work_offset: Any = None,
    wait_for: Any = None,
    g_times_l: bool = False,
    allow_empty_ndrange: bool = False,
) -> tuple[Any, Any, Launch | None]:
    """pyopencl's signature, and the launch that it makes of it."""
    extent, local = tuple(global_work_size), None if local_work_size is None else tuple(local_work_size)
    if g_times_l and local is not None:
        rank = max(len(extent), len(local))
        groups, local = ((*size, 1, 1, 1)[:rank] for size in (extent, local))
        extent = tuple(int(count) * int(size) for count, size in zip(groups, local, strict=True))
    skipped = allow_empty_ndrange and 0 in extent
    return queue, kernel, None if skipped else Launch(extent, local, global_work_offset)


def _spec(kernel: cl.Kernel, device: cl.Device, query: Query) -> KernelSpec:
    # pyopencl remembers the answer, which goes stale when a __local argument changes.
    with patch.dict(vars(kernel), _wg_info_cache={}):
        slm_bytes = query(kernel, _INFO.LOCAL_MEM_SIZE, device)
    required = query(kernel, _INFO.COMPILE_WORK_GROUP_SIZE, device)
    program: Any = kernel.program
    options = program.get_build_info(device, cl.program_build_info.OPTIONS)
    uses_slm = True if slm_bytes else None if _may_use_slm(program.source, options) else False
    return KernelSpec(
        uses_slm=uses_slm, slm_bytes=slm_bytes or None, required_local=required if all(required) else None
    )


@lru_cache(maxsize=64)
def _may_use_slm(source: str, options: str) -> bool:
    """OpenCL does not tell of barriers, so only a source without a trace of one settles it."""
    defines = " ".join(word for word in options.split() if "/" not in word)
    return not source or bool(_MAY_USE_SLM.search(f"{_COMMENT.sub('', source)} {defines}"))


def _site() -> str | None:
    """The innermost line that is the program's own."""
    frame = inspect.currentframe()
    while frame:
        module, file = frame.f_globals.get("__name__") or "", frame.f_code.co_filename
        if module.partition(".")[0] not in _LIBRARIES and "pyopencl invoker" not in file:
            inside = file.startswith(os.getcwd() + os.sep)
            return f"{os.path.relpath(file) if inside else file}:{frame.f_lineno}"
        frame = frame.f_back
    return None
