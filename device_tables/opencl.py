"""The constants of OpenCL's headers, with their names. Nothing here is specific to Beignet."""

from enum import IntFlag


class Status:
    """OpenCL's error codes. They are plain ints, so that they are printed and saved as numbers."""

    DEVICE_NOT_FOUND = -1
    DEVICE_NOT_AVAILABLE = -2
    COMPILER_NOT_AVAILABLE = -3
    MEM_OBJECT_ALLOCATION_FAILURE = -4
    OUT_OF_RESOURCES = -5
    OUT_OF_HOST_MEMORY = -6
    PROFILING_INFO_NOT_AVAILABLE = -7
    MEM_COPY_OVERLAP = -8
    IMAGE_FORMAT_MISMATCH = -9
    IMAGE_FORMAT_NOT_SUPPORTED = -10
    BUILD_PROGRAM_FAILURE = -11
    MAP_FAILURE = -12
    MISALIGNED_SUB_BUFFER_OFFSET = -13
    EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14
    COMPILE_PROGRAM_FAILURE = -15
    LINKER_NOT_AVAILABLE = -16
    LINK_PROGRAM_FAILURE = -17
    DEVICE_PARTITION_FAILED = -18
    KERNEL_ARG_INFO_NOT_AVAILABLE = -19
    INVALID_VALUE = -30
    INVALID_DEVICE_TYPE = -31
    INVALID_PLATFORM = -32
    INVALID_DEVICE = -33
    INVALID_CONTEXT = -34
    INVALID_QUEUE_PROPERTIES = -35
    INVALID_COMMAND_QUEUE = -36
    INVALID_HOST_PTR = -37
    INVALID_MEM_OBJECT = -38
    INVALID_IMAGE_FORMAT_DESCRIPTOR = -39
    INVALID_IMAGE_SIZE = -40
    INVALID_SAMPLER = -41
    INVALID_BINARY = -42
    INVALID_BUILD_OPTIONS = -43
    INVALID_PROGRAM = -44
    INVALID_PROGRAM_EXECUTABLE = -45
    INVALID_KERNEL_NAME = -46
    INVALID_KERNEL_DEFINITION = -47
    INVALID_KERNEL = -48
    INVALID_ARG_INDEX = -49
    INVALID_ARG_VALUE = -50
    INVALID_ARG_SIZE = -51
    INVALID_KERNEL_ARGS = -52
    INVALID_WORK_DIMENSION = -53
    INVALID_WORK_GROUP_SIZE = -54
    INVALID_WORK_ITEM_SIZE = -55
    INVALID_GLOBAL_OFFSET = -56
    INVALID_EVENT_WAIT_LIST = -57
    INVALID_EVENT = -58
    INVALID_OPERATION = -59
    INVALID_GL_OBJECT = -60
    INVALID_BUFFER_SIZE = -61
    INVALID_MIP_LEVEL = -62
    INVALID_GLOBAL_WORK_SIZE = -63
    INVALID_PROPERTY = -64
    INVALID_IMAGE_DESCRIPTOR = -65
    INVALID_COMPILER_OPTIONS = -66
    INVALID_LINKER_OPTIONS = -67
    INVALID_DEVICE_PARTITION_COUNT = -68
    PLATFORM_NOT_FOUND_KHR = -1001


STATUS_NAMES = {number: f"CL_{name}" for name, number in vars(Status).items() if name.isupper()}


def format_error_code(status: int) -> str:
    """Formats an error code with its name, as in "-5 (CL_OUT_OF_RESOURCES)"."""
    return f"{status} ({STATUS_NAMES[status]})" if status in STATUS_NAMES else str(status)


