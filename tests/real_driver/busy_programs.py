"""Adds to the drawn programs those that do not wait, and those at the edges of Beignet's limits."""

from tests.real_driver.programs import COPIES_CONSTANT, NO_EVENTS, Programs, step, words
from tests.real_driver.questions import IMAGE, PLAIN, SAMPLER, buffer

BYTES = 4096
USE_HOST_PTR, ALLOC_HOST_PTR, COPY_HOST_PTR = 8, 16, 32
EXECUTION_STATUS, KERNEL_NAMES, FUNCTION_NAME = 0x11D3, 0x1168, 0x1190


class Scene:
    """A few commands on one buffer, with waits that are drawn too. It ends at gensim's first claim.

    It waits only for a queue's last command, as Debian's build loses the order after any other.
    """

    def __init__(self, program, queue):
        self.program, self.queue = program, queue
        self.call, self.made, self.pick = program.succeeds, program.made, program.pick
        self.source = self.pick(USE_HOST_PTR, COPY_HOST_PTR, COPY_HOST_PTR)
        memory = program.host_memory(BYTES)
        self.data = self.made("clCreateBuffer", "context", self.source, BYTES, memory, "status")
        self.last_event = self.gate = self.constants = None
        self.shown, self.has_transfer_last = [], False
        self.is_flushed = self.is_last_behind_gate = False

    def play(self, actions):
        for _ in range(self.pick(3, 4, 6)):
            if self.data and not self.program.pair.claim:
                getattr(self, self.pick(*actions))()
        if self.program.pair.claim == "overtaken" and self.gate and not self.is_last_behind_gate:
            self.call("wait_on_the_driver", self.last_event)  # This gives it the time to overtake.
        self.open_gate()
        self.call("clFinish", self.queue)
        if self.constants:
            self.call("constants", self.constants, BYTES)
        if self.data:
            self.read(blocking=1)
        for memory in self.shown:
            self.call("show", memory, 64)

    def enqueue(self, function, *arguments, is_blocking=False):
        """Draws its wait list, and keeps its event."""
        if not is_blocking and not self.gate and self.pick(0, 0, 0, 1):
            awaited = self.gate = self.made("clCreateUserEvent", "context", "status")
        else:
            awaited = self.pick(None, self.last_event)
        follows_gate = awaited == self.gate or self.is_last_behind_gate
        self.is_last_behind_gate, self.is_flushed = bool(awaited) and follows_gate, False
        slot = self.made("pages", 0, 0)
        wait_list = (1, words(awaited)) if awaited else (0, 0)
        self.call(function, self.queue, *arguments, *wait_list, slot)
        self.last_event = self.made("word_at", slot)
        self.has_transfer_last = "Task" not in function and not is_blocking

    def open_gate(self):
        if self.gate:
            self.call("clSetUserEventStatus", self.gate, 0)
        self.gate, self.is_last_behind_gate = None, False

    def launch(self):
        """It has a buffer of its own, as no bytes could show which of two launches ran first."""
        kernel = self.made("same", PLAIN)
        self.call("clSetKernelArg", kernel, 0, 8, {"ref": buffer()})
        self.enqueue("clEnqueueTask", kernel)

    def transfer(self, function, blocking):
        if blocking:
            self.open_gate()
        elif self.is_flushed:  # The thread may have taken all, and then it would run at once.
            self.launch()
        memory = self.program.host_memory(BYTES)
        self.enqueue(function, self.data, blocking, 0, BYTES, memory, is_blocking=blocking)
        return memory

    def write(self):
        self.transfer("clEnqueueWriteBuffer", 0)

    def read(self, blocking=0):
        self.shown.append(self.transfer("clEnqueueReadBuffer", blocking))

    def wait(self):
        self.open_gate()
        if self.last_event and self.pick(0, 1):
            self.call("clWaitForEvents", 1, words(self.last_event))
        else:
            self.call("clFinish", self.queue)

    def flush(self):
        """After a transfer, the driver's thread would race with the program itself."""
        if not self.has_transfer_last:
            self.open_gate()
            self.call("clFlush", self.queue)
            self.is_flushed = True

    def launch_with_constants(self):
        if not self.constants:
            kernel, self.constants = self.made("same", COPIES_CONSTANT), self.made("same", buffer())
            self.call("clSetKernelArg", kernel, 0, 8, {"ref": self.data})
            self.call("clSetKernelArg", kernel, 1, 8, {"ref": self.constants})
            self.enqueue("clEnqueueTask", kernel)
            self.call("clReleaseKernel", kernel)

    def release(self):
        if self.source == COPY_HOST_PTR:  # Only then is there a mapping that the driver takes away.
            self.call("clReleaseMemObject", self.data)
            self.data = None


