"""OpenCL calls in caller.py's format: a fixed list, and two generators of random calls."""

from device_tables.opencl import CHANNEL_ORDERS, CHANNEL_TYPES, IMAGE_TYPES

PLAIN = {"kernel": "kernel void k(global int *a) { a[0] = 1; }"}
RGBA = {"ints": [0x10B5, 0x10D2]}
SVM = {"call": ["clSVMAlloc", "context", 1, 4096, 0]}
SAMPLER = {"call": ["clCreateSampler", "context", 0, 0x1130, 0x1140, 0]}
PROGRAM = {
    "call": ["clCreateProgramWithSource", "context", 1, {"ref": {"text": PLAIN["kernel"]}}, 0, 0]
}
FAILED_EVENT = {
    "then": [
        {"call": ["clCreateUserEvent", "context", 0]},
        {"call": ["clSetUserEventStatus", "last", 2**32 - 1]},
    ]
}
COMPLETED_EVENT = {
    "then": [
        {"call": ["clCreateUserEvent", "context", 0]},
        {"call": ["clSetUserEventStatus", "last", 0]},
    ]
}


def buffer(size=4096, flags=1):
    return {"call": ["clCreateBuffer", "context", flags, size, 0, 0]}


def description(kind, width, height=0, depth=0, array=0, row=0, slice_=0, levels=0, backing=0):
    return {"words": [kind, width, height, depth, array, row, slice_, levels, backing]}


IMAGE = {"call": ["clCreateImage", "context", 1, RGBA, description(0x10F1, 4, 4), 0, 0]}
KERNEL_WITH_ARGUMENT_SET = {
    "then": [PLAIN, {"call": ["clSetKernelArg", "last", 0, 8, {"ref": buffer()}]}]
}


def _queries():
    queries = {
        ("clGetPlatformInfo", "platform"): [*range(0x900, 0x909), 0x920],
        ("clGetDeviceInfo", "device"): [*range(0x1000, 0x1073), 0x40E0, 0x4003, 0x4108],
        ("clGetContextInfo", "context"): range(0x1080, 0x1085),
        ("clGetCommandQueueInfo", "queue"): range(0x1090, 0x1099),
    }.items()
    more = [
        (("clGetMemObjectInfo", buffer()), range(0x1100, 0x110B)),
        (("clGetImageInfo", IMAGE), range(0x1110, 0x111C)),
        (("clGetSamplerInfo", SAMPLER), range(0x1150, 0x1159)),
        (("clGetProgramInfo", PROGRAM), [0x1160, 0x1162, 0x1164, 0x1169, 0x116A, 0x116B]),
        (("clGetKernelInfo", PLAIN), range(0x1190, 0x1196)),
        (("clGetKernelArgInfo", PLAIN, 0), range(0x1196, 0x119B)),
        (("clGetKernelWorkGroupInfo", PLAIN, "device"), [*range(0x11B0, 0x11B7), 0x4109]),
    ]
    return [
        [*start, code, 2**16, "answer", "size"]
        for start, codes in [*queries, *more]
        for code in codes
    ]


def _launch(kernel, dimensions, extent, local, *wait_list):
    sizes = [{"words": size} if size else 0 for size in (extent, local)]
    return [
        "clEnqueueNDRangeKernel",
        "queue",
        kernel,
        dimensions,
        0,
        *sizes,
        *(wait_list or (0, 0, 0)),
    ]


_WAIT_LISTS = [
    (1, 0, 0),
    (0, {"ref": COMPLETED_EVENT}, 0),
    (1, {"ref": 0}, 0),
    (1, {"ref": FAILED_EVENT}, 0),
    (1, {"then": [{"ref": COMPLETED_EVENT}]}, "last"),
]
_MISSING_FUNCTIONS = (
    "clCloneKernel", "clCreateProgramWithIL", "clCreateBufferWithProperties",
    "clCreateImageWithProperties", "clGetHostTimer", "clGetKernelSubGroupInfo",
    "clSetProgramReleaseCallback", "clSetContextDestructorCallback", "clEnqueueSVMMigrateMem",
    "clSetCommandQueueProperty", "clCreateFromGLBuffer",
)  # fmt: skip
_FIRST_ARGUMENTS = {
    "Kernel": PLAIN,
    "Timer": "device",
    "ProgramRelease": PROGRAM,
    "Queue": "queue",
    "Enqueue": "queue",
}

