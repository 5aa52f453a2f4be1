"""A queue in which urgent launches overtake the rest, and which can keep an idle GPU busy.

It works as Intel's engineers advise for OpenCL: urgent work is enqueued at once, and the rest waits
behind user events until none is left. It never calls clFlush, which in Beignet blocks while a
launch waits for one.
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
    """The user event that a launch of low priority waits for."""
    arguments: tuple[object, ...]
    """They are kept alive until it has run."""


class PriorityQueue:
    """A queue on a pyopencl context in which urgent launches come first.

    Use it in a `with` block, on a pyopencl context. Leaving the block waits for all that was
    submitted. Launches of low priority run one at a time, in order, and start only while no urgent
    launch is left. Urgent launches may run in any order. With `keep_warm`, short kernels fill the
    time in which there is no work.
    """

    def __init__(self, context: Any, device: Any = None, *, keep_warm: bool = False) -> None:
        require("pyopencl", extra="opencl")
        import pyopencl as cl

        if not isinstance(context, cl.Context):
            raise must_be("context", "a pyopencl Context", context)
        device, properties = device or context.devices[0], cl.command_queue_properties
        # An out-of-order queue may keep its order, so urgent work cannot share one with the rest.
        self._low_queue = cl.CommandQueue(context, device, properties.PROFILING_ENABLE)
        try:  # Beignet has such queues from 1.3.0, though its devices do not list them.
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
        """Whether the driver took the request for an out-of-order queue for urgent launches."""
        return self._out_of_order

    def __enter__(self) -> "PriorityQueue":
        if self._worker:
            raise GensimError("a PriorityQueue can be in only one `with` block at a time")
        self._worker = threading.Thread(target=self._work, name="gensim.PriorityQueue", daemon=True)
        self._worker.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._changed:
            worker, self._worker = self._worker, None
            self._changed.notify()
        if worker:
            worker.join()
        if error_type is None:
            self._raise_any_error()

    def submit(
        self,
        kernel: Any,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *args: object,
        priority: Literal["low", "high"] = "low",
    ) -> Any:
        """Enqueues the launch and gives its event. A launch that the driver refuses raises here."""
        if priority not in ("low", "high"):
            raise must_be("priority", "'low' or 'high'", priority)
        with self._changed:
            if not self._worker:
                raise GensimError("a PriorityQueue takes work only inside its `with` block")
            self._raise_any_error()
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
                    _open(gate)
                    raise
                self._held.append(_Submitted(event, gate, args))
            self._changed.notify()
        return event

    def _raise_any_error(self) -> None:
        if self._errors:
            raise self._errors.pop(0)

    def _work(self) -> None:
        while True:
            try:
                if (started := self._start_next()) is None:
                    return
                started.event.wait()
            except Exception as error:
                self._errors.append(error)
                self._filler = None  # It may be what failed, and would then fail for ever.

    def _start_next(self) -> _Submitted | None:
        """What to wait for next; None once the block is left and all is done."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._urgent or self._held or self._filler or not self._worker
            )
            if self._urgent:
                return self._urgent.popleft()
            if self._held:
                _open((launch := self._held.popleft()).gate)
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


def _open(gate: Any) -> None:
    gate.set_status(0)  # CL_COMPLETE