class Memory(IntFlag):
    """The cl_mem_flags of a memory object, named without the CL_MEM_ prefix."""

    READ_WRITE = 1
    WRITE_ONLY = 2
    READ_ONLY = 4
    USE_HOST_PTR = 8
    ALLOC_HOST_PTR = 16
    COPY_HOST_PTR = 32
    HOST_WRITE_ONLY = 128
    HOST_READ_ONLY = 256
    HOST_NO_ACCESS = 512
    SVM_FINE_GRAIN_BUFFER = 1024
    SVM_ATOMICS = 2048
    KERNEL_READ_AND_WRITE = 4096


def _numbered(first: int, prefix: str, names: str) -> dict[int, str]:
    """Numbers space-separated names consecutively from `first`. A dash skips a number."""
    return {
        number: prefix + name for number, name in enumerate(names.split(), first) if name != "-"
    }


CHANNEL_ORDERS = _numbered(
    0x10B0,
    "",
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx "
    "sRGBA sBGRA ABGR",
)
CHANNEL_TYPES = _numbered(
    0x10D0,
    "",
    """SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555
    UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16
    UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2""",
)
IMAGE_TYPES = _numbered(
    0x10F1, "", "IMAGE2D IMAGE3D IMAGE2D_ARRAY IMAGE1D IMAGE1D_ARRAY IMAGE1D_BUFFER"
)