FIXED = [
    *_queries(),
    *(["clGetDeviceIDs", "platform", kind, 1, "answer", 0] for kind in (0, 1, 2, 4, 8, 16, 256)),
    *(
        ["clCreateContext", {"words": [name, 1, 0]}, 1, {"ref": "device"}, 0, 0, "status"]
        for name in (0x1085, 7)
    ),
    *(["clCreateCommandQueue", "context", "device", flags, "status"] for flags in (*range(16), 64)),
    *(
        [
            "clCreateCommandQueueWithProperties",
            "context",
            "device",
            {"words": [*pairs, 0]},
            "status",
        ]
        for pairs in [
            *([0x1093, n] for n in range(16)),
            [0x1094, 64],
            [0x1093, 5, 0x1094, 2**20],
            [0x1096, 1],
            [0x1093, 0] * 2,
        ]
    ),
    ["clCreateSubDevices", "device", {"words": [0x1086, 1, 0]}, 0, 0, "answer"],
    *(
        ["clCreateBuffer", "context", 1, size, 0, "status"]
        for size in (0, 1, *(n * 2**29 + d for n in (3, 4, 6, 10) for d in (0, 1)))
    ),
    *(
        ["clCreateBuffer", "context", flags, 64, pointer, "status"]
        for flags in (0, 3, 6, 8, 16, 24, 32, 40, 48, 64, 384, 768, 4096)
        for pointer in (0, {"zeros": 64})
    ),
    *(
        ["clCreateSubBuffer", buffer(flags=parent), flags, 0x1220, {"words": region}, "status"]
        for parent, flags, region in [
            *((1, 0, r) for r in ([0, 0], [4, 8], [64, 8], [128, 8], [4096, 8])),
            *((p, f, [0, 8]) for p in (1, 2, 4) for f in (1, 2, 4, 8)),
        ]
    ),
    *(
        ["clSVMAlloc", "context", *rest]
        for rest in (
            (1, 64, 0),
            (1025, 64, 0),
            (3073, 64, 0),
            (3, 64, 0),
            (1, 0, 0),
            (1, 64, 3),
            (1, 2**33, 0),
        )
    ),
    *(
        ["clSetKernelArgSVMPointer", PLAIN, n, pointer]
        for n in (0, 1)
        for pointer in (SVM, 0, {"zeros": 64})
    ),
    *(
        [
            f"clEnqueue{verb}Buffer",
            "queue",
            buffer(flags=flags),
            1,
            offset,
            size,
            {"zeros": 64},
            0,
            0,
            0,
        ]
        for verb in ("Read", "Write")
        for flags, offset, size in ((1, 0, 0), (1, 0, 64), (1, 4090, 64), (513, 0, 64))
    ),
    *(
        ["clEnqueueMapBuffer", "queue", buffer(), 1, 1, 0, size, 0, 0, 0, "status"]
        for size in (0, 64, 8192)
    ),
    *(
        ["clEnqueueCopyBuffer", "queue", buffer(), buffer(), 0, 0, size, 0, 0, 0]
        for size in (0, 64, 8192)
    ),
    *(
        ["clEnqueueFillBuffer", "queue", buffer(), {"zeros": 8}, unit, 0, size, 0, 0, 0]
        for unit, size in ((4, 0), (4, 64), (3, 63), (4, 6))
    ),
    *(
        [
            "clEnqueueReadImage",
            "queue",
            IMAGE,
            1,
            {"words": [0, 0, 0]},
            {"words": region},
            0,
            0,
            {"zeros": 999},
            0,
            0,
            0,
        ]
        for region in ([4, 4, 1], [0, 4, 1], [5, 4, 1], [4, 4, 0])
    ),
    *(
        ["clEnqueueReadBuffer", "queue", buffer(), 1, 0, 64, {"zeros": 64}, *wait_list]
        for wait_list in _WAIT_LISTS
    ),
    ["clEnqueueWaitForEvents", "queue", 1, {"ref": COMPLETED_EVENT}],
    *(
        _launch(kernel, 1, [extent], [local])
        for kernel in (PLAIN, KERNEL_WITH_ARGUMENT_SET)
        for extent, local in ((64, 8), (65, 8), (0, 8), (2048, 2048), (8, 0))
    ),
    *(
        _launch(kernel, *sizes)
        for kernel in (PLAIN, KERNEL_WITH_ARGUMENT_SET, 0)
        for sizes in ((0, [8], None), (4, [1] * 4, None), (1, None, None))
    ),
    *(
        _launch(kernel, 1, [size], [size], *wait_list)
        for kernel in (PLAIN, KERNEL_WITH_ARGUMENT_SET)
        for size in (8, 2048)
        for wait_list in _WAIT_LISTS
    ),
    *(
        ["clBuildProgram", PROGRAM, 0, 0, {"text": options}, 0, 0]
        for options in (
            "-O2",
            "-Wall",
            "-UX",
            "-g",
            '-I"/tmp"',
            "-nonsense",
            *(f"-cl-std=CL{n}" for n in (1.0, 1.1, 2.0, 3.0)),
        )
    ),
    *(
        [
            "clCreateKernel",
            {"then": [PROGRAM, {"call": ["clBuildProgram", "last", 0, 0, 0, 0, 0]}]},
            {"text": name},
            "status",
        ]
        for name in ("k", "other")
    ),
    *(
        ["clGetExtensionFunctionAddressForPlatform", "platform", {"text": name}]
        for name in (
            "clCreateCommandBufferKHR",
            "clSetContentSizeBufferPoCL",
            "clGetKernelSubGroupInfoKHR",
        )
    ),
    *(
        [
            name,
            next((first for word, first in _FIRST_ARGUMENTS.items() if word in name), "context"),
            *[0] * 8,
        ]
        for name in _MISSING_FUNCTIONS
    ),
]