class BusyPrograms(Programs):
    def own_queue(self):
        return self.made("clCreateCommandQueue", "context", "device", 0, "status")

    def busy_queue(self):
        """Gives the usual queue, which may have a launch that has not ended."""
        self.succeeds("clFinish", "queue")
        if self.pick(0, 1):
            self.task_on(self.made("same", buffer()))
        return "queue"

    def task_on(self, memory, queue="queue"):
        kernel, slot = self.made("same", PLAIN), self.made("pages", 0, 0)
        self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": memory})
        self.succeeds("clEnqueueTask", queue, kernel, 0, 0, slot)
        self.succeeds("clReleaseKernel", kernel)
        return self.made("word_at", slot)

    def maybe_wait(self, event):
        if self.pick(0, 1):
            self.succeeds(*self.pick(("clFinish", "queue"), ("clWaitForEvents", 1, words(event))))

    @step
    def commands_that_do_not_wait(self):
        actions = "launch write write read wait flush launch_with_constants release"
        Scene(self, self.busy_queue()).play(actions.split())

    more_of_those = yet_more_of_those = commands_that_do_not_wait

    @step
    def native_kernel_after_a_write(self):
        data, queue = self.made("same", buffer()), self.busy_queue()
        arguments, new = self.made("pages", 0, 0), self.host_memory(BYTES)
        self.succeeds("clEnqueueWriteBuffer", queue, data, 0, 0, BYTES, new, 0, 0, arguments)
        event = self.made("word_at", arguments)
        self.succeeds("forget", arguments)
        wait_list = self.pick((0, 0), (1, words(event)))
        memories = 1, words(data), words(arguments)
        self.succeeds(
            "clEnqueueNativeKernel", queue, "native", arguments, 8, *memories, *wait_list, 0
        )
        self.succeeds("clFinish", queue)
        self.succeeds("show", "answer", 4)

    @step
    def overwrite_a_pattern(self):
        svm, pattern = self.made("clSVMAlloc", "context", 1, 64, 0), self.made("pages", 0, 1)
        self.succeeds("clEnqueueSVMMemFill", self.busy_queue(), svm, pattern, 4, 64, *NO_EVENTS)
        if self.pick(0, 1):
            self.succeeds("forget", pattern)
        self.succeeds("clFinish", "queue")
        self.succeeds("show", svm, 64)

    @step
    def release_host_memory_under_a_kernel(self):
        source = self.pick(0, USE_HOST_PTR, USE_HOST_PTR)
        memory = self.host_memory(BYTES, self.pick(0, 0, 4)) if source else 0
        data = self.made("clCreateBuffer", "context", source, BYTES, memory, "status")
        event, told = self.task_on(data, self.busy_queue()), self.made("pages", 0, 0)
        self.succeeds("forget", told)
        if source and memory["plus"][1] == 0:  # Otherwise the GPU has a copy.
            self.succeeds(
                "clSetMemObjectDestructorCallback",
                data,
                {"callback": {"call": ["note_early", event, told]}},
                0,
            )
        self.maybe_wait(event)
        self.succeeds("clReleaseMemObject", data)
        self.succeeds("clFinish", "queue")
        self.succeeds("show", told, 8)

    @step
    def release_allocated_memory_under_a_kernel(self):
        data = self.made("clCreateBuffer", "context", ALLOC_HOST_PTR, BYTES, 0, "status")
        mapping = "queue", data, 1, 2, 0, BYTES, *NO_EVENTS, "status"
        pages = self.made("clEnqueueMapBuffer", *mapping)
        self.succeeds("scribble", pages, BYTES, 1)
        self.succeeds("clEnqueueUnmapMemObject", "queue", data, pages, *NO_EVENTS)
        event = self.task_on(data)
        self.maybe_wait(event)
        self.succeeds("clReleaseMemObject", data)
        self.succeeds("show_what_the_gpu_would_read", event, pages, 1)
        self.succeeds("clFinish", "queue")

    @step
    def callback(self):
        event, other = self.task_on(self.made("same", buffer())), self.own_queue()
        marker = (
            "clEnqueueMarkerWithWaitList",
            "queue",
            0,
            0,
            self.pick(0, self.made("pages", 0, 0)),
        )
        harmless = ("same", 0), ("clFlush", other), ("clFinish", other)
        call = self.pick(*harmless, *harmless, ("clFlush", "queue"), ("clFinish", "queue"), marker)
        self.maybe_wait(event)
        self.succeeds("clSetEventCallback", event, 0, {"callback": {"call": call}}, 0)
        self.succeeds("clFinish", "queue")
        self.succeeds("clReleaseCommandQueue", other)

    @step
    def cancel(self):
        gate, slot = self.made("clCreateUserEvent", "context", "status"), self.made("pages", 0, 0)
        kernel = self.made("same", PLAIN)
        self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": buffer()})
        self.succeeds("clEnqueueTask", "queue", kernel, 1, words(gate), slot)
        self.succeeds("clSetUserEventStatus", gate, 2**32 - 1)
        self.succeeds("clWaitForEvents", 1, slot)
        self.succeeds("clFinish", "queue")

    @step
    def two_contexts(self):
        count = self.pick(*[1] * 7, 2)
        context = self.made("clCreateContext", 0, count, words("device", "device"), 0, 0, "status")
        foreign = self.made("clCreateBuffer", context, 1, 4, 0, "status")
        self.succeeds("clSetKernelArg", PLAIN, 0, 8, {"ref": foreign})
        self.succeeds("clReleaseMemObject", foreign)
        self.succeeds("clReleaseContext", context)

    def show_kernels(self, program):
        self.succeeds("clGetProgramInfo", program, KERNEL_NAMES, 99, "answer", "size")

    @step
    def rebuild_and_reload(self):
        if self.pick(0, 1, 1):  # Builds take most of the time.
            return
        program = self.source("kernel void NAME() {} kernel void middle() {}")
        for name in ("zebra", "apple")[: self.pick(1, 2, 2)]:
            self.succeeds("clBuildProgram", program, 0, 0, {"text": f"-DNAME={name}"}, 0, 0)
            loaded = self.made("reloaded", program) if self.pick(0, 1, 1) else program
        if loaded != program:
            self.succeeds("clBuildProgram", loaded, 0, 0, 0, 0, 0)
        self.show_kernels(loaded)
        self.succeeds("clCreateKernelsInProgram", loaded, 2, kernels := self.made("pages", 0, 0), 0)
        first = self.made("word_at", kernels)
        self.succeeds("clGetKernelInfo", first, FUNCTION_NAME, 99, "answer", "size")

    @step
    def odd_source(self):
        if self.pick(0, 1, 1):
            return
        texts = "int f(void) { return 1; }", self.pick("", PLAIN["kernel"])
        strings = words(*({"text": text} for text in texts))
        lengths = words(len(texts[0]) + self.pick(0, 1), 0)
        program = self.made("clCreateProgramWithSource", "context", 2, strings, lengths, "status")
        self.succeeds("show_source", program, {"text": "".join(texts)})
        if self.pick(0, 0, 1):
            self.succeeds("ignore_children", 1)
            self.succeeds("clCompileProgram", program, 0, 0, 0, 0, 0, 0, 0, 0)
        self.succeeds("clBuildProgram", program, 0, 0, 0, 0, 0)
        self.succeeds("clCreateKernelsInProgram", program, 0, 0, "answer")

    @step
    def at_a_limit(self):
        if self.pick(0, 1, 1, 1):
            return
        declaration, use, value, most = self.pick(*LIMITS)
        numbers = range(most + self.pick(0, 1))
        arguments = "".join(f", {declaration} a{n}" for n in numbers)
        uses = "".join(use.format(f"a{n}") for n in numbers)
        start = "kernel void k(global float *o, read_only image2d_t image"
        program = self.source(f"{start}{arguments}) {{ float x = 0; {uses} *o = x; }}")
        self.succeeds("clBuildProgram", program, 0, 0, 0, 0, 0)
        kernel = self.made("clCreateKernel", program, {"text": "k"}, "status")
        values = buffer(), IMAGE, *[self.made("same", value)] * len(numbers)
        settings = [
            {"call": ["clSetKernelArg", kernel, n, 8, {"ref": each}]}
            for n, each in enumerate(values)
        ]
        self.succeeds("same", {"then": settings})
        self.succeeds("clEnqueueTask", "queue", kernel, *NO_EVENTS)
        self.succeeds("clFinish", "queue")


# A kind of argument, a use of it, its value, and how many a kernel can have besides the first two.
LIMITS = [
    ("global float *", "x += *{};", buffer(), 127),
    ("constant float *", "x += *{};", buffer(), 8),
    ("sampler_t", "x += read_imagef(image, {}, (int2)(0)).x;", SAMPLER, 16),
    ("read_only image2d_t", "x += get_image_width({});", IMAGE, 127),
    ("write_only image2d_t", "write_imagef({}, (int2)(0), (float4)(x));", IMAGE, 8),
]
