"""Extends the generated programs with asynchronous commands and kernels at Beignet's limits."""

from tests.real_driver.programs import COPIES_CONSTANT, NO_EVENTS, Programs, step, words
from tests.real_driver.questions import IMAGE, PLAIN, SAMPLER, buffer

BYTES = 4096
USE_HOST_PTR, ALLOC_HOST_PTR, COPY_HOST_PTR = 8, 16, 32
EXECUTION_STATUS, KERNEL_NAMES, FUNCTION_NAME = 0x11D3, 0x1168, 0x1190


class CommandSequence:
    """A few random commands and waits on one buffer, which stop once gensim predicts a defect.

    The sequence waits only for the queue's last command, because Debian's build can lose the order
    of commands after a wait for an earlier one. `gate` is a user event that holds commands back.
    """

    def __init__(self, program, queue):
        self.program, self.queue = program, queue
        self.call, self.result_of, self.pick = program.succeeds, program.result_of, program.pick
        self.source = self.pick(USE_HOST_PTR, COPY_HOST_PTR, COPY_HOST_PTR)
        memory = program.host_memory(BYTES)
        self.data = self.result_of(
            "clCreateBuffer", "context", self.source, BYTES, memory, "status"
        )
        self.last_event = self.gate = self.constants_output = None
        self.shown, self.has_transfer_last = [], False
        self.is_flushed = self.is_last_behind_gate = False

    def play(self, actions):
        for _ in range(self.pick(3, 4, 6)):
            if self.data and not self.program.pair.prediction:
                getattr(self, self.pick(*actions))()
        if (
            self.program.pair.prediction == "overtaken"
            and self.gate
            and not self.is_last_behind_gate
        ):
            # Give the last command time to overtake the commands that the user event holds back.
            self.call("wait_if_real_driver", self.last_event)
        self.open_gate()
        self.call("clFinish", self.queue)
        if self.constants_output:
            self.call("show_constant_argument", self.constants_output, BYTES)
        if self.data:
            self.read(blocking=1)
        for memory in self.shown:
            self.call("show", memory, 64)

    def enqueue(self, function, *arguments, is_blocking=False):
        """Enqueues a command with a random wait list, and stores the command's event."""
        if not is_blocking and not self.gate and self.pick(0, 0, 0, 1):
            awaited = self.gate = self.result_of("clCreateUserEvent", "context", "status")
        else:
            awaited = self.pick(None, self.last_event)
        follows_gate = awaited == self.gate or self.is_last_behind_gate
        self.is_last_behind_gate, self.is_flushed = bool(awaited) and follows_gate, False
        slot = self.result_of("pages", 0, 0)
        wait_list = (1, words(awaited)) if awaited else (0, 0)
        self.call(function, self.queue, *arguments, *wait_list, slot)
        self.last_event = self.result_of("word_at", slot)
        self.has_transfer_last = "Task" not in function and not is_blocking

    def open_gate(self):
        if self.gate:
            self.call("clSetUserEventStatus", self.gate, 0)
        self.gate, self.is_last_behind_gate = None, False

    def launch(self):
        """Launches a kernel on a new buffer, so that the launch cannot race with another command.

        The real driver runs no kernels in these tests, so a buffer's contents could not show
        whether such a race had happened.
        """
        kernel = self.result_of("evaluate", PLAIN)
        self.call("clSetKernelArg", kernel, 0, 8, {"ref": buffer()})
        self.enqueue("clEnqueueTask", kernel)

    def transfer(self, function, blocking):
        if blocking:
            self.open_gate()
        elif self.is_flushed:
            # After a flush the queue may be empty, and the transfer would then run immediately.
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
        """Flushes the queue, except after a transfer, which would then race with the program."""
        if not self.has_transfer_last:
            self.open_gate()
            self.call("clFlush", self.queue)
            self.is_flushed = True

    def launch_with_constants(self):
        if not self.constants_output:
            kernel, self.constants_output = (
                self.result_of("evaluate", COPIES_CONSTANT),
                self.result_of("evaluate", buffer()),
            )
            self.call("clSetKernelArg", kernel, 0, 8, {"ref": self.data})
            self.call("clSetKernelArg", kernel, 1, 8, {"ref": self.constants_output})
            self.enqueue("clEnqueueTask", kernel)
            self.call("clReleaseKernel", kernel)

    def release(self):
        # Only a COPY_HOST_PTR buffer has a mapping that the driver removes on release.
        if self.source == COPY_HOST_PTR:
            self.call("clReleaseMemObject", self.data)
            self.data = None


