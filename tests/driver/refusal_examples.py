"""For each check in checks.toml, an example of a call that fails that check."""

from device_tables.opencl import QUERY_NAMES, Memory
from gensim import Kernel
from gensim.driver.calls import arguments, programs
from gensim.driver.calls.memory import Image, MemoryObject, Pointer
from gensim.launch import Argument
from gensim.tools.run.layer import calls
from tests.tools.run.in_process import SOME_POINTER, command

ORIGIN, PIXEL = (0, 0, 0), (1, 1, 1)
QUEUE_PROPERTIES, QUEUE_SIZE = 0x1093, 0x1094
PROFILING_END = next(n for n, name in QUERY_NAMES.items() if name == "CL_PROFILING_COMMAND_END")
RGBA, RGB = 0x10B5, 0x10B4
UNORM_INT8, UNORM_SHORT_565, FLOAT = 0x10D2, 0x10D4, 0x10DE
IMAGE2D, IMAGE3D, IMAGE1D, IMAGE1D_BUFFER = 0x10F1, 0x10F2, 0x10F4, 0x10F6

# Examples run under Beignet 1.3.2 on Skylake by default. These checks cannot be triggered there, so
# their examples use another GPU and revision.
OTHER_TARGETS = {
    "no-function": ("hsw-gt2", "1.2.1"),
    "has-former-event-wait-list": ("hsw-gt2", "1.0.3"),
    "profiled-too-soon": ("hsw-gt2", "1.1.0"),
    "allocated-sub-buffer": ("hsw-gt2", "1.2.1"),
    "large-image-pitch": ("hsw-gt2", "1.4"),
}


def new_image(**changes):
    return Image("clCreateImage", 1, RGBA, UNORM_INT8, IMAGE2D, 4, 4)._replace(**changes)


def image_over(buffer_token, **changes):
    return new_image(image_type=IMAGE1D_BUFFER, height=0, buffer=buffer_token)._replace(**changes)


def created(program, call):
    return program.memory(program.ask(call).reply.token)


def buffer(program, size=256, flags=1, place_in_page=0):
    return program.memory(program.buffer(size, flags, place_in_page))


def sub_buffer(program, parent, origin=128, size=64):
    return created(program, calls.NewSubBuffer(parent.token, 0, (origin, size)))


def image(program, **changes):
    return created(program, new_image(**changes))


def inside_svm(program):
    return Pointer(True, created(program, calls.NewSvm(1, 1024, 0)), 64)


def moved_by_an_image(program, memory):
    program.ask(image_over(memory.whole.token))
    return memory


def read(memory, **changes):
    return command(
        "clEnqueueReadBuffer", **{"memory": memory, "pointer": SOME_POINTER, "size": 4} | changes
    )


def on_image(function, memory, **changes):
    defaults = {"memory": memory, "pointer": SOME_POINTER, "origin": ORIGIN, "region": PIXEL}
    return command(f"clEnqueue{function}", **defaults | changes)


def copy(source, destination, function="clEnqueueCopyBuffer", **changes):
    defaults = {"size": 4, "source_origin": ORIGIN, "origin": ORIGIN, "region": PIXEL}
    return command(function, source=source, destination=destination, **defaults | changes)


def marker(wait_list):
    return calls.Command("clEnqueueMarkerWithWaitList", wait_list=wait_list)


def launch(program, dimensions=1, size=(8,), unset=()):
    return calls.Enqueue(program.kernel(), dimensions, size, (), (), (), unset)


def queue(*properties):
    return calls.NewQueue("clCreateCommandQueueWithProperties", properties)


