"""Patches pyopencl to tell of each launch, and to show a program the targets' limits."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any, Protocol
from unittest.mock import patch

import pyopencl as cl

from device_tables import InputError, Target
from gensim.analysis.kernel_facts import KernelFacts
from gensim.compiler import BuildError, Source, build_for_each, find_compiler
from gensim.driver.queries import cl_get_kernel_workgroup_info
from gensim.launch import KernelSpec, Launch
from gensim.readers import LaunchRecord

from .other_processes import watching_for_processes
from .seen_kernel import SeenKernel
from .shown import answers_of, within_host

_LIBRARIES = ("pyopencl", "pytools", "gensim")
_INFO = cl.kernel_work_group_info
_DEVICE_LIMITS = ("max_work_group_size", "max_work_item_sizes", "local_mem_size", "max_compute_units")
_KERNEL_LIMITS: dict[int, tuple[str, Any]] = {
    _INFO.WORK_GROUP_SIZE: ("CL_KERNEL_WORK_GROUP_SIZE", min),
    _INFO.PREFERRED_WORK_GROUP_SIZE_MULTIPLE: ("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", max),
}


class Listener(Protocol):
    def add(self, record: LaunchRecord) -> None: ...

    def add_misled(self, target: Target, query: str) -> None:
        """The program was given another answer than this target's own."""

    def add_unbuilt(self, target: Target, error: BuildError, site: str | None) -> None: ...

    def add_process(self, command: str) -> None: ...


@contextmanager
def hooked(
    targets: Sequence[Target], shown: Sequence[Target], flags: KernelSpec, listener: Listener, sees_forks: bool = False
) -> Iterator[None]:
    """Of the answers of the `shown` targets, the program gets the most cautious."""
    for module in ("pyopencl.invoker", "pyopencl.scan"):  # They make their caches only if imported while it is on.
        with suppress(ImportError):  # pyopencl.scan needs Mako, which pyopencl does not install.
            import_module(module)
    hooks = _Hooks(tuple(targets), shown, flags, listener)
    replacements: list[tuple[Any, str, Any]] = [
        # A program from pyopencl's disk cache has no source to read.
        (cl, "_PYOPENCL_NO_CACHE", True),
        # Programs call the first, and pyopencl's generated invokers the second.
        (cl, "enqueue_nd_range_kernel", hooks.enqueue),
        (cl._cl, "enqueue_nd_range_kernel", hooks.enqueue),
        (cl.Kernel, "get_work_group_info", lambda *args: hooks.kernel_query(*args)),
        (cl.Kernel, "set_arg", _noting_local_memory(cl.Kernel.set_arg, lambda *pair: pair)),
        (cl.Kernel, "_set_arg_multi", _noting_local_memory(vars(cl.Kernel)["_set_arg_multi"], lambda pairs: pairs)),
        (cl.Device, "get_info", lambda *args: hooks.device_query(*args)),
    ]
    for param, name in hooks.device_limits.items():
        replacements.append((cl.Device, name, property(partial(hooks.device_query, param=param))))
    with ExitStack() as stack:
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        stack.enter_context(watching_for_processes(listener.add_process, sees_forks))
        yield


def _noting_local_memory(setter: Any, positions_and_values: Callable[..., Sequence[Any]]) -> Any:
    """Beignet's CL_KERNEL_LOCAL_MEM_SIZE is one launch late, so the arguments themselves are watched."""

    def set_and_note(kernel: cl.Kernel, *arguments: Any) -> None:
        setter(kernel, *arguments)
        flat = positions_and_values(*arguments)
        sizes = vars(kernel).setdefault("_gensim_local_sizes", {})
        sizes |= {
            n: value.size for n, value in zip(flat[::2], flat[1::2], strict=True) if isinstance(value, cl.LocalMemory)
        }

    return set_and_note


