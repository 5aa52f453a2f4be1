"""A state machine that draws whole OpenCL programs, mostly valid ones, for a `Pair`.

The stand-in executes nothing, so what a copy, a fill or a launch wrote is written afresh by the CPU
on both sides. After each change, every object that shares the memory is read and compared.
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
from tests.real_driver.pair import has_ended

KINDS = {name.removeprefix("IMAGE"): number for number, name in IMAGE_TYPES.items()}
# With the bytes of a pixel.
FORMATS = {(0x10B5, 0x10DA): 4, (0x10B0, 0x10DA): 1, (0x10B5, 0x10DC): 16}
NO_EVENTS = (0, 0, 0)
MAX_BYTES = 2**17
COPIES_CONSTANT = {"kernel": "kernel void k(constant int *c, global int *o) { o[0] = c[0]; }"}
HAS_LOCAL = {
    "kernel": "kernel void k(global int *o, local int *l) { l[0] = o[0]; barrier(1); o[0] = l[0]; }"
}


class Over(Exception):
    """The program has ended, or its two sides no longer have the same objects and bytes."""


@dataclass(eq=False)
class Thing:
    name: str
    kind: str
    """"buffer", "sub-buffer", "svm", or one of KINDS."""
    size: int = 0
    sides: tuple = ()
    format: tuple = ()
    whole: "Thing" = None
    is_known: bool = True
    """Whether its bytes are the same on both sides. Only a whole's counts."""
    can_be_read: bool = True
    parts: list = field(default_factory=list)

    def __post_init__(self):
        self.whole = self.whole.whole if self.whole else self
        self.whole.parts.insert(0, self)


def words(*numbers):
    return {"words": list(numbers)}


def step(method):
    """Makes a rule that draws what it needs through `self`."""

    @wraps(method)
    def run(self):
        with suppress(Over):
            if not self.is_over:
                first_call = len(self.log)
                method(self)
                if self.pair.claim:
                    self.confirm_claim(self.log[first_call:])

    return rule()(run)


