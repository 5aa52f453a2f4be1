"""A Hypothesis state machine that generates mostly valid OpenCL programs and runs them on a `Pair`.

The real driver has no GPU here, so a copy, fill or launch writes nothing. After such a command, the
test overwrites the destination from the CPU in both processes. After each change to memory, every
object that shares the memory is read and compared.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from math import prod

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from device_tables.opencl import IMAGE_TYPES, Memory
from gensim.driver.calls.memory import aligned
from tests.real_driver import questions
from tests.real_driver.pair import is_process_end

KINDS = {name.removeprefix("IMAGE"): number for number, name in IMAGE_TYPES.items()}
# Maps an image format (channel order, channel type) to its bytes per pixel.
FORMATS = {(0x10B5, 0x10DA): 4, (0x10B0, 0x10DA): 1, (0x10B5, 0x10DC): 16}
NO_EVENTS = (0, 0, 0)
MAX_BYTES = 2**17
COPIES_CONSTANT = {"kernel": "kernel void k(constant int *c, global int *o) { o[0] = c[0]; }"}
HAS_LOCAL = {
    "kernel": "kernel void k(global int *o, local int *l) { l[0] = o[0]; barrier(1); o[0] = l[0]; }"
}


class ProgramEnded(Exception):
    """Raised when the program has ended, or the two processes can no longer be compared."""


@dataclass(eq=False)
class MemoryObject:
    """A buffer, image or SVM allocation that the generated program has created."""

    name: str
    kind: str
    """The type of object: "buffer", "sub-buffer", "svm", or an image type from KINDS."""
    size: int = 0
    sides: tuple = ()
    format: tuple = ()
    root: "MemoryObject" = None
    """The object that owns the memory, such as a sub-buffer's parent, or else this object."""
    is_comparable: bool = True
    """Whether the memory should have the same bytes in both processes. Used only on a root."""
    can_be_read: bool = True
    views: list = field(default_factory=list)
    """For a root, all the objects that share its memory, including the root itself."""

    def __post_init__(self):
        self.root = self.root.root if self.root else self
        self.root.views.insert(0, self)


def words(*numbers):
    """Returns the argument that caller.py turns into an array of 64-bit integers."""
    return {"words": list(numbers)}


def step(method):
    """Turns a method into a Hypothesis rule that also confirms any defect that gensim predicts."""

    @wraps(method)
    def run(self):
        with suppress(ProgramEnded):
            if not self.is_over:
                first_call = len(self.log)
                method(self)
                if self.pair.prediction:
                    self.confirm_prediction(self.log[first_call:])

    return rule()(run)


