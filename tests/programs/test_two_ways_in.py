"""The same pyopencl programs under `run` and under `trace` print the same, and get the same verdicts and statuses."""

import signal
import sys

import pytest

pytestmark = pytest.mark.usefixtures("pocl", "c_program", "compiler")

HEAD = """import numpy as np, pyopencl as cl, pyopencl.array as arrays
context = cl.Context(dev_type=cl.device_type.GPU)
queue, device = cl.CommandQueue(context), context.devices[0]
counts = arrays.to_device(queue, np.zeros(2048, np.int32))
SOURCE = "typedef float real; kernel void k(global int *c, real x) { c[get_global_id(0)] += x; barrier(1); }"
k = cl.Program(context, SOURCE).build().k
def launch(extent, local, x=np.float32(1), kernel=k):
    kernel(queue, (extent,), (local,), counts.data, x)
    print(counts.get()[:24].tolist(), flush=True)
launch(8, 8)
try:
    """
TAIL = """
except cl.Error as error:
    print(type(error).__name__, error.code)
"""
QUERIES = (
    "print(device.name, device.type, device.version, device.extensions, device.double_fp_config, "
    "device.max_work_item_sizes, device.global_mem_size, device.platform.name, "
    "k.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device), "
    "cl.get_supported_image_formats(context, 1, cl.mem_object_type.IMAGE2D))"
)
PROGRAMS = {
    "queries": (QUERIES, 0),
    "sum": ("print(arrays.sum(arrays.arange(queue, 1000, dtype=np.float32) * 2).get())", 0),
    "stripe": ("launch(20, 16)", 1),
    "oversize": ("launch(1024, 1024)", 1),
    "zero": ("launch(8, 0)", 128 + signal.SIGFPE),
    "too large to judge": ("launch(2**60, 8)", 2),
    "argument": ("launch(8, 8, np.float64(1))", 1),
    "unset": ("cl.enqueue_nd_range_kernel(queue, cl.Kernel(k.program, 'k'), (8,), (8,))", 1),
    "buffer": ("cl.Buffer(context, 1, 5 * 2**30)", 1),
    "image": ("cl.create_image(context, 1, cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), (10000, 2))", 1),
    "no bytes": ("cl.enqueue_copy(queue, np.zeros(0), counts.data)", 1),
    "overlap": ("cl.enqueue_copy(queue, counts.data, counts.data, byte_count=8)", 1),
    "clone": ("k.clone()", 128 + signal.SIGSEGV),
    "rejected": ("cl.Program(context, 'nonsense').build()", 1),
    "double": ("cl.Program(context, SOURCE.replace('float', 'double')).build()", 128 + signal.SIGTRAP),
    "linked": ("launch(20, 16, kernel=cl.link_program(context, [cl.Program(context, SOURCE).compile()]).k)", 1),
    "binary": ("launch(20, 16, kernel=cl.Program(context, [device], k.program.binaries).build().k)", 1),
}


@pytest.mark.parametrize(("line", "status"), PROGRAMS.values(), ids=PROGRAMS)
def test_they_agree(gensim, write, monkeypatch, line, status):
    monkeypatch.setenv("PYTHONWARNINGS", "ignore")
    app = write(HEAD + line + TAIL, "app.py")
    ran = gensim("run --device hsw-gt2 --format json --", sys.executable, app)
    traced = gensim("trace --device hsw-gt2 --format json --", app)

    def verdicts(answer):
        # Under `run`, pyopencl adds a random line to each source.
        return [entry | dict.fromkeys(["sites", "source_file", "command", "log"]) for entry in answer.json]

    def printed(answer):
        return answer.err.partition("gensim: ")[0].splitlines()

    assert ran.status == status
    assert traced.status == status
    assert verdicts(traced) == verdicts(ran)
    assert printed(traced) == printed(ran)
