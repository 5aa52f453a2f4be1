"""Hooks for kernels, their arguments and their launches."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

from attrs import define, field

from gensim.driver.arguments import Holding
from gensim.programs.calls import (
    UNKNOWN_POSITION,
    Answer,
    Enqueue,
    GetReplay,
    NewBuffer,
    NewKernel,
    Numbers,
    Query,
    SetArgument,
)

from .devices import answered
from .line import Line, Replacement, cl, constructed_by
from .programs import Programs

_INFO = cl.kernel_work_group_info
_HANDLE = struct.Struct("P")
_Kernel = cl.Kernel
# pyopencl sets arguments through each of these, one at a time or in a flat row of them.
_SETTERS = (
    "set_arg",
    "_set_arg_null",
    "_set_arg_buf",
    "_set_arg_svm",
    "_set_arg_multi",
    "_set_arg_buf_multi",
    "_set_arg_buf_pack_multi",
)
_hosts_info, _hosts_set_arg, _hosts_enqueue = _Kernel.get_work_group_info, _Kernel.set_arg, cl.enqueue_nd_range_kernel


@define
class _Known:
    token: int
    static_bytes: int
    was_seen_new: bool
    """Otherwise it may have arguments from before the hooks."""
    arguments: dict[int, Any] = field(factory=dict)
    """As `set_arg` takes them. A memory object is only its handle, so that it is not kept alive."""


class Kernels:
    def __init__(self, line: Line, programs: Programs) -> None:
        self._line, self._programs = line, programs
        self._replays: dict[tuple[int, int], Any] = {}

    def hooks(self) -> Iterator[Replacement]:
        real_argument_info = _Kernel.get_arg_info

        def group_info(kernel: Any, code: int, device: Any) -> Any:
            return answered(
                self._line,
                "clGetKernelWorkGroupInfo",
                code,
                partial(_hosts_info, kernel, code, device),
                self._known(kernel).token,
            )

        def argument_info(kernel: Any, position: int, code: int) -> Any:
            self._line.allowed("clGetKernelArgInfo", Query("clGetKernelArgInfo", code, self._known(kernel).token))
            return real_argument_info(kernel, position, code)

        yield constructed_by(self._line, "Kernel", self._new)
        yield _Kernel, "get_work_group_info", group_info
        yield _Kernel, "get_arg_info", argument_info
        yield from ((_Kernel, name, self._setter(name)) for name in _SETTERS if hasattr(_Kernel, name))
        # Programs call the first, and pyopencl's generated invokers the second.
        yield cl, "enqueue_nd_range_kernel", self._enqueue
        yield cl._cl, "enqueue_nd_range_kernel", self._enqueue

    def _new(self, program: Any, name: str) -> Any:
        try:
            kernel = _Kernel(program, name)
        except cl.Error as error:
            self._line.ask(NewKernel(self._programs.token_of(program), name, error.code, (), 0))
            raise
        self._known(kernel, is_new=True)
        return kernel

    def _known(self, kernel: Any, is_new: bool = False) -> _Known:
        by_hooks: dict[object, _Known] = vars(kernel).setdefault("_gensim_known", {})
        if self not in by_hooks:
            program, name = kernel.program, kernel.function_name
            fresh = _Kernel(program, name)  # It has no arguments yet, so its local memory is its variables.
            required, static = (
                _hosts_info(fresh, code, program.devices[0])
                for code in (_INFO.COMPILE_WORK_GROUP_SIZE, _INFO.LOCAL_MEM_SIZE)
            )
            call = NewKernel(self._programs.token_of(program), name, 0, tuple(required), static)
            by_hooks[self] = _Known(self._line.allowed("clCreateKernel", call).token, static, is_new)
        return by_hooks[self]

    def _setter(self, name: str) -> Any:
        real = getattr(_Kernel, name)
        width = 3 if "pack" in name else 1 if name == "_set_arg_null" else 2

        def set_each(kernel: Any, *given: Any) -> None:
            known, flat = self._known(kernel), given[0] if name.endswith("multi") else given
            for one in zip(*[iter(flat)] * width, strict=True):
                try:
                    value = struct.pack(one[1], one[2]) if width == 3 else one[1] if width == 2 else None
                    kept, size, holds = self._described(value)
                except (TypeError, ValueError, struct.error):  # That is for pyopencl to complain of, or to convert.
                    real(kernel, *([one] if name.endswith("multi") else one))
                    known.was_seen_new = False
                    continue
                with self._line.calling("clSetKernelArg", SetArgument(known.token, one[0], size, holds), known.token):
                    real(kernel, *([one] if name.endswith("multi") else one))
                known.arguments[one[0]] = kept

        return set_each

    def _described(self, value: Any) -> tuple[Any, int, Holding]:
        """What to keep of an argument, its size, and what it holds."""
        if value is None:
            return None, _HANDLE.size, "zeros"
        if isinstance(value, cl.LocalMemory):
            return value, value.size, "no-value"
        if isinstance(value, cl.SVMPointer):
            is_foreign = isinstance(value, cl.SVM) and not _is_in_svm(value.mem)
            return value, _HANDLE.size, "stray-pointer" if is_foreign else "svm"
        kinds: dict[Any, Holding] = {
            cl.Image: "image",
            cl.Pipe: "pipe",
            cl.Sampler: "sampler",
            cl.MemoryObjectHolder: "buffer",
            cl.CommandQueue: "bytes",
        }
        holds = next((holds for kind, holds in kinds.items() if isinstance(value, kind)), None)
        if holds == "buffer":  # pyopencl's allocators make theirs out of sight.
            self._line.allowed("clCreateBuffer", NewBuffer(0, value.size, False))
        data = _HANDLE.pack(value.int_ptr) if holds else memoryview(value).tobytes()
        return data, len(data), holds or ("bytes" if any(data) else "zeros")

    def _enqueue(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = tuple(map(_kept, args)), {name: _kept(value) for name, value in kwargs.items()}
        try:
            queue, kernel, sizes, wait_for = _request(*args, **kwargs)
        except (TypeError, ValueError):  # Arguments that make no launch are for pyopencl to complain of.
            sizes = None
        if not (sizes and isinstance(kernel, _Kernel) and isinstance(queue, cl.CommandQueue) and self._line.is_open):
            return _hosts_enqueue(*args, **kwargs)
        known = self._known(kernel)
        unset = tuple(n for n in range(kernel.num_args) if known.was_seen_new and n not in known.arguments)
        has_failed = any(event.command_execution_status < 0 for event in wait_for)
        call = Enqueue(
            known.token,
            len(sizes[0]),
            *sizes,
            _valueless(kernel, known, queue.device),
            unset,
            "has-failed-event" if has_failed else "sound",
        )
        with self._line.calling("clEnqueueNDRangeKernel", call, known.token) as answer:
            if answer.is_hosts:
                return _hosts_enqueue(*args, **kwargs)
            if answer.is_empty:
                return cl.enqueue_marker(queue, wait_for)
            to_run = self._stand_in(kernel, known, answer) if answer.token else kernel
            # Each launch waits for the one before, so that the last one's event stands for all, in any kind of queue.
            for rank, *numbers in zip(*[iter(answer.numbers)] * 10, strict=True):
                offset, extent, local = (numbers[at : at + rank] for at in (0, 3, 6))
                wait_for = [_hosts_enqueue(queue, to_run, extent, local if local[0] else None, offset, wait_for)]
            return wait_for[0]

    def _stand_in(self, kernel: Any, known: _Known, answer: Answer) -> Any:
        """The same kernel and arguments, built from the replay's sources."""
        key = answer.token, kernel.context.int_ptr
        if key not in self._replays:
            self._replays[key] = self._programs.built_unseen(
                kernel.context, self._line.ask(GetReplay(answer.token)).texts
            )
        other = _Kernel(self._replays[key], kernel.function_name)
        for position, value in known.arguments.items():
            _hosts_set_arg(other, position, value)
        return other


