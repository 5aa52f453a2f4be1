"""Extends the generated programs with objects of another context, or whose owner is released."""

from tests.real_driver.busy_programs import BusyPrograms
from tests.real_driver.programs import NO_EVENTS, step, words
from tests.real_driver.questions import RGBA, description

PROFILING, PROFILING_END = 2, 0x1283
ORIGIN, PIXEL = words(0, 0, 0), words(1, 1, 1)
USES_EVERYTHING = """kernel void k(global float4 *o, read_only image2d_t i, sampler_t s) {
  *o = read_imagef(i, s, (int2)(0));
}"""


class Objects:
    """A new context with one object of each kind, which is created when it is first used."""

    def __init__(self, program):
        self.program, self.created = program, {}

    def __getitem__(self, kind):
        if kind not in self.created:
            self.created[kind] = self.create(kind)
        return self.created[kind]

    def create(self, kind):
        new, call = self.program.result_of, self.program.succeeds
        match kind:
            case "Context":
                return new("clCreateContext", 0, 1, words("device"), 0, 0, "status")
            case "CommandQueue":
                return new("clCreateCommandQueue", self["Context"], "device", PROFILING, "status")
            case "buffer" | "other buffer":
                return new("clCreateBuffer", self["Context"], 1, 256, 0, "status")
            case "sub-buffer":
                return new("clCreateSubBuffer", self["buffer"], 0, 0x1220, words(0, 64), "status")
            case "image" | "other image":
                shape = description(0x10F1, 4, 4)
                return new("clCreateImage", self["Context"], 1, RGBA, shape, 0, "status")
            case "Sampler":
                return new("clCreateSampler", self["Context"], 0, 0x1130, 0x1140, "status")
            case "Program":
                text = {"ref": {"text": USES_EVERYTHING}}
                name = new("clCreateProgramWithSource", self["Context"], 1, text, 0, "status")
                call("clBuildProgram", name, 0, 0, 0, 0, 0)
            case "Kernel":
                name = new("clCreateKernel", self["Program"], {"text": "k"}, "status")
                for index, argument in enumerate(("buffer", "image", "Sampler")):
                    call("clSetKernelArg", name, index, 8, {"ref": self[argument]})
            case "user event":
                name = new("clCreateUserEvent", self["Context"], "status")
                call("clSetUserEventStatus", name, 0)
            case "event":
                slot = new("pages", 0, 0)
                write = self["buffer"], 0, 0, 4, slot, 0, 0, slot
                call("clEnqueueWriteBuffer", self["CommandQueue"], *write)
                call("clWaitForEvents", 1, slot)
                name = new("word_at", slot)
        return name


def uses_of(handle):
    """Returns calls that take handles. `handle` maps a kind to the argument to pass.

    Creating an image from another context's buffer is left out, because it makes PoCL 3.1 abort.
    """
    queue, buffer, image = handle("CommandQueue"), handle("buffer"), handle("image")
    event, out = handle("event"), (8, "answer", "size")
    return [
        ("clEnqueueReadBuffer", queue, buffer, 1, 0, 4, "answer", *NO_EVENTS),
        ("clEnqueueReadBuffer", queue, handle("sub-buffer"), 1, 0, 4, "answer", *NO_EVENTS),
        ("clEnqueueReadBuffer", queue, buffer, 1, 0, 4, "answer", 1, words(event), 0),
        ("clEnqueueCopyBuffer", queue, buffer, handle("other buffer"), 0, 0, 4, *NO_EVENTS),
        ("clEnqueueFillBuffer", queue, buffer, {"zeros": 4}, 4, 0, 4, *NO_EVENTS),
        ("clEnqueueMapBuffer", queue, buffer, 1, 1, 0, 4, *NO_EVENTS, "status"),
        ("clEnqueueMigrateMemObjects", queue, 1, words(buffer), 0, *NO_EVENTS),
        ("clEnqueueReadImage", queue, image, 1, ORIGIN, PIXEL, 0, 0, "answer", *NO_EVENTS),
        ("clEnqueueFillImage", queue, image, {"zeros": 16}, ORIGIN, PIXEL, *NO_EVENTS),
        ("clEnqueueCopyImage", queue, image, handle("other image"), *[ORIGIN] * 2, PIXEL, 0, 0, 0),
        ("clEnqueueCopyImageToBuffer", queue, image, buffer, ORIGIN, PIXEL, 0, *NO_EVENTS),
        ("clEnqueueCopyBufferToImage", queue, buffer, image, 0, ORIGIN, PIXEL, *NO_EVENTS),
        ("clEnqueueMarkerWithWaitList", queue, 1, words(handle("user event")), 0),
        ("clEnqueueBarrierWithWaitList", queue, 1, words(event), 0),
        ("clEnqueueWaitForEvents", queue, 1, words(event)),
        ("clEnqueueTask", queue, handle("Kernel"), *NO_EVENTS),
        ("clEnqueueTask", queue, handle("Kernel"), 1, words(handle("user event")), 0),
        ("clSetKernelArg", handle("Kernel"), 0, 8, {"ref": buffer}),
        ("clSetKernelArg", handle("Kernel"), 1, 8, {"ref": image}),
        ("clSetKernelArg", handle("Kernel"), 2, 8, {"ref": handle("Sampler")}),
        ("clCreateKernel", handle("Program"), {"text": "k"}, "status"),
        ("clWaitForEvents", 2, words(event, handle("user event"))),
        ("clGetEventInfo", event, 0x11D3, *out),
        ("clGetEventProfilingInfo", event, PROFILING_END, *out),
        ("clGetSamplerInfo", handle("Sampler"), 0x1153, *out),
    ]


def with_handles(argument, handle):
    """Replaces each `Kind` inside an argument of a call."""
    if isinstance(argument, Kind):
        return handle(argument)
    if isinstance(argument, dict):
        return {key: with_handles(value, handle) for key, value in argument.items()}
    if isinstance(argument, list | tuple):
        return [with_handles(item, handle) for item in argument]
    return argument


class Kind(str):
    """A placeholder for an object of this kind."""


USES = uses_of(Kind)
OWNERS = {
    "Context": "Context",
    "CommandQueue": "CommandQueue",
    "Program": "Program",
    "Sampler": "Sampler",
    "buffer": "MemObject",
    "image": "MemObject",
}


class OwnershipPrograms(BusyPrograms):
    @step
    def mix_contexts(self):
        contexts = Objects(self), Objects(self)
        self.succeeds(*with_handles(self.pick(*USES), lambda kind: self.pick(*contexts)[kind]))
        for objects in contexts:
            self.finish(objects)

    @step
    def use_after_owner_is_released(self):
        objects, used = Objects(self), set()
        call = with_handles(self.pick(*USES), lambda kind: used.add(kind) or objects[kind])
        for kind in self.random.sample(list(OWNERS), len(OWNERS)):
            if kind in objects.created and kind not in used and self.pick(0, 1, 1):
                self.succeeds("zero_freed_memory", 1)
                self.succeeds(f"clRelease{OWNERS[kind]}", objects.created.pop(kind))
                self.succeeds("zero_freed_memory", 0)
        self.succeeds(*call)
        self.finish(objects)

    def finish(self, objects):
        """Releases the queue, so that the real driver's threads do not pile up."""
        if queue := objects.created.get("CommandQueue"):
            self.succeeds("clFinish", queue)
            self.succeeds("clReleaseCommandQueue", queue)