# The queries of OpenCL 2.0, plus three extension queries. Beignet supports no later queries.
QUERY_NAMES = {
    **_numbered(0x0900, "CL_PLATFORM_", "PROFILE VERSION NAME VENDOR EXTENSIONS"),
    0x0920: "CL_PLATFORM_ICD_SUFFIX_KHR",
    **_numbered(
        0x1000,
        "CL_DEVICE_",
        """TYPE VENDOR_ID MAX_COMPUTE_UNITS MAX_WORK_ITEM_DIMENSIONS MAX_WORK_GROUP_SIZE
        MAX_WORK_ITEM_SIZES PREFERRED_VECTOR_WIDTH_CHAR PREFERRED_VECTOR_WIDTH_SHORT
        PREFERRED_VECTOR_WIDTH_INT PREFERRED_VECTOR_WIDTH_LONG PREFERRED_VECTOR_WIDTH_FLOAT
        PREFERRED_VECTOR_WIDTH_DOUBLE MAX_CLOCK_FREQUENCY ADDRESS_BITS MAX_READ_IMAGE_ARGS
        MAX_WRITE_IMAGE_ARGS MAX_MEM_ALLOC_SIZE IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT
        IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH IMAGE_SUPPORT MAX_PARAMETER_SIZE
        MAX_SAMPLERS MEM_BASE_ADDR_ALIGN MIN_DATA_TYPE_ALIGN_SIZE SINGLE_FP_CONFIG
        GLOBAL_MEM_CACHE_TYPE GLOBAL_MEM_CACHELINE_SIZE GLOBAL_MEM_CACHE_SIZE GLOBAL_MEM_SIZE
        MAX_CONSTANT_BUFFER_SIZE MAX_CONSTANT_ARGS LOCAL_MEM_TYPE LOCAL_MEM_SIZE
        ERROR_CORRECTION_SUPPORT PROFILING_TIMER_RESOLUTION ENDIAN_LITTLE AVAILABLE
        COMPILER_AVAILABLE EXECUTION_CAPABILITIES QUEUE_PROPERTIES NAME VENDOR - PROFILE VERSION
        EXTENSIONS PLATFORM DOUBLE_FP_CONFIG HALF_FP_CONFIG PREFERRED_VECTOR_WIDTH_HALF
        HOST_UNIFIED_MEMORY NATIVE_VECTOR_WIDTH_CHAR NATIVE_VECTOR_WIDTH_SHORT
        NATIVE_VECTOR_WIDTH_INT NATIVE_VECTOR_WIDTH_LONG NATIVE_VECTOR_WIDTH_FLOAT
        NATIVE_VECTOR_WIDTH_DOUBLE NATIVE_VECTOR_WIDTH_HALF OPENCL_C_VERSION LINKER_AVAILABLE
        BUILT_IN_KERNELS IMAGE_MAX_BUFFER_SIZE IMAGE_MAX_ARRAY_SIZE PARENT_DEVICE
        PARTITION_MAX_SUB_DEVICES PARTITION_PROPERTIES PARTITION_AFFINITY_DOMAIN PARTITION_TYPE
        REFERENCE_COUNT PREFERRED_INTEROP_USER_SYNC PRINTF_BUFFER_SIZE IMAGE_PITCH_ALIGNMENT
        IMAGE_BASE_ADDRESS_ALIGNMENT MAX_READ_WRITE_IMAGE_ARGS MAX_GLOBAL_VARIABLE_SIZE
        QUEUE_ON_DEVICE_PROPERTIES QUEUE_ON_DEVICE_PREFERRED_SIZE QUEUE_ON_DEVICE_MAX_SIZE
        MAX_ON_DEVICE_QUEUES MAX_ON_DEVICE_EVENTS SVM_CAPABILITIES
        GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE MAX_PIPE_ARGS PIPE_MAX_ACTIVE_RESERVATIONS
        PIPE_MAX_PACKET_SIZE PREFERRED_PLATFORM_ATOMIC_ALIGNMENT PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        PREFERRED_LOCAL_ATOMIC_ALIGNMENT""",
    ),
    0x102D: "CL_DRIVER_VERSION",
    **_numbered(0x1080, "CL_CONTEXT_", "REFERENCE_COUNT DEVICES PROPERTIES NUM_DEVICES"),
    **_numbered(0x1090, "CL_QUEUE_", "CONTEXT DEVICE REFERENCE_COUNT PROPERTIES SIZE"),
    **_numbered(
        0x1100,
        "CL_MEM_",
        "TYPE FLAGS SIZE HOST_PTR MAP_COUNT REFERENCE_COUNT CONTEXT ASSOCIATED_MEMOBJECT OFFSET "
        "USES_SVM_POINTER",
    ),
    **_numbered(
        0x1110,
        "CL_IMAGE_",
        "FORMAT ELEMENT_SIZE ROW_PITCH SLICE_PITCH WIDTH HEIGHT DEPTH ARRAY_SIZE BUFFER "
        "NUM_MIP_LEVELS NUM_SAMPLES",
    ),
    **_numbered(0x1120, "CL_PIPE_", "PACKET_SIZE MAX_PACKETS"),
    **_numbered(
        0x1150,
        "CL_SAMPLER_",
        "REFERENCE_COUNT CONTEXT NORMALIZED_COORDS ADDRESSING_MODE FILTER_MODE",
    ),
    **_numbered(
        0x1160,
        "CL_PROGRAM_",
        "REFERENCE_COUNT CONTEXT NUM_DEVICES DEVICES SOURCE BINARY_SIZES BINARIES NUM_KERNELS "
        "KERNEL_NAMES",
    ),
    **_numbered(
        0x1181,
        "CL_PROGRAM_",
        """BUILD_STATUS BUILD_OPTIONS BUILD_LOG BINARY_TYPE BUILD_GLOBAL_VARIABLE_TOTAL_SIZE""",
    ),
    **_numbered(
        0x1190,
        "CL_KERNEL_",
        """FUNCTION_NAME NUM_ARGS REFERENCE_COUNT CONTEXT PROGRAM ATTRIBUTES ARG_ADDRESS_QUALIFIER
        ARG_ACCESS_QUALIFIER ARG_TYPE_NAME ARG_TYPE_QUALIFIER ARG_NAME""",
    ),
    **_numbered(
        0x11B0,
        "CL_KERNEL_",
        """WORK_GROUP_SIZE COMPILE_WORK_GROUP_SIZE LOCAL_MEM_SIZE PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        PRIVATE_MEM_SIZE GLOBAL_WORK_SIZE""",
    ),
    **_numbered(
        0x11D0,
        "CL_EVENT_",
        "COMMAND_QUEUE COMMAND_TYPE REFERENCE_COUNT COMMAND_EXECUTION_STATUS CONTEXT",
    ),
    **_numbered(0x1280, "CL_PROFILING_COMMAND_", "QUEUED SUBMIT START END COMPLETE"),
    0x40E0: "CL_DEVICE_SPIR_VERSIONS",
    0x4108: "CL_DEVICE_SUB_GROUP_SIZES_INTEL",
    0x4109: "CL_KERNEL_SPILL_MEM_SIZE_INTEL",
}