class Programs(RuleBasedStateMachine):
    def __init__(self, pair):
        super().__init__()
        self.pair, self.objects, self.events, self.log = pair, [], [], []
        self.is_over, self.needs_restart, self.numbers = False, False, count(1)

    @initialize(random=st.randoms(use_true_random=True))
    def start(self, random):
        self.random = random

    def pick(self, *choices):
        return self.random.choice(choices)

    def rarely(self, usual, *unusual):
        return self.pick(*unusual) if self.random.random() < 0.04 else usual

    def succeeds(self, *call):
        """Makes a call in both processes, compares the outcomes, and returns whether it worked."""
        self.log.append(call)
        try:
            self.status, self.answer = self.pair.compare(call)
        except AssertionError as difference:
            self.needs_restart = True
            creations = [
                call for call in self.log if re.search("=clCreate(Image|.*Buffer)", call[0])
            ]
            lines = map(str, [*creations[-8:], *self.log[-8:], difference])
            raise AssertionError("\n".join(lines)) from None
        if self.pair.stop_reason or is_process_end(self.status):
            self.is_over = True
            self.needs_restart = is_process_end(self.status) or self.pair.stop_reason == "confirmed"
            raise ProgramEnded
        return self.status == 0

    def confirm_prediction(self, calls):
        """Asserts that memory used by `calls` has the wrong bytes that gensim predicted."""
        prediction, names = self.pair.prediction, re.findall(r"\bx\d+\b", str(calls))
        roots = list({obj.root: None for obj in self.objects if obj.name in names})
        for root in roots:
            self.compare(root)
            if prediction in ("moved-memory", "parted-from-host"):
                # These two defects become visible only after the memory is written again.
                self.overwrite(root)
                self.compare(root)
                if root.is_comparable and not root.sides:
                    self.show_as_constant(root)
        self.is_over = self.needs_restart = True
        views = [view for root in roots for view in root.views]
        can_be_read = all(view.root.is_comparable and view.can_be_read for view in views)
        assert not can_be_read, "\n".join(
            map(str, [*calls, f"no difference confirms {prediction}"])
        )
        self.pair.results["prediction about bytes that cannot be read"] += 1

    def result_of(self, *call):
        """Makes a call, and returns the name under which its result is stored, or None on error."""
        name = f"x{next(self.numbers)}"
        return name if self.succeeds(f"{name}={call[0]}", *call[1:]) else None

    def teardown(self):
        if self.needs_restart or self.pair.prediction:
            self.pair.restart()

    def host_memory(self, size, offset=0):
        return {"plus": [self.result_of("pages", size, next(self.numbers)), offset]}

    def live_object(self, *kinds):
        """Returns a live memory object of one of the given kinds, creating one if necessary."""
        make = {"buffer": self.new_buffer, "sub-buffer": self.new_sub_buffer, "svm": self.new_svm}
        for _ in range(8):
            if objects := [obj for obj in self.objects if obj.kind in kinds]:
                return self.pick(*objects[-4:])
            make.get(kinds[0], lambda: self.new_image(self.pick(*kinds)))()
        self.is_over = True
        raise ProgramEnded

    def buffer(self):
        return self.live_object("buffer", "sub-buffer")

    def image(self):
        return self.live_object(*KINDS)

    def wait_arguments(self):
        """Draws a command's last three arguments: the event count, wait list and output event."""
        awaited = self.events[-self.pick(1, 2) :] if self.pick(0, 0, 1) else []
        return len(awaited), words(*awaited) if awaited else 0, 0

    def span(self, size, unit=1):
        """Draws an offset and a length that usually fit within `size`."""
        length = self.pick(size // unit, self.random.randint(1, max(size // unit, 1))) * unit
        offset = (
            self.pick(0, self.random.randint(0, (size - length) // unit if length <= size else 0))
            * unit
        )
        return offset, self.rarely(length, 0, size + 4)

    def box(self, sides):
        origin, region = zip(*map(self.span, sides), strict=True)
        return words(*origin), words(*region), region

    def transfer_all(self, obj, verb, pointer):
        start = f"clEnqueue{verb}{'Image' if obj.sides else 'Buffer'}", "queue", obj.name, 1
        where = (words(0, 0, 0), words(*obj.sides), 0, 0) if obj.sides else (0, obj.size)
        return self.succeeds(*start, *where, pointer, *NO_EVENTS)

    def compare(self, obj):
        for view in obj.root.views if obj.root.is_comparable else ():
            if view.kind == "svm":
                self.succeeds("show", view.name, view.size)
            elif view in self.objects:
                view.can_be_read = self.transfer_all(
                    view, "Read", out := self.host_memory(view.size)
                )
                if view.can_be_read:
                    self.succeeds("show", out, view.size)

    def overwrite(self, obj):
        self.succeeds("clFinish", "queue")
        root = obj.root
        root.is_comparable = (
            root in self.objects
            and root.kind != "svm"
            and self.transfer_all(root, "Write", self.host_memory(root.size))
        )

    def keep(self, obj, is_filled=True):
        self.objects.append(obj)
        if not is_filled:
            self.overwrite(obj)
        self.compare(obj)

    def flags(self):
        return self.pick(0, 1, 1, 1, 2, 4) | self.pick(*[0] * 12, 128, 256, 512)

    def new_buffer(self):
        size, source = (
            self.pick(10, 64, 256, 1000, 4096, 8192, 36864),
            self.pick(0, 8, 8, 16, 32, 48),
        )
        pointer, svm = self.host_memory(size, self.pick(0, 0, 4, 64)) if source & 40 else 0, None
        if source == Memory.USE_HOST_PTR and self.pick(0, 0, 0, 1):
            svm = self.live_object("svm")
            size, pointer = 256, {"plus": [svm.name, self.pick(0, 0, 128)]}
        if name := self.result_of(
            "clCreateBuffer", "context", self.flags() | source, size, pointer, "status"
        ):
            self.keep(MemoryObject(name, "buffer", aligned(size, 4), root=svm), bool(source & 40))
            if svm:  # Only the GPU could get the wrong address, so check what a kernel would read.
                self.show_as_constant(self.objects[-1])

    def new_sub_buffer(self):
        parent = self.live_object("buffer")
        origin = self.rarely(self.random.randrange(0, parent.size, 128), 4)
        size = aligned(self.random.randint(1, max(parent.size - origin, 1)), self.pick(1, 4, 4, 4))
        region = 0x1220, words(origin, size)
        if name := self.result_of(
            "clCreateSubBuffer", parent.name, self.pick(0, 0, self.flags()), *region, "status"
        ):
            self.keep(MemoryObject(name, "sub-buffer", size, root=parent))

    def new_svm(self):
        if name := self.result_of("clSVMAlloc", "context", 1, 1024, self.pick(0, 64)):
            self.succeeds("fill_randomly", name, 1024, next(self.numbers))
            self.keep(MemoryObject(name, "svm", 1024))

    def new_image(self, kind=None):
        kind = kind or self.pick(*KINDS)
        format_, pixel = self.pick(*FORMATS.items(), next(iter(FORMATS.items())))
        width, height, depth = self.pick(3, 8, 32, 100), self.pick(2, 5), self.pick(2, 3)
        backing = (
            self.buffer() if kind == "1D_BUFFER" or (kind == "2D" and self.pick(0, 0, 1)) else None
        )
        if kind == "1D_BUFFER":
            width = self.pick(backing.size // pixel, min(width, backing.size // pixel))
        sides = {"1D_ARRAY": (width, depth, 1), "2D": (width, height, 1)}.get(
            kind, (width, 1, 1) if kind.startswith("1D") else (width, height, depth)
        )
        source = 0 if backing else self.pick(0, 8, 32)
        row = self.pick(0, (width + 4) * pixel) if source or (backing and kind == "2D") else 0
        pointer = self.host_memory((width + 4) * pixel * height * depth) if source else 0
        description = questions.description(
            KINDS[kind], width, height, depth, depth, row, backing=backing.name if backing else 0
        )
        start = "context", self.pick(1, self.flags()) | source, {"ints": format_}
        call = "clCreateImage", *start, description
        if not backing and kind in ("2D", "3D") and self.pick(0, 0, 1):
            call = (
                ("clCreateImage2D", *start, width, height, row)
                if kind == "2D"
                else ("clCreateImage3D", *start, *sides, row, 0)
            )
        if name := self.result_of(*call, pointer, "status"):
            self.keep(
                MemoryObject(name, kind, prod(sides) * pixel, sides, format_, backing),
                bool(backing or source),
            )

    buffers, sub_buffers, svms = step(new_buffer), step(new_sub_buffer), step(new_svm)

    @step
    def images(self):
        self.new_image()

    @step
    def image_over_host_memory(self):
        pointer = self.host_memory(4096, self.pick(0, 0, 64))
        self.objects.append(
            MemoryObject(
                self.result_of("clCreateBuffer", "context", 9, 4096, pointer, "status"),
                "buffer",
                4096,
            )
        )
        self.new_image(self.pick("2D", "2D", "1D_BUFFER"))

    @step
    def retain_or_release(self):
        obj = self.live_object("buffer", "sub-buffer", *KINDS)
        if self.pick(0, 1):
            self.succeeds("clRetainMemObject", obj.name)
        else:
            self.objects.remove(obj)
        self.succeeds("clReleaseMemObject", obj.name)

    @step
    def ask_about_memory(self):
        obj = self.live_object("buffer", "sub-buffer", *KINDS)
        for code in self.random.sample(range(0x1100, 0x110A), 4):
            self.succeeds("clGetMemObjectInfo", obj.name, code, 64, "answer", "size")
        for code in self.random.sample(range(0x1110, 0x111B), 4 * bool(obj.sides)):
            self.succeeds("clGetImageInfo", obj.name, code, 64, "answer", "size")

    def transfer(self, function, obj, *where):
        memory = self.host_memory(MAX_BYTES // 2)
        if self.succeeds(
            function, "queue", obj.name, self.pick(0, 1), *where, memory, *self.wait_arguments()
        ):
            self.succeeds("clFinish", "queue")
            if "Write" in function:
                self.compare(obj)
            elif obj.root.is_comparable:
                self.succeeds("show", memory, MAX_BYTES // 2)

    @step
    def transfer_buffer(self):
        obj = self.buffer()
        self.transfer(
            self.pick("clEnqueueReadBuffer", "clEnqueueWriteBuffer"), obj, *self.span(obj.size)
        )

    def rectangle(self):
        """Draws the two origins, the region and the four pitches of a rectangular transfer."""
        width, height, _ = region = self.pick(1, 8, 16), self.pick(1, 2, 4), self.pick(1, 1, 2)
        rows = [self.pick(0, width, 2 * width) for _ in range(2)]
        pitches = [n for row in rows for n in (row, self.pick(0, row * (height + 1)))]
        return (
            *(words(self.pick(0, 0, 4), self.pick(0, 5), 0) for _ in rows),
            words(*region),
            *pitches,
        )

    @step
    def transfer_rectangle(self):
        self.transfer(
            self.pick("clEnqueueReadBufferRect", "clEnqueueWriteBufferRect"),
            self.buffer(),
            *self.rectangle(),
        )

    @step
    def transfer_image(self):
        obj = self.image()
        origin, region, (width, _, _) = self.box(obj.sides)
        row = self.pick(0, 0, (width + 1) * FORMATS[obj.format], 128, 512)
        self.transfer(
            self.pick("clEnqueueReadImage", "clEnqueueWriteImage"), obj, origin, region, row, 0
        )

    def unmap(self, obj, pointer, flags, rows, size):
        for row in rows:
            if flags != 4 and obj.root.is_comparable:
                self.succeeds("show", {"plus": [pointer, row]}, size)
            if flags != 1:
                self.succeeds("fill_randomly", {"plus": [pointer, row]}, size, next(self.numbers))
        self.succeeds("clEnqueueUnmapMemObject", "queue", obj.name, pointer, *NO_EVENTS)
        self.succeeds("clFinish", "queue")
        self.compare(obj)

    @step
    def map_buffer(self):
        obj, flags = self.buffer(), self.pick(1, 2, 3, 4)
        offset, size = self.span(obj.size)
        if pointer := self.result_of(
            "clEnqueueMapBuffer",
            "queue",
            obj.name,
            1,
            flags,
            offset,
            size,
            *self.wait_arguments(),
            "status",
        ):
            self.unmap(obj, pointer, flags, [0], size)

    @step
    def map_image(self):
        obj, flags, pitches = self.image(), self.pick(1, 2, 3, 4), self.result_of("pages", 16, 0)
        origin, region, (width, height, depth) = self.box(obj.sides)
        where = origin, region, pitches, {"plus": [pitches, 8]}
        if pointer := self.result_of(
            "clEnqueueMapImage",
            "queue",
            obj.name,
            1,
            flags,
            *where,
            *self.wait_arguments(),
            "status",
        ):
            self.succeeds("show", pitches, 16 if "ARRAY" in obj.kind or obj.kind == "3D" else 8)
            row, plane = [*memoryview(bytes.fromhex(self.answer)).cast("Q"), 0][:2]
            rows = [y * row + z * plane for y in range(height) for z in range(depth)]
            self.unmap(obj, pointer, flags, rows, width * FORMATS[obj.format])

    def gpu_command(self, function, written, *arguments):
        """Enqueues a command that needs the GPU, and then overwrites its destination."""
        if self.succeeds(function, "queue", *arguments, *self.wait_arguments()):
            self.overwrite(written)
        elif self.status == -5:  # This error leaves the image with the wrong width and format.
            self.is_over = True

    @step
    def copy_buffer(self):
        source, destination = self.buffer(), self.buffer()
        offset, size = self.span(min(source.size, destination.size))
        self.gpu_command(
            "clEnqueueCopyBuffer",
            destination,
            source.name,
            destination.name,
            offset,
            self.pick(0, offset),
            size,
        )

    @step
    def copy_between_sub_buffers(self):
        views = []
        for parent in (self.live_object("buffer"), self.live_object("buffer")):
            name = self.result_of(
                "clCreateSubBuffer", parent.name, 0, 0x1220, words(0, 8), "status"
            )
            views.append(MemoryObject(name, "sub-buffer", 8, root=parent))
        self.gpu_command(
            "clEnqueueCopyBuffer", views[1], views[0].name, views[1].name, 0, self.pick(0, 4), 4
        )

    @step
    def copy_rectangle(self):
        source, destination = self.buffer(), self.buffer()
        self.gpu_command(
            "clEnqueueCopyBufferRect", destination, source.name, destination.name, *self.rectangle()
        )

    @step
    def fill(self):
        obj, unit = (
            self.live_object("buffer", "sub-buffer", *KINDS),
            self.rarely(self.pick(1, 2, 4, 8, 128), 3),
        )
        if obj.sides:
            self.gpu_command(
                "clEnqueueFillImage", obj, obj.name, {"zeros": 16}, *self.box(obj.sides)[:2]
            )
        else:
            self.gpu_command(
                "clEnqueueFillBuffer",
                obj,
                obj.name,
                {"zeros": 128},
                unit,
                *self.span(obj.size, unit),
            )

    @step
    def copy_image(self):
        source, destination = self.image(), self.image()
        origin, region, _ = self.box(list(map(min, source.sides, destination.sides)))
        self.gpu_command(
            "clEnqueueCopyImage",
            destination,
            source.name,
            destination.name,
            origin,
            words(0, 0, 0),
            region,
        )

    @step
    def copy_between_image_and_buffer(self):
        image, buffer = self.image(), self.buffer()
        origin, region, _ = self.box(image.sides)
        if self.pick(0, 1):
            self.gpu_command(
                "clEnqueueCopyImageToBuffer", buffer, image.name, buffer.name, origin, region, 0
            )
        else:
            self.gpu_command(
                "clEnqueueCopyBufferToImage", image, buffer.name, image.name, 0, origin, region
            )

    @step
    def use_svm(self):
        obj = self.live_object("svm")
        pointer, host = {"plus": [obj.name, self.pick(0, 0, 0, 256)]}, self.host_memory(64)
        match self.pick("copy", "fill", "map", "free"):
            case "copy":
                pointers = self.pick((pointer, host), (host, pointer))
                self.succeeds(
                    "clEnqueueSVMMemcpy",
                    "queue",
                    1,
                    *pointers,
                    self.rarely(64, 0),
                    *self.wait_arguments(),
                )
            case "fill":
                self.succeeds(
                    "clEnqueueSVMMemFill",
                    "queue",
                    pointer,
                    host,
                    self.rarely(4, 3),
                    64,
                    *self.wait_arguments(),
                )
            case "map":
                self.succeeds("clEnqueueSVMMap", "queue", 1, 3, pointer, 64, *self.wait_arguments())
                self.succeeds("clEnqueueSVMUnmap", "queue", pointer, *NO_EVENTS)
            case "free":
                name = self.result_of("clSVMAlloc", "context", 1, 64, 0)
                self.succeeds(
                    *self.pick(
                        ("clSVMFree", "context", name),
                        ("clEnqueueSVMFree", "queue", 1, words(name), 0, 0, *NO_EVENTS),
                    )
                )
        self.succeeds("clFinish", "queue")
        if obj.is_comparable:
            self.succeeds("show", host, 64)
        self.compare(obj)

    @step
    def native_kernel(self):
        obj, arguments = (
            self.live_object(self.pick("buffer", "sub-buffer")),
            self.result_of("pages", 0, 0),
        )
        self.succeeds("zero_word", arguments)
        memories = self.pick((0, 0, 0), *[(1, words(obj.name), words(arguments))] * 4)
        if self.succeeds(
            "clEnqueueNativeKernel", "queue", "native", arguments, 8, *memories, *NO_EVENTS
        ):
            self.succeeds("clFinish", "queue")
            if obj.root.is_comparable and obj.size >= 4 and memories[0]:
                self.succeeds("show", "answer", 4)
                self.compare_native_kernel_input(obj)

    def compare_native_kernel_input(self, obj):
        """Compares what a native kernel read on the real driver with the buffer's true bytes.

        The backend's native kernel is no use as a reference, because PoCL 3.1 has the same defect
        as Beignet: for a sub-buffer, it passes the start of the parent buffer.
        """
        self.succeeds("copy_answer", read := self.result_of("pages", 0, 0))
        if self.transfer_all(obj, "Read", expected := self.host_memory(obj.size)):
            self.succeeds("show_by_side", read, expected, 4)

    def launch(self, kernel):
        start = "queue", kernel
        sized = "clEnqueueNDRangeKernel", *start, 1, 0, words(1), self.pick(0, words(1))
        return self.succeeds(*self.pick(sized, ("clEnqueueTask", *start)), *self.wait_arguments())

    @step
    def launch_with_constants(self):
        self.show_as_constant(self.live_object("buffer", "sub-buffer", "svm"))

    def show_as_constant(self, obj):
        """Passes the memory to a kernel as a __constant argument, and compares what arrives."""
        kernel = self.result_of("evaluate", COPIES_CONSTANT)
        output = self.result_of("clCreateBuffer", "context", 1, 4, 0, "status")
        if obj.kind == "svm":
            self.succeeds(
                "clSetKernelArgSVMPointer", kernel, 0, {"plus": [obj.name, self.pick(0, 128)]}
            )
        else:
            self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": obj.name})
        self.succeeds("clSetKernelArg", kernel, 1, 8, {"ref": output})
        if (
            self.launch(kernel)
            and self.succeeds("clFinish", "queue")
            and obj.root.is_comparable
            and obj.size >= 4
        ):
            self.succeeds("show_constant_argument", output, obj.size)

    @step
    def launch_with_local_memory(self):
        kernel, output = (
            self.result_of("evaluate", HAS_LOCAL),
            self.live_object("buffer", "sub-buffer"),
        )
        if self.pick(0, 0, 0, 1):
            output = MemoryObject(
                self.result_of("clSVMAlloc", "context", 1, self.pick(8, 10), 0), "svm"
            )
            self.succeeds("clSetKernelArgSVMPointer", kernel, 0, output.name)
        else:
            self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": output.name})
        self.succeeds("clSetKernelArg", kernel, 1, self.pick(4, 1000), 0)
        for _ in range(2):
            self.succeeds("clGetKernelWorkGroupInfo", kernel, "device", 0x11B2, 8, "answer", "size")
            self.launch(kernel)
        self.succeeds("clRetainKernel", kernel)
        self.succeeds("clReleaseKernel", kernel)
        # Wait to avoid a race. No kernel runs on the real driver, so no data could confirm one.
        self.succeeds("clFinish", "queue")

    @step
    def set_any_argument(self):
        self.succeeds(*questions.any_argument(self.random))

    @step
    def make_any_image(self):
        self.succeeds(*questions.any_image(self.random))

    @step
    def sampler(self):
        modes = (
            self.pick(0, 1),
            self.rarely(0x1130 + self.pick(0, 1, 2, 2, 3), 7),
            0x1140 + self.pick(0, 1),
        )
        properties = words(
            *(n for pair in zip((0x1152, 0x1153, 0x1154), modes, strict=True) for n in pair), 0
        )
        call = self.pick(
            ("clCreateSampler", "context", *modes),
            ("clCreateSamplerWithProperties", "context", properties),
        )
        if name := self.result_of(*call, "status"):
            self.succeeds(
                "clGetSamplerInfo", name, self.pick(0x1152, 0x1153, 0x1154), 8, "answer", "size"
            )
            self.succeeds("clRetainSampler", name)
            self.succeeds("clReleaseSampler", name)

    @step
    def order_with_events(self):
        gate, slot = (
            self.result_of("clCreateUserEvent", "context", "status"),
            self.result_of("pages", 0, 0),
        )
        self.succeeds(
            self.pick("clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList"),
            "queue",
            1,
            words(gate),
            slot,
        )
        self.succeeds("clSetUserEventStatus", gate, 0)
        self.events.append(event := self.result_of("word_at", slot))
        self.succeeds(
            *self.pick(
                ("clFlush", "queue"),
                ("clEnqueueBarrier", "queue"),
                ("clEnqueueMarker", "queue", slot),
                ("clRetainEvent", event),
                ("clEnqueueWaitForEvents", "queue", *self.pick((1, words(event)), (0, 0))),
                (
                    "clEnqueueMigrateMemObjects",
                    "queue",
                    1,
                    words(self.buffer().name),
                    0,
                    *NO_EVENTS,
                ),
            )
        )
        self.succeeds("clWaitForEvents", 1, words(event))
        self.succeeds("clGetEventInfo", event, self.pick(0x11D1, 0x11D3), 8, "answer", "size")
        self.succeeds("clGetEventProfilingInfo", event, 0x1283, 8, "answer", "size")
        self.succeeds("clReleaseEvent", gate)

    @step
    def context_and_queue(self):
        start = self.pick(
            ("clCreateContext", 0, 1, words("device")), ("clCreateContextFromType", 0, 4)
        )
        if not (context := self.result_of(*start, 0, self.pick(0, 0, 0, "size"), "status")):
            return
        flags = self.pick(0, 1, 2, 3)
        call = self.pick(
            ("clCreateCommandQueue", context, "device", flags),
            ("clCreateCommandQueueWithProperties", context, "device", words(0x1093, flags, 0)),
        )
        if queue := self.result_of(*call, "status"):
            self.succeeds("clGetCommandQueueInfo", queue, 0x1093, 8, "answer", "size")
            foreign = self.result_of("clCreateBuffer", "context", 1, 4, 0, "status")
            self.succeeds("clEnqueueReadBuffer", queue, foreign, 1, 0, 1, "answer", *NO_EVENTS)
            for function in (
                "clRetainCommandQueue",
                "clReleaseCommandQueue",
                "clReleaseCommandQueue",
            ):
                self.succeeds(function, queue)
        self.succeeds("clRetainContext", context)
        self.succeeds("clReleaseContext", context)

    def source(self, text):
        return self.result_of(
            "clCreateProgramWithSource", "context", 1, {"ref": {"text": text}}, 0, "status"
        )

    @step
    def build(self):
        if self.pick(0, 1):  # Builds are slow, so skip some of them.
            return
        path = self.pick("one.h", "a/one.h", "a/b/one.h")
        is_linked = self.pick(0, 1)
        program = self.source(f'#include "{path}"\n' * is_linked + questions.PLAIN["kernel"])
        if self.pick(0, 0, 1):
            self.succeeds("clRetainProgram", program)
        if is_linked:
            headers = 1, words(self.source("// nothing")), words({"text": path})
            if not self.succeeds("clCompileProgram", program, 0, 0, 0, *headers, 0, 0):
                return
            inputs = [program, *self.pick([], [], [self.source("")])]
            options = {"text": self.pick("", "-cl-fast-relaxed-math", "-cl-no-signed-zeros")}
            program = self.result_of(
                "clLinkProgram",
                "context",
                1,
                words("device"),
                options,
                len(inputs),
                words(*inputs),
                0,
                0,
                "status",
            )
        elif not self.succeeds("clBuildProgram", program, 0, 0, 0, 0, 0):
            return
        if program:
            self.succeeds(
                "clGetProgramBuildInfo",
                program,
                "device",
                self.pick(0x1181, 0x1184),
                8,
                "answer",
                "size",
            )
            self.succeeds("clCreateKernelsInProgram", program, 0, 0, "answer")
            kernel = self.result_of("clCreateKernel", program, {"text": "k"}, "status")
            self.succeeds("clReleaseProgram", program)
            self.succeeds("clReleaseKernel", kernel)