class Programs(RuleBasedStateMachine):
    def __init__(self, pair):
        super().__init__()
        self.pair, self.things, self.events, self.log = pair, [], [], []
        self.is_over, self.is_spoiled, self.numbers = False, False, count(1)

    @initialize(random=st.randoms(use_true_random=True))
    def start(self, random):
        self.random = random

    def pick(self, *choices):
        return self.random.choice(choices)

    def rarely(self, usual, *unusual):
        return self.pick(*unusual) if self.random.random() < 0.04 else usual

    def succeeds(self, *call):
        self.log.append(call)
        try:
            self.status, self.answer = self.pair.compare(call)
        except AssertionError as difference:
            self.is_spoiled = True
            made = [call for call in self.log if re.search("=clCreate(Image|.*Buffer)", call[0])]
            lines = map(str, [*made[-8:], *self.log[-8:], difference])
            raise AssertionError("\n".join(lines)) from None
        if self.pair.told or has_ended(self.status):
            self.is_over = True
            self.is_spoiled = has_ended(self.status) or self.pair.told == "confirmed"
            raise Over
        return self.status == 0

    def confirm_claim(self, calls):
        """Looks for the wrong bytes of a claim that its own step has not shown."""
        claim, names = self.pair.claim, re.findall(r"\bx\d+\b", str(calls))
        wholes = list({each.whole: None for each in self.things if each.name in names})
        for whole in wholes:
            self.compare(whole)
            if claim in ("moved-memory", "parted-from-host"):  # These show once the bytes change.
                self.write_afresh(whole)
                self.compare(whole)
                if whole.is_known and not whole.sides:
                    self.show_as_constant(whole)
        self.is_over = self.is_spoiled = True
        parts = [part for whole in wholes for part in whole.parts]
        can_be_read = all(part.whole.is_known and part.can_be_read for part in parts)
        assert not can_be_read, "\n".join(map(str, [*calls, f"nothing bears out {claim}"]))
        self.pair.ends["claim on bytes that cannot be read"] += 1

    def made(self, *call):
        name = f"x{next(self.numbers)}"
        return name if self.succeeds(f"{name}={call[0]}", *call[1:]) else None

    def teardown(self):
        if self.is_spoiled or self.pair.claim:
            self.pair.restart()

    def host_memory(self, size, offset=0):
        return {"plus": [self.made("pages", size, next(self.numbers)), offset]}

    def one(self, *kinds):
        """Gives a live object of one of the kinds, and makes one if there is none."""
        make = {"buffer": self.new_buffer, "sub-buffer": self.new_sub_buffer, "svm": self.new_svm}
        for _ in range(8):
            if things := [each for each in self.things if each.kind in kinds]:
                return self.pick(*things[-4:])
            make.get(kinds[0], lambda: self.new_image(self.pick(*kinds)))()
        self.is_over = True
        raise Over

    def buffer(self):
        return self.one("buffer", "sub-buffer")

    def image(self):
        return self.one(*KINDS)

    def wait(self):
        """Draws the last three arguments of a command."""
        awaited = self.events[-self.pick(1, 2) :] if self.pick(0, 0, 1) else []
        return len(awaited), words(*awaited) if awaited else 0, 0

    def span(self, size, unit=1):
        length = self.pick(size // unit, self.random.randint(1, max(size // unit, 1))) * unit
        offset = (
            self.pick(0, self.random.randint(0, (size - length) // unit if length <= size else 0))
            * unit
        )
        return offset, self.rarely(length, 0, size + 4)

    def box(self, sides):
        origin, region = zip(*map(self.span, sides), strict=True)
        return words(*origin), words(*region), region

    def transfer_all(self, thing, verb, pointer):
        start = f"clEnqueue{verb}{'Image' if thing.sides else 'Buffer'}", "queue", thing.name, 1
        where = (words(0, 0, 0), words(*thing.sides), 0, 0) if thing.sides else (0, thing.size)
        return self.succeeds(*start, *where, pointer, *NO_EVENTS)

    def compare(self, thing):
        for part in thing.whole.parts if thing.whole.is_known else ():
            if part.kind == "svm":
                self.succeeds("show", part.name, part.size)
            elif part in self.things:
                part.can_be_read = self.transfer_all(
                    part, "Read", out := self.host_memory(part.size)
                )
                if part.can_be_read:
                    self.succeeds("show", out, part.size)

    def write_afresh(self, thing):
        self.succeeds("clFinish", "queue")
        whole = thing.whole
        whole.is_known = (
            whole in self.things
            and whole.kind != "svm"
            and self.transfer_all(whole, "Write", self.host_memory(whole.size))
        )

    def keep(self, thing, is_filled=True):
        self.things.append(thing)
        if not is_filled:
            self.write_afresh(thing)
        self.compare(thing)

    def flags(self):
        return self.pick(0, 1, 1, 1, 2, 4) | self.pick(*[0] * 12, 128, 256, 512)

    def new_buffer(self):
        size, source = (
            self.pick(10, 64, 256, 1000, 4096, 8192, 36864),
            self.pick(0, 8, 8, 16, 32, 48),
        )
        pointer, svm = self.host_memory(size, self.pick(0, 0, 4, 64)) if source & 40 else 0, None
        if source == Memory.USE_HOST_PTR and self.pick(0, 0, 0, 1):
            svm = self.one("svm")
            size, pointer = 256, {"plus": [svm.name, self.pick(0, 0, 128)]}
        if name := self.made(
            "clCreateBuffer", "context", self.flags() | source, size, pointer, "status"
        ):
            self.keep(Thing(name, "buffer", aligned(size, 4), whole=svm), bool(source & 40))
            if svm:  # The CPU follows the pointer, and only the GPU could be misled.
                self.show_as_constant(self.things[-1])

    def new_sub_buffer(self):
        parent = self.one("buffer")
        origin = self.rarely(self.random.randrange(0, parent.size, 128), 4)
        size = aligned(self.random.randint(1, max(parent.size - origin, 1)), self.pick(1, 4, 4, 4))
        region = 0x1220, words(origin, size)
        if name := self.made(
            "clCreateSubBuffer", parent.name, self.pick(0, 0, self.flags()), *region, "status"
        ):
            self.keep(Thing(name, "sub-buffer", size, whole=parent))

    def new_svm(self):
        if name := self.made("clSVMAlloc", "context", 1, 1024, self.pick(0, 64)):
            self.succeeds("scribble", name, 1024, next(self.numbers))
            self.keep(Thing(name, "svm", 1024))

    def new_image(self, kind=None):
        kind = kind or self.pick(*KINDS)
        format_, pixel = self.pick(*FORMATS.items(), next(iter(FORMATS.items())))
        width, height, depth = self.pick(3, 8, 32, 100), self.pick(2, 5), self.pick(2, 3)
        over = (
            self.buffer() if kind == "1D_BUFFER" or (kind == "2D" and self.pick(0, 0, 1)) else None
        )
        if kind == "1D_BUFFER":
            width = self.pick(over.size // pixel, min(width, over.size // pixel))
        sides = {"1D_ARRAY": (width, depth, 1), "2D": (width, height, 1)}.get(
            kind, (width, 1, 1) if kind.startswith("1D") else (width, height, depth)
        )
        source = 0 if over else self.pick(0, 8, 32)
        row = self.pick(0, (width + 4) * pixel) if source or (over and kind == "2D") else 0
        pointer = self.host_memory((width + 4) * pixel * height * depth) if source else 0
        described = questions.description(
            KINDS[kind], width, height, depth, depth, row, over=over.name if over else 0
        )
        start = "context", self.pick(1, self.flags()) | source, {"ints": format_}
        call = "clCreateImage", *start, described
        if not over and kind in ("2D", "3D") and self.pick(0, 0, 1):
            call = (
                ("clCreateImage2D", *start, width, height, row)
                if kind == "2D"
                else ("clCreateImage3D", *start, *sides, row, 0)
            )
        if name := self.made(*call, pointer, "status"):
            self.keep(
                Thing(name, kind, prod(sides) * pixel, sides, format_, over), bool(over or source)
            )

    buffers, sub_buffers, svms = step(new_buffer), step(new_sub_buffer), step(new_svm)

    @step
    def images(self):
        self.new_image()

    @step
    def image_over_host_memory(self):
        pointer = self.host_memory(4096, self.pick(0, 0, 64))
        self.things.append(
            Thing(
                self.made("clCreateBuffer", "context", 9, 4096, pointer, "status"), "buffer", 4096
            )
        )
        self.new_image(self.pick("2D", "2D", "1D_BUFFER"))

    @step
    def retain_or_release(self):
        thing = self.one("buffer", "sub-buffer", *KINDS)
        if self.pick(0, 1):
            self.succeeds("clRetainMemObject", thing.name)
        else:
            self.things.remove(thing)
        self.succeeds("clReleaseMemObject", thing.name)

    @step
    def ask_about_memory(self):
        thing = self.one("buffer", "sub-buffer", *KINDS)
        for code in self.random.sample(range(0x1100, 0x110A), 4):
            self.succeeds("clGetMemObjectInfo", thing.name, code, 64, "answer", "size")
        for code in self.random.sample(range(0x1110, 0x111B), 4 * bool(thing.sides)):
            self.succeeds("clGetImageInfo", thing.name, code, 64, "answer", "size")

    def transfer(self, function, thing, *where):
        memory = self.host_memory(MAX_BYTES // 2)
        if self.succeeds(
            function, "queue", thing.name, self.pick(0, 1), *where, memory, *self.wait()
        ):
            self.succeeds("clFinish", "queue")
            if "Write" in function:
                self.compare(thing)
            elif thing.whole.is_known:
                self.succeeds("show", memory, MAX_BYTES // 2)

    @step
    def transfer_buffer(self):
        thing = self.buffer()
        self.transfer(
            self.pick("clEnqueueReadBuffer", "clEnqueueWriteBuffer"), thing, *self.span(thing.size)
        )

    def rectangle(self):
        """Draws a region, and an origin and two pitches for each side."""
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
        thing = self.image()
        origin, region, (width, _, _) = self.box(thing.sides)
        row = self.pick(0, 0, (width + 1) * FORMATS[thing.format], 128, 512)
        self.transfer(
            self.pick("clEnqueueReadImage", "clEnqueueWriteImage"), thing, origin, region, row, 0
        )

    def unmap(self, thing, pointer, flags, rows, size):
        for row in rows:
            if flags != 4 and thing.whole.is_known:
                self.succeeds("show", {"plus": [pointer, row]}, size)
            if flags != 1:
                self.succeeds("scribble", {"plus": [pointer, row]}, size, next(self.numbers))
        self.succeeds("clEnqueueUnmapMemObject", "queue", thing.name, pointer, *NO_EVENTS)
        self.succeeds("clFinish", "queue")
        self.compare(thing)

    @step
    def map_buffer(self):
        thing, flags = self.buffer(), self.pick(1, 2, 3, 4)
        offset, size = self.span(thing.size)
        if pointer := self.made(
            "clEnqueueMapBuffer",
            "queue",
            thing.name,
            1,
            flags,
            offset,
            size,
            *self.wait(),
            "status",
        ):
            self.unmap(thing, pointer, flags, [0], size)

    @step
    def map_image(self):
        thing, flags, pitches = self.image(), self.pick(1, 2, 3, 4), self.made("pages", 16, 0)
        origin, region, (width, height, depth) = self.box(thing.sides)
        where = origin, region, pitches, {"plus": [pitches, 8]}
        if pointer := self.made(
            "clEnqueueMapImage", "queue", thing.name, 1, flags, *where, *self.wait(), "status"
        ):
            self.succeeds("show", pitches, 16 if "ARRAY" in thing.kind or thing.kind == "3D" else 8)
            row, plane = [*memoryview(bytes.fromhex(self.answer)).cast("Q"), 0][:2]
            rows = [y * row + z * plane for y in range(height) for z in range(depth)]
            self.unmap(thing, pointer, flags, rows, width * FORMATS[thing.format])

    def on_the_gpu(self, function, written, *arguments):
        if self.succeeds(function, "queue", *arguments, *self.wait()):
            self.write_afresh(written)
        elif self.status == -5:  # Beignet then leaves the image with another width and format.
            self.is_over = True

    @step
    def copy_buffer(self):
        source, destination = self.buffer(), self.buffer()
        offset, size = self.span(min(source.size, destination.size))
        self.on_the_gpu(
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
        parts = []
        for parent in (self.one("buffer"), self.one("buffer")):
            name = self.made("clCreateSubBuffer", parent.name, 0, 0x1220, words(0, 8), "status")
            parts.append(Thing(name, "sub-buffer", 8, whole=parent))
        self.on_the_gpu(
            "clEnqueueCopyBuffer", parts[1], parts[0].name, parts[1].name, 0, self.pick(0, 4), 4
        )

    @step
    def copy_rectangle(self):
        source, destination = self.buffer(), self.buffer()
        self.on_the_gpu(
            "clEnqueueCopyBufferRect", destination, source.name, destination.name, *self.rectangle()
        )

    @step
    def fill(self):
        thing, unit = (
            self.one("buffer", "sub-buffer", *KINDS),
            self.rarely(self.pick(1, 2, 4, 8, 128), 3),
        )
        if thing.sides:
            self.on_the_gpu(
                "clEnqueueFillImage", thing, thing.name, {"zeros": 16}, *self.box(thing.sides)[:2]
            )
        else:
            self.on_the_gpu(
                "clEnqueueFillBuffer",
                thing,
                thing.name,
                {"zeros": 128},
                unit,
                *self.span(thing.size, unit),
            )

    @step
    def copy_image(self):
        source, destination = self.image(), self.image()
        origin, region, _ = self.box(list(map(min, source.sides, destination.sides)))
        self.on_the_gpu(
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
            self.on_the_gpu(
                "clEnqueueCopyImageToBuffer", buffer, image.name, buffer.name, origin, region, 0
            )
        else:
            self.on_the_gpu(
                "clEnqueueCopyBufferToImage", image, buffer.name, image.name, 0, origin, region
            )

    @step
    def use_svm(self):
        thing = self.one("svm")
        pointer, host = {"plus": [thing.name, self.pick(0, 0, 0, 256)]}, self.host_memory(64)
        match self.pick("copy", "fill", "map", "free"):
            case "copy":
                ends = self.pick((pointer, host), (host, pointer))
                self.succeeds(
                    "clEnqueueSVMMemcpy", "queue", 1, *ends, self.rarely(64, 0), *self.wait()
                )
            case "fill":
                self.succeeds(
                    "clEnqueueSVMMemFill",
                    "queue",
                    pointer,
                    host,
                    self.rarely(4, 3),
                    64,
                    *self.wait(),
                )
            case "map":
                self.succeeds("clEnqueueSVMMap", "queue", 1, 3, pointer, 64, *self.wait())
                self.succeeds("clEnqueueSVMUnmap", "queue", pointer, *NO_EVENTS)
            case "free":
                name = self.made("clSVMAlloc", "context", 1, 64, 0)
                self.succeeds(
                    *self.pick(
                        ("clSVMFree", "context", name),
                        ("clEnqueueSVMFree", "queue", 1, words(name), 0, 0, *NO_EVENTS),
                    )
                )
        self.succeeds("clFinish", "queue")
        if thing.is_known:
            self.succeeds("show", host, 64)
        self.compare(thing)

    @step
    def native_kernel(self):
        thing, arguments = self.one(self.pick("buffer", "sub-buffer")), self.made("pages", 0, 0)
        self.succeeds("forget", arguments)
        memories = self.pick((0, 0, 0), *[(1, words(thing.name), words(arguments))] * 4)
        if self.succeeds(
            "clEnqueueNativeKernel", "queue", "native", arguments, 8, *memories, *NO_EVENTS
        ):
            self.succeeds("clFinish", "queue")
            if thing.whole.is_known and thing.size >= 4 and memories[0]:
                self.succeeds("show", "answer", 4)
                self.show_what_it_should_have_read(thing)

    def show_what_it_should_have_read(self, thing):
        """PoCL 3.1, like Beignet, gives a native kernel the start of a sub-buffer's parent."""
        self.succeeds("copy_answer", read := self.made("pages", 0, 0))
        if self.transfer_all(thing, "Read", right := self.host_memory(thing.size)):
            self.succeeds("show_on_the_driver", read, right, 4)

    def launch(self, kernel):
        start = "queue", kernel
        sized = "clEnqueueNDRangeKernel", *start, 1, 0, words(1), self.pick(0, words(1))
        return self.succeeds(*self.pick(sized, ("clEnqueueTask", *start)), *self.wait())

    @step
    def launch_with_constants(self):
        self.show_as_constant(self.one("buffer", "sub-buffer", "svm"))

    def show_as_constant(self, thing):
        kernel = self.made("same", COPIES_CONSTANT)
        output = self.made("clCreateBuffer", "context", 1, 4, 0, "status")
        if thing.kind == "svm":
            self.succeeds(
                "clSetKernelArgSVMPointer", kernel, 0, {"plus": [thing.name, self.pick(0, 128)]}
            )
        else:
            self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": thing.name})
        self.succeeds("clSetKernelArg", kernel, 1, 8, {"ref": output})
        if (
            self.launch(kernel)
            and self.succeeds("clFinish", "queue")
            and thing.whole.is_known
            and thing.size >= 4
        ):
            self.succeeds("constants", output, thing.size)

    @step
    def launch_with_local_memory(self):
        kernel, output = self.made("same", HAS_LOCAL), self.one("buffer", "sub-buffer")
        if self.pick(0, 0, 0, 1):
            output = Thing(self.made("clSVMAlloc", "context", 1, self.pick(8, 10), 0), "svm")
            self.succeeds("clSetKernelArgSVMPointer", kernel, 0, output.name)
        else:
            self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": output.name})
        self.succeeds("clSetKernelArg", kernel, 1, self.pick(4, 1000), 0)
        for _ in range(2):
            self.succeeds("clGetKernelWorkGroupInfo", kernel, "device", 0x11B2, 8, "answer", "size")
            self.launch(kernel)
        self.succeeds("clRetainKernel", kernel)
        self.succeeds("clReleaseKernel", kernel)
        # The stand-in writes nothing, so no bytes could confirm a race with these launches.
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
        listed = words(
            *(n for pair in zip((0x1152, 0x1153, 0x1154), modes, strict=True) for n in pair), 0
        )
        call = self.pick(
            ("clCreateSampler", "context", *modes),
            ("clCreateSamplerWithProperties", "context", listed),
        )
        if name := self.made(*call, "status"):
            self.succeeds(
                "clGetSamplerInfo", name, self.pick(0x1152, 0x1153, 0x1154), 8, "answer", "size"
            )
            self.succeeds("clRetainSampler", name)
            self.succeeds("clReleaseSampler", name)

    @step
    def order_with_events(self):
        gate, slot = self.made("clCreateUserEvent", "context", "status"), self.made("pages", 0, 0)
        self.succeeds(
            self.pick("clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList"),
            "queue",
            1,
            words(gate),
            slot,
        )
        self.succeeds("clSetUserEventStatus", gate, 0)
        self.events.append(event := self.made("word_at", slot))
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
        if not (context := self.made(*start, 0, self.pick(0, 0, 0, "size"), "status")):
            return
        flags = self.pick(0, 1, 2, 3)
        call = self.pick(
            ("clCreateCommandQueue", context, "device", flags),
            ("clCreateCommandQueueWithProperties", context, "device", words(0x1093, flags, 0)),
        )
        if queue := self.made(*call, "status"):
            self.succeeds("clGetCommandQueueInfo", queue, 0x1093, 8, "answer", "size")
            foreign = self.made("clCreateBuffer", "context", 1, 4, 0, "status")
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
        return self.made(
            "clCreateProgramWithSource", "context", 1, {"ref": {"text": text}}, 0, "status"
        )

    @step
    def build(self):
        if self.pick(0, 1):  # Builds take most of the time.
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
            program = self.made(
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
            kernel = self.made("clCreateKernel", program, {"text": "k"}, "status")
            self.succeeds("clReleaseProgram", program)
            self.succeeds("clReleaseKernel", kernel)