# Suffixes of the queries that return 8 bytes, and then the exceptions, which return 4 bytes.
_EIGHT_BYTE_SUFFIXES = (
    "_SIZE _WIDTH _HEIGHT _DEPTH _CONFIG _CAPABILITIES _PROPERTIES _RESOLUTION _DOMAIN _MULTIPLE "
    "_SIZE_INTEL _PITCH CL_DEVICE_TYPE PARENT_DEVICE CL_MEM_FLAGS"
)
_FOUR_BYTE_SUFFIXES = (
    "ALIGN_SIZE CACHELINE_SIZE ON_DEVICE_PREFERRED_SIZE ON_DEVICE_MAX_SIZE PACKET_SIZE"
)


def query_result_size(query: str) -> int:
    """Returns the size in bytes of the numeric result of a device or kernel work-group query."""
    return (
        8
        if query.endswith(tuple(_EIGHT_BYTE_SUFFIXES.split()))
        and not query.endswith(tuple(_FOUR_BYTE_SUFFIXES.split()))
        else 4
    )


def format_name(order: int, channel_type: int) -> str:
    """Returns the name of an image format, such as RGBA/FLOAT."""
    channels = CHANNEL_ORDERS.get(order, hex(order))
    return f"{channels}/{CHANNEL_TYPES.get(channel_type, hex(channel_type))}"


def format_numbers(name: str) -> tuple[int, int]:
    """Returns the channel order and channel type constants of a format such as RGBA/FLOAT."""
    numbers = {word: number for number, word in (CHANNEL_ORDERS | CHANNEL_TYPES).items()}
    order, _, channel_type = name.partition("/")
    return numbers[order], numbers[channel_type]


def _bits(prefix: str, names: str) -> dict[int, str]:
    return {1 << bit: name for bit, name in _numbered(0, prefix, names).items()}


_FLAGS = {
    "memory_flags": {flag.value: f"CL_MEM_{flag.name}" for flag in Memory},
    "map_flags": _bits("CL_MAP_", "READ WRITE WRITE_INVALIDATE_REGION"),
    "queue_flags": _bits(
        "CL_QUEUE_", "OUT_OF_ORDER_EXEC_MODE_ENABLE PROFILING_ENABLE ON_DEVICE ON_DEVICE_DEFAULT"
    ),
}
_ENUMS = {
    **QUERY_NAMES,
    **{number: f"CL_{name}" for number, name in (CHANNEL_ORDERS | CHANNEL_TYPES).items()},
    **{
        number: f"CL_MEM_OBJECT_{name}"
        for number, name in {0x10F0: "BUFFER", **IMAGE_TYPES}.items()
    },
    **_numbered(0x1084, "CL_CONTEXT_", "PLATFORM INTEROP_USER_SYNC"),
    **_numbered(
        0x2008,
        "CL_",
        "GL_CONTEXT_KHR EGL_DISPLAY_KHR GLX_DISPLAY_KHR WGL_HDC_KHR CGL_SHAREGROUP_KHR",
    ),
}


def constant_name(kind: str, number: int) -> str:
    """Returns a number as OpenCL's headers spell it, or in hexadecimal if it has no name.

    `kind` is `enum`, `memory_flags`, `map_flags` or `queue_flags`.
    """
    if kind == "enum":
        return _ENUMS.get(number, hex(number))
    names = [name for bit, name in _FLAGS[kind].items() if number & bit]
    if unknown := number & ~sum(_FLAGS[kind]):
        names.append(hex(unknown))
    return " | ".join(names) or "0"
