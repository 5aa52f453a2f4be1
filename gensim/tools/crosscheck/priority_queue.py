"""An OpenCL command queue with two priorities, which can also keep an idle GPU busy.

The design follows Intel engineers' advice for OpenCL: urgent launches are enqueued immediately,
and the other launches wait on user events until no urgent launch remains. The queue never calls
clFlush, because Beignet's clFlush blocks while a launch is waiting on a user event.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.optional import require

_FILLER_ITEMS = 1024
_FILLER = """kernel void keep_warm(global float *out) {
  float value = get_global_id(0);
  for (int n = 0; n < 512; n++) value = mad(value, 0.5f, 1.0f);
  out[get_global_id(0)] = value;
}"""


class _Submitted(NamedTuple):
    event: Any
    gate: Any
    """The user event that a low-priority launch waits for. None for any other launch."""
    arguments: tuple[object, ...]
    """The kernel's arguments, referenced here to keep them alive until the launch completes."""


class PriorityQueue:
    """A pyopencl command queue in which high-priority launches overtake low-priority launches.

    Use the queue in a `with` block. Leaving the block waits for every submitted launch, and
    raises the error of any launch that failed. Low-priority launches run one at a time, in order,
    and start only when no high-priority launch is pending. High-priority launches may run in any
    order.

    Args:
        context: The `pyopencl.Context` in which to run the launches.
        device: The `pyopencl.Device` to use. The default is the context's first device.
        keep_warm: Whether to run short filler kernels while the queue is idle, because an idle
            GPU lowers its clock. The effect on a real GPU's clock has not been measured.

    Attributes:
        filler_launches: The number of filler kernels that have been launched.

    Raises:
        GensimError: If pyopencl is not installed.
        InputError: If `context` is not a pyopencl context.
    """

    def __init__(self, context: Any, device: Any = None, *, keep_warm: bool = False) -> None:
        require("pyopencl", extra="opencl")
        import pyopencl as cl

        if not isinstance(context, cl.Context):
            raise must_be("context", "a pyopencl Context", context)
        device, properties = device or context.devices[0], cl.command_queue_properties
        # A driver may run an out-of-order queue in order, so each priority needs its own queue.
        self._low_queue = cl.CommandQueue(context, device, properties.PROFILING_ENABLE)
        try:  # Beignet supports out-of-order queues from 1.3.0, but does not advertise them.
            any_order: Any = properties.PROFILING_ENABLE | properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
            self._urgent_queue, self._out_of_order = (
                cl.CommandQueue(context, device, any_order),
                True,
            )
        except cl.Error:
            in_order = cl.CommandQueue(context, device, properties.PROFILING_ENABLE)
            self._urgent_queue, self._out_of_order = in_order, False
        self.filler_launches = 0
        self._new_gate: Callable[[], Any] = lambda: cl.UserEvent(context)
        self._filler = self._build_filler(context) if keep_warm else None
        self._urgent: deque[_Submitted] = deque()
        self._held: deque[_Submitted] = deque()
        self._changed = threading.Condition()
        self._errors: list[Exception] = []
        self._worker: threading.Thread | None = None

    @property
    def out_of_order(self) -> bool:
        """Whether the driver provided an out-of-order queue for high-priority launches."""
        return self._out_of_order

    def __enter__(self) -> "PriorityQueue":
        if self._worker:
            raise GensimError("a PriorityQueue can be in only one `with` block at a time")
        self._worker = threading.Thread(
            target=self._run_worker, name="gensim.PriorityQueue", daemon=True
        )
        self._worker.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._changed:
            worker, self._worker = self._worker, None
            self._changed.notify()
        if worker:
            worker.join()
        if error_type is None:
            self._raise_pending_error()

    def submit(
        self,
        kernel: Any,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *args: object,
        priority: Literal["low", "high"] = "low",
    ) -> Any:
        """Enqueues a kernel launch without waiting for it to run.

        Args:
            kernel: The `pyopencl.Kernel` to launch.
            global_size: The global size, with one number for each dimension.
            local_size: The work-group size, or None to let the driver choose.
            *args: The kernel's arguments.
            priority: "high" to start the launch as soon as possible, or "low" to wait until no
                high-priority launch is pending.

        Returns:
            The launch's `pyopencl.Event`.

        Raises:
            InputError: If `priority` is neither "low" nor "high".
            GensimError: If the queue is used outside its `with` block.
            pyopencl.Error: If the driver refuses this launch, or an earlier launch has failed.
        """
        if priority not in ("low", "high"):
            raise must_be("priority", "'low' or 'high'", priority)
        with self._changed:
            if not self._worker:
                raise GensimError("a PriorityQueue accepts launches only inside its `with` block")
            self._raise_pending_error()
            if priority == "high":
                self._urgent.append(
                    _Submitted(
                        event := kernel(self._urgent_queue, global_size, local_size, *args),
                        None,
                        args,
                    )
                )
            else:
                gate = self._new_gate()
                try:
                    event = kernel(self._low_queue, global_size, local_size, *args, wait_for=[gate])
                except BaseException:
                    _open_gate(gate)
                    raise
                self._held.append(_Submitted(event, gate, args))
            self._changed.notify()
        return event

    def _raise_pending_error(self) -> None:
        if self._errors:
            raise self._errors.pop(0)

    def _run_worker(self) -> None:
        while True:
            try:
                if (started := self._start_next()) is None:
                    return
                started.event.wait()
            except Exception as error:
                self._errors.append(error)
                # Stop the filler kernel: if it caused the error, it would keep failing.
                self._filler = None

    def _start_next(self) -> _Submitted | None:
        """Returns the next launch to wait for, and starts it unless it is already running.

        Returns None when the `with` block has been left and no launches remain.
        """
        with self._changed:
            self._changed.wait_for(
                lambda: self._urgent or self._held or self._filler or not self._worker
            )
            if self._urgent:
                return self._urgent.popleft()
            if self._held:
                _open_gate((launch := self._held.popleft()).gate)
                return launch
            if not (self._worker and self._filler):
                return None
            self.filler_launches += 1
            return _Submitted(self._filler(), None, ())

    def _build_filler(self, context: Any) -> Callable[[], Any]:
        import pyopencl as cl

        kernel = cl.Kernel(cl.Program(context, _FILLER).build(), "keep_warm")
        out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 4 * _FILLER_ITEMS)
        return lambda: kernel(self._low_queue, (_FILLER_ITEMS,), None, out)


def _open_gate(gate: Any) -> None:
    gate.set_status(0)  # CL_COMPLETE