# Maps a check's name to a function that takes a simulated `Program`, makes any setup calls, and
# returns the call that fails the check.
CALLS = {
    "no-function": lambda p: calls.NewSvm(1, 64, 0),
    "context-property": lambda p: calls.NewContext((0x7777, 1)),
    "context-data": lambda p: calls.NewContext((), has_data_without_callback=True),
    "several-devices": lambda p: calls.NewContext((), device_count=2),
    "sub-devices": lambda p: calls.CheckFunction("clCreateSubDevices"),
    "plain-queue-properties": lambda p: calls.NewQueue(
        "clCreateCommandQueue", (QUEUE_PROPERTIES, 4)
    ),
    "out-of-order-queue": lambda p: calls.NewQueue("clCreateCommandQueue", (QUEUE_PROPERTIES, 1)),
    "queue-properties": lambda p: queue(QUEUE_PROPERTIES, 4),
    "queue-property-names": lambda p: queue(0x7777, 1),
    "queue-size": lambda p: queue(QUEUE_SIZE, 64),
    "malformed-wait-list": lambda p: marker("malformed"),
    "has-own-event-wait-list": lambda p: marker("has-own-event"),
    "has-former-event-wait-list": lambda p: marker("has-former-event"),
    "failed-event": lambda p: marker("has-failed-event"),
    "foreign-event": lambda p: marker("has-foreign-event"),
    "profiled-after-release": lambda p: calls.Query(
        "clGetEventProfilingInfo", PROFILING_END, is_queue_released=True
    ),
    "no-events": lambda p: calls.Command("clEnqueueWaitForEvents"),
    "profiled-too-soon": lambda p: calls.Query("clGetEventProfilingInfo", PROFILING_END),
    "retained-program": lambda p: calls.Build(
        "clBuildProgram", p.source(), "", ".", (), references=2
    ),
    "deep-header": lambda p: calls.Build(
        "clCompileProgram", p.source(), "", ".", (), ("a/b/c.h",), (p.source(""),)
    ),
    "ignored-sigchld": lambda p: calls.Build(
        "clCompileProgram", p.source(), "", ".", (), ignores_children=True
    ),
    "source-cut-at-nul": lambda p: calls.NewSource("", "", loses_strings=True),
    "no-kernel": lambda p: calls.SetArgument(0, 0, 4, "bytes"),
    "no-kernels": lambda p: calls.ListKernels(
        "clCreateKernelsInProgram", p.build("").reply.token, 1, ""
    ),
    "unset-argument": lambda p: launch(p, unset=(0,)),
    "dimensions": lambda p: launch(p, dimensions=4),
    "no-global-size": lambda p: launch(p, size=()),
    "empty-buffer": lambda p: calls.NewBuffer(1, 0),
    "buffer-size": lambda p: calls.NewBuffer(1, 2**40),
    "memory-flags": lambda p: calls.NewBuffer(Memory.READ_ONLY | Memory.WRITE_ONLY, 8),
    "host-pointer": lambda p: calls.NewBuffer(Memory.USE_HOST_PTR, 8),
    "no-memory": lambda p: read(image(p)),
    "no-region": lambda p: calls.NewSubBuffer(p.buffer(), 0, ()),
    "beyond-buffer": lambda p: read(buffer(p, 256), size=260),
    "sub-buffer-origin": lambda p: calls.NewSubBuffer(p.buffer(), 0, (4, 8)),
    "ragged-size": lambda p: copy(sub_buffer(p, buffer(p), size=6), buffer(p)),
    "svm-alignment": lambda p: calls.NewSvm(1, 64, 3),
    "fine-grained-svm": lambda p: calls.NewSvm(Memory.SVM_FINE_GRAIN_BUFFER, 64, 0),
    "buffer-inside-svm": lambda p: calls.NewBuffer(Memory.USE_HOST_PTR, 64, inside_svm(p)),
    "svm-offset": lambda p: command(
        "clEnqueueSVMMemFill", pointer=inside_svm(p), size=4, pattern_size=4
    ),
    "not-svm": lambda p: command("clEnqueueSVMMap", pointer=SOME_POINTER, size=4),
    "empty-transfer": lambda p: read(buffer(p), size=0),
    "empty-image-region": lambda p: on_image("ReadImage", image(p), region=(0, 1, 1)),
    "no-pointer": lambda p: read(buffer(p), pointer=Pointer()),
    "host-access": lambda p: read(buffer(p, flags=Memory.HOST_NO_ACCESS)),
    "pitch": lambda p: on_image("ReadImage", image(p), row_pitch=1),
    "pattern": lambda p: command(
        "clEnqueueFillBuffer", memory=buffer(p), pointer=SOME_POINTER, size=6, pattern_size=3
    ),
    "overlap": lambda p: copy(same := buffer(p), same),
    "alike-sub-buffers": lambda p: copy(sub_buffer(p, buffer(p)), sub_buffer(p, buffer(p))),
    "whole-rows": lambda p: copy(buffer(p), buffer(p), "clEnqueueCopyBufferRect", region=(8, 2, 1)),
    "sub-buffer-unmap": lambda p: command(
        "clEnqueueUnmapMemObject",
        memory=sub_buffer(p, buffer(p, flags=Memory.USE_HOST_PTR)),
        size=64,
    ),
    "allocated-sub-buffer": lambda p: read(sub_buffer(p, buffer(p, flags=Memory.ALLOC_HOST_PTR))),
    "native-arguments": lambda p: command("clEnqueueNativeKernel", size=8),
    "native-sub-buffer": lambda p: command(
        "clEnqueueNativeKernel", memories=(sub_buffer(p, buffer(p)),)
    ),
    "no-format": lambda p: new_image(order=0x7777),
    "image-format": lambda p: new_image(order=RGB, channel_type=UNORM_SHORT_565),
    "buffer-image-format": lambda p: image_over(
        p.buffer(), order=RGB, channel_type=UNORM_SHORT_565
    ),
    "image-description": lambda p: new_image(has_levels_or_samples=True),
    "image-size": lambda p: new_image(width=10**6),
    "buffer-image-width": lambda p: image_over(p.buffer(), width=2**31),
    "row-beyond-buffer": lambda p: image_over(p.buffer(256), width=65),
    "image-beyond-buffer": lambda p: new_image(buffer=p.buffer(256), height=17),
    "no-slices": lambda p: new_image(image_type=IMAGE3D, depth=0),
    "image-buffer-size": lambda p: image_over(p.buffer(2**30)),
    "image-pitch": lambda p: new_image(row_pitch=64),
    "image-base": lambda p: new_image(buffer=p.buffer(256, Memory.USE_HOST_PTR, 64)),
    "image-over-sub-buffer": lambda p: image_over(sub_buffer(p, buffer(p)).token),
    "image-over-host-pointer": lambda p: image_over(p.buffer(256, Memory.USE_HOST_PTR, 64)),
    "moved-memory": lambda p: read(moved_by_an_image(p, sub_buffer(p, buffer(p)))),
    "parted-from-host": lambda p: read(moved_by_an_image(p, buffer(p, flags=Memory.USE_HOST_PTR))),
    "beyond-image": lambda p: on_image("ReadImage", image(p), region=(5, 1, 1)),
    "wide-buffer-image": lambda p: on_image(
        "ReadImage", created(p, image_over(p.buffer(2**17), width=2**15)), region=(2**15, 1, 1)
    ),
    "formats-differ": lambda p: copy(image(p), image(p, channel_type=FLOAT), "clEnqueueCopyImage"),
    "no-copy-kernel": lambda p: copy(image(p), image(p, image_type=IMAGE1D), "clEnqueueCopyImage"),
    "no-fill-kernel": lambda p: on_image("FillImage", created(p, image_over(p.buffer()))),
    "padding-copied": lambda p: on_image("ReadImage", image(p), region=(4, 4, 1), row_pitch=128),
    "wide-image-copy": lambda p: copy(
        image(p, width=4099), buffer(p), "clEnqueueCopyImageToBuffer", region=(4, 1, 1)
    ),
    "wide-image-pitch": lambda p: new_image(buffer=p.buffer(2**21), row_pitch=2**18 + 64),
    "large-image-pitch": lambda p: on_image(
        "WriteImage",
        image(p, width=8192, height=8192),
        region=(4, 4, 1),
        row_pitch=32,
    ),
    "image-unmap": lambda p: on_image(
        "UnmapMemObject",
        image(p, flags=Memory.USE_HOST_PTR, has_host_pointer=True),
        origin=(0, 1, 0),
    ),
    "sampler-mode": lambda p: calls.NewSampler("clCreateSampler", (0x1153, 0x7777)),
}