class _Hooks:
    def __init__(
        self, targets: tuple[Target, ...], shown: Sequence[Target], flags: KernelSpec, listener: Listener
    ) -> None:
        self.targets, self.shown, self.listener = targets, shown, listener
        self.facts = KernelFacts.of(targets, flags)
        self.answers = {target: answers_of(target) for target in targets}
        self.device_limits = {getattr(cl.device_info, name.upper()): name for name in _DEVICE_LIMITS}
        self.builds: dict[Source, dict[Target, Any]] = {}
        self.real_enqueue: Any = cl.enqueue_nd_range_kernel
        self.real_kernel_query: Any = cl.Kernel.get_work_group_info
        self.real_device_query: Any = cl.Device.get_info

    def enqueue(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = tuple(map(_kept, args)), {name: _kept(value) for name, value in kwargs.items()}
        try:
            queue, kernel, launch = _request(*args, **kwargs)
        except (TypeError, InputError):  # Arguments that make no launch are for pyopencl to complain of.
            launch = None
        if launch and isinstance(kernel, cl.Kernel) and isinstance(queue, cl.CommandQueue):
            seen = self._seen(kernel, queue.device)
            self.listener.add(seen.record(launch, self._local_sizes(kernel, queue.device, seen), _site()))
        return self.real_enqueue(*args, **kwargs)

    def device_query(self, device: cl.Device, param: int) -> Any:
        hosts = self.real_device_query(device, param)
        if param not in self.device_limits:
            return hosts
        name = f"CL_DEVICE_{self.device_limits[param].upper()}"
        return self._shown(name, {target: answers[name] for target, answers in self.answers.items()}, hosts, min)

    def kernel_query(self, kernel: cl.Kernel, param: int, device: cl.Device) -> Any:
        hosts = self.real_kernel_query(kernel, param, device)
        if param not in _KERNEL_LIMITS:
            return hosts
        name, most_cautious = _KERNEL_LIMITS[param]
        answers: dict[Target, int] = {}
        for case in self.facts.settle(self._seen(kernel, device).record(Launch(1), {}), self.targets).cases.cases:
            answer = cl_get_kernel_workgroup_info(*case)[name]
            answers[case.target] = most_cautious(answer, answers.get(case.target, answer))
        return self._shown(name, answers, hosts, most_cautious)

    def _shown(self, name: str, answers: dict[Target, Any], hosts: Any, most_cautious: Any) -> Any:
        value = within_host(name, most_cautious(answers[target] for target in self.shown), hosts)
        for target, answer in answers.items():
            if answer != value:
                self.listener.add_misled(target, name)
        return value

    def _seen(self, kernel: cl.Kernel, device: cl.Device) -> SeenKernel:
        known: dict[object, SeenKernel] = vars(kernel).setdefault("_gensim_seen", {})
        if self not in known:
            program: Any = kernel.program
            name, text = kernel.function_name, program.source
            source = (
                Source(text, program.get_build_info(device, cl.program_build_info.OPTIONS), os.getcwd())
                if text
                else None
            )
            fresh = cl.Kernel(program, name)  # It has no arguments yet, so its local memory is its variables.
            required, static = (
                self.real_kernel_query(fresh, query, device)
                for query in (_INFO.COMPILE_WORK_GROUP_SIZE, _INFO.LOCAL_MEM_SIZE)
            )
            compiled = {t.device.key: built[name] for t, built in self._built(source).items() if name in built}
            known[self] = SeenKernel(name, (source,) if source else (), required, static, tuple(compiled.items()))
        return known[self]

    def _built(self, source: Source | None) -> dict[Target, Any]:
        if not (source and find_compiler()):
            return {}
        if source not in self.builds:
            # A GPU's facts serve all its drivers, so they are those of one that has the larger figure for SLM.
            results = build_for_each(source, sorted(self.targets, key=lambda t: t.rules.reserves_first_slm_word))
            for target, result in results.items():
                if isinstance(result, BuildError):
                    self.listener.add_unbuilt(target, result, _site())
            self.builds[source] = {t: result for t, result in results.items() if not isinstance(result, BuildError)}
        return self.builds[source]

    def _local_sizes(self, kernel: cl.Kernel, device: cl.Device, seen: SeenKernel) -> dict[int, int]:
        sizes: dict[int, int] = vars(kernel).get("_gensim_local_sizes", {})
        if sizes:
            return sizes
        # Arguments that were set before the block show only in the host's total, which pyopencl remembers.
        with patch.dict(vars(kernel), _wg_info_cache={}):
            unseen = self.real_kernel_query(kernel, _INFO.LOCAL_MEM_SIZE, device) - seen.static_slm_bytes
        used = [argument.position for _, built in seen.compiled[:1] for argument in built.local_args if argument.used]
        return {(used or [0])[0]: unseen} if unseen > 0 else {}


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
) -> tuple[Any, Any, Launch | None]:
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
    return queue, kernel, None if is_skipped else Launch(extent or (), local, offset)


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