class BusyPrograms(Programs):
    def new_queue(self):
        return self.result_of("clCreateCommandQueue", "context", "device", 0, "status")

    def busy_queue(self):
        """Returns the default queue, sometimes with an unfinished launch in it."""
        self.succeeds("clFinish", "queue")
        if self.pick(0, 1):
            self.task_on(self.result_of("evaluate", buffer()))
        return "queue"

    def task_on(self, memory, queue="queue"):
        kernel, slot = self.result_of("evaluate", PLAIN), self.result_of("pages", 0, 0)
        self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": memory})
        self.succeeds("clEnqueueTask", queue, kernel, 0, 0, slot)
        self.succeeds("clReleaseKernel", kernel)
        return self.result_of("word_at", slot)

    def maybe_wait(self, event):
        if self.pick(0, 1):
            self.succeeds(*self.pick(("clFinish", "queue"), ("clWaitForEvents", 1, words(event))))

    @step
    def commands_that_do_not_wait(self):
        actions = "launch write write read wait flush launch_with_constants release"
        CommandSequence(self, self.busy_queue()).play(actions.split())

    # Two aliases make Hypothesis choose this rule more often.
    commands_that_do_not_wait_2 = commands_that_do_not_wait_3 = commands_that_do_not_wait

    @step
    def native_kernel_after_a_write(self):
        data, queue = self.result_of("evaluate", buffer()), self.busy_queue()
        arguments, new = self.result_of("pages", 0, 0), self.host_memory(BYTES)
        self.succeeds("clEnqueueWriteBuffer", queue, data, 0, 0, BYTES, new, 0, 0, arguments)
        event = self.result_of("word_at", arguments)
        self.succeeds("zero_word", arguments)
        wait_list = self.pick((0, 0), (1, words(event)))
        memories = 1, words(data), words(arguments)
        self.succeeds(
            "clEnqueueNativeKernel", queue, "native", arguments, 8, *memories, *wait_list, 0
        )
        self.succeeds("clFinish", queue)
        self.succeeds("show", "answer", 4)

    @step
    def overwrite_a_pattern(self):
        svm, pattern = (
            self.result_of("clSVMAlloc", "context", 1, 64, 0),
            self.result_of("pages", 0, 1),
        )
        self.succeeds("clEnqueueSVMMemFill", self.busy_queue(), svm, pattern, 4, 64, *NO_EVENTS)
        if self.pick(0, 1):
            self.succeeds("zero_word", pattern)
        self.succeeds("clFinish", "queue")
        self.succeeds("show", svm, 64)

    @step
    def release_host_memory_under_a_kernel(self):
        source = self.pick(0, USE_HOST_PTR, USE_HOST_PTR)
        memory = self.host_memory(BYTES, self.pick(0, 0, 4)) if source else 0
        data = self.result_of("clCreateBuffer", "context", source, BYTES, memory, "status")
        event, was_pending = self.task_on(data, self.busy_queue()), self.result_of("pages", 0, 0)
        self.succeeds("zero_word", was_pending)
        if source and memory["plus"][1] == 0:  # The GPU gets a copy of unaligned host memory.
            self.succeeds(
                "clSetMemObjectDestructorCallback",
                data,
                {"callback": {"call": ["record_whether_pending", event, was_pending]}},
                0,
            )
        self.maybe_wait(event)
        self.succeeds("clReleaseMemObject", data)
        self.succeeds("clFinish", "queue")
        self.succeeds("show", was_pending, 8)

    @step
    def release_allocated_memory_under_a_kernel(self):
        data = self.result_of("clCreateBuffer", "context", ALLOC_HOST_PTR, BYTES, 0, "status")
        mapping = "queue", data, 1, 2, 0, BYTES, *NO_EVENTS, "status"
        pages = self.result_of("clEnqueueMapBuffer", *mapping)
        self.succeeds("fill_randomly", pages, BYTES, 1)
        self.succeeds("clEnqueueUnmapMemObject", "queue", data, pages, *NO_EVENTS)
        event = self.task_on(data)
        self.maybe_wait(event)
        self.succeeds("clReleaseMemObject", data)
        self.succeeds("show_what_the_gpu_would_read", event, pages, 1)
        self.succeeds("clFinish", "queue")

    @step
    def callback(self):
        event, other = self.task_on(self.result_of("evaluate", buffer())), self.new_queue()
        marker = (
            "clEnqueueMarkerWithWaitList",
            "queue",
            0,
            0,
            self.pick(0, self.result_of("pages", 0, 0)),
        )
        harmless = ("evaluate", 0), ("clFlush", other), ("clFinish", other)
        call = self.pick(*harmless, *harmless, ("clFlush", "queue"), ("clFinish", "queue"), marker)
        self.maybe_wait(event)
        self.succeeds("clSetEventCallback", event, 0, {"callback": {"call": call}}, 0)
        self.succeeds("clFinish", "queue")
        self.succeeds("clReleaseCommandQueue", other)

    @step
    def cancel(self):
        gate, slot = (
            self.result_of("clCreateUserEvent", "context", "status"),
            self.result_of("pages", 0, 0),
        )
        kernel = self.result_of("evaluate", PLAIN)
        self.succeeds("clSetKernelArg", kernel, 0, 8, {"ref": buffer()})
        self.succeeds("clEnqueueTask", "queue", kernel, 1, words(gate), slot)
        self.succeeds("clSetUserEventStatus", gate, 2**32 - 1)
        self.succeeds("clWaitForEvents", 1, slot)
        self.succeeds("clFinish", "queue")

    @step
    def two_contexts(self):
        count = self.pick(*[1] * 7, 2)
        context = self.result_of(
            "clCreateContext", 0, count, words("device", "device"), 0, 0, "status"
        )
        foreign = self.result_of("clCreateBuffer", context, 1, 4, 0, "status")
        self.succeeds("clSetKernelArg", PLAIN, 0, 8, {"ref": foreign})
        self.succeeds("clReleaseMemObject", foreign)
        self.succeeds("clReleaseContext", context)

    def show_kernels(self, program):
        self.succeeds("clGetProgramInfo", program, KERNEL_NAMES, 99, "answer", "size")

    @step
    def rebuild_and_reload(self):
        if self.pick(0, 1, 1):  # Builds are slow, so skip most of them.
            return
        program = self.source("kernel void NAME() {} kernel void middle() {}")
        for name in ("zebra", "apple")[: self.pick(1, 2, 2)]:
            self.succeeds("clBuildProgram", program, 0, 0, {"text": f"-DNAME={name}"}, 0, 0)
            loaded = (
                self.result_of("reload_from_binary", program) if self.pick(0, 1, 1) else program
            )
        if loaded != program:
            self.succeeds("clBuildProgram", loaded, 0, 0, 0, 0, 0)
        self.show_kernels(loaded)
        self.succeeds(
            "clCreateKernelsInProgram", loaded, 2, kernels := self.result_of("pages", 0, 0), 0
        )
        first = self.result_of("word_at", kernels)
        self.succeeds("clGetKernelInfo", first, FUNCTION_NAME, 99, "answer", "size")

    @step
    def odd_source(self):
        if self.pick(0, 1, 1):
            return
        texts = "int f(void) { return 1; }", self.pick("", PLAIN["kernel"])
        strings = words(*({"text": text} for text in texts))
        lengths = words(len(texts[0]) + self.pick(0, 1), 0)
        program = self.result_of(
            "clCreateProgramWithSource", "context", 2, strings, lengths, "status"
        )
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
        declaration, use, value, limit = self.pick(*LIMITS)
        numbers = range(limit + self.pick(0, 1))
        arguments = "".join(f", {declaration} a{n}" for n in numbers)
        uses = "".join(use.format(f"a{n}") for n in numbers)
        start = "kernel void k(global float *o, read_only image2d_t image"
        program = self.source(f"{start}{arguments}) {{ float x = 0; {uses} *o = x; }}")
        self.succeeds("clBuildProgram", program, 0, 0, 0, 0, 0)
        kernel = self.result_of("clCreateKernel", program, {"text": "k"}, "status")
        values = buffer(), IMAGE, *[self.result_of("evaluate", value)] * len(numbers)
        settings = [
            {"call": ["clSetKernelArg", kernel, n, 8, {"ref": argument}]}
            for n, argument in enumerate(values)
        ]
        self.succeeds("evaluate", {"then": settings})
        self.succeeds("clEnqueueTask", "queue", kernel, *NO_EVENTS)
        self.succeeds("clFinish", "queue")


# Each entry has an argument's type, a statement that uses the argument, the value to pass, and the
# maximum number of such arguments that a kernel can have in addition to its first two.
LIMITS = [
    ("global float *", "x += *{};", buffer(), 127),
    ("constant float *", "x += *{};", buffer(), 8),
    ("sampler_t", "x += read_imagef(image, {}, (int2)(0)).x;", SAMPLER, 16),
    ("read_only image2d_t", "x += get_image_width({});", IMAGE, 127),
    ("write_only image2d_t", "write_imagef({}, (int2)(0), (float4)(x));", IMAGE, 8),
]