_TYPES = (
    "char", "short3", "int", "real", "float3", "long", "uint16", "Ragged", "Even", "global int *",
    "constant int *", "local int *", "read_only image2d_t", "sampler_t",
)  # fmt: skip
_KERNEL_WITH_ALL_TYPES = {
    "kernel": (
        f"typedef float real; typedef struct {{ int a; char b; }} Ragged; typedef struct "
        f"{{ long a, b, c; }} Even;kernel void "
        f"k({', '.join(f'{kind} a{n}' for n, kind in enumerate(_TYPES))}) {{}}"
    )
}


def any_argument(random):
    """Draws a clSetKernelArg call with a random value and size, for an argument of random type."""
    values = [
        0,
        {"zeros": 64},
        *({"words": [handle, *[0] * 7]} for handle in (buffer(), IMAGE, SAMPLER)),
    ]
    size = random.choice([0, 1, 4, 5, 6, 8, 8, 8, 12, 16, 24, 64])
    return [
        "clSetKernelArg",
        _KERNEL_WITH_ALL_TYPES,
        random.randint(0, len(_TYPES)),
        size,
        random.choice(values),
    ]


def any_image(random):
    """Draws a clCreateImage call with a random format, and sizes at or beyond the limits."""

    def sometimes(*values):
        return random.choice([0, 0, 0, *values])

    kind, sides = random.choice(list(IMAGE_TYPES)), random.choices([1, 2, 7], k=4)
    sides[random.randrange(4)] = random.choice([1, 7, 64, 0, 2048, 2049, 8192, 8193, 65536, 65537])
    backing = sometimes(buffer(2**16), buffer(2**21), buffer(2**16, flags=4))
    pitches = sometimes(4, 1024), sometimes(4, 2**13)
    pointer = sometimes({"zeros": 2**22}) if max(sides) <= 64 else 0
    flags = 33 if pointer else random.choice([1, 1, 2, 4, 33])
    described = description(kind, *sides, *pitches, int(random.random() < 0.1), backing)
    any_format = [random.choice(list(choices)) for choices in (CHANNEL_ORDERS, CHANNEL_TYPES)]
    pixel = {"ints": random.choice([any_format, [0x10B0, 0x10DC], [0x10B5, 0x10D2]])}
    return ["clCreateImage", "context", flags, pixel, described, pointer, "status"]