def set_argument(kind, value, size=8, index=0):
    parameters = [Argument(kind, 8, "type")]
    return "clSetKernelArg", arguments.cl_kernel_set_arg(parameters, index, size, value)


def too_many_buffers():
    kernel = Kernel(arguments=[Argument("global", 8, "int*")] * 129)
    return "clEnqueueNDRangeKernel", arguments.check_buffer_count(kernel, (), False)


def constant_sub_buffer():
    part = MemoryObject("buffer", size=64, parent=MemoryObject("buffer", size=256), origin=128)
    parameter = Argument("constant", 8, "int*")
    refusals = arguments.cl_command_queue_bind_surface(parameter, 0, part, 0, False)
    return "clEnqueueNDRangeKernel", refusals


# A simulated `Program` would need Beignet's compiler to trigger these checks, so the examples call
# the ported driver code directly. Each returns the OpenCL function's name and the failed checks.
RULES = {
    "stale-binary": lambda: ("clGetProgramInfo", programs.check_binary(False)),
    "link-inputs": lambda: ("clLinkProgram", programs.cl_program_link([True, False])),
    "kernel-name": lambda: ("clCreateKernel", arguments.cl_program_create_kernel(["a"], "b")),
    "argument-index": lambda: set_argument("value", "bytes", index=1),
    "argument-size": lambda: set_argument("value", "bytes", size=4),
    "empty-local-argument": lambda: set_argument("local", "no-value", size=0),
    "local-argument-value": lambda: set_argument("local", "bytes"),
    "no-argument-value": lambda: set_argument("value", "no-value"),
    "argument-object": lambda: set_argument("image", "buffer"),
    "argument-no-memory": lambda: set_argument("global", "bytes"),
    "foreign-memory": lambda: set_argument("global", "foreign-memory"),
    "argument-no-sampler": lambda: set_argument("sampler", "bytes"),
    "null-image": lambda: set_argument("image", "zeros"),
    "null-pipe": lambda: set_argument("pipe", "zeros"),
    "stray-pointer": lambda: (
        "clSetKernelArgSVMPointer",
        set_argument("global", "stray-pointer")[1],
    ),
    "many-buffers": too_many_buffers,
    "constant-offset": constant_sub_buffer,
}