def _is_in_svm(array: Any) -> bool:
    while array is not None and not isinstance(array, cl.SVMPointer):
        array = getattr(array, "base", None)
    return array is not None


def _valueless(kernel: Any, known: _Known, device: Any) -> Numbers:
    sizes = {n: value.size for n, value in known.arguments.items() if isinstance(value, cl.LocalMemory)}
    if not sizes and not known.was_seen_new:
        # Arguments that were set before the hooks show only in the host's total, which pyopencl remembers.
        vars(kernel).get("_wg_info_cache", {}).clear()
        unseen = _hosts_info(kernel, _INFO.LOCAL_MEM_SIZE, device) - known.static_bytes
        sizes = {UNKNOWN_POSITION: unseen} if unseen > 0 else {}
    return tuple(number for pair in sizes.items() for number in pair)


def _kept(value: Any) -> Any:
    """An iterator as a tuple, so that both gensim and pyopencl can read it."""
    return tuple(value) if isinstance(value, Iterator) else value


def _request(
    queue: Any,
    kernel: Any,
    global_work_size: Any,
    local_work_size: Any,
    global_work_offset: Any = None,
    wait_for: Any = None,
    g_times_l: bool = False,
    allow_empty_ndrange: bool = False,
) -> tuple[Any, Any, tuple[Numbers, Numbers, Numbers] | None, list[Any]]:
    """pyopencl's signature, and the launch that it makes of it."""
    extent, local, offset = (
        None if size is None else tuple(map(int, size))
        for size in (global_work_size, local_work_size, global_work_offset)
    )
    if g_times_l and extent is not None and local is not None:
        rank = max(len(extent), len(local))
        groups, local = ((*size, 1, 1, 1)[:rank] for size in (extent, local))
        extent = tuple(count * size for count, size in zip(groups, local, strict=True))
        offset = offset and tuple(count * size for count, size in zip(offset, local, strict=False))
    is_skipped = extent is None or (allow_empty_ndrange and 0 in (*extent, *(local or ())))
    is_sound = all(
        size is None or (len(size) == len(extent or ()) and min(size, default=0) >= 0)
        for size in (extent, local, offset)
    )
    sizes = (extent or (), local or (), offset or ()) if is_sound and not is_skipped else None
    return queue, kernel, sizes, list(wait_for or ())
