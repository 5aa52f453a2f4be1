"""How the calls of calls.py travel between the layer and gensim, and the C that is made from that
table.

A message is a row of fields. A field is its length in 8 bytes, its bytes, and one to eight NULs up
to a multiple of 8. Numbers are 64 bits wide, in the machine's byte order. A call begins with its
place in the table, and with pytest's name for the running test.
"""

import os
from array import array
from collections.abc import Iterator
from typing import Any, get_args

from gensim.tools.run import hosts_part
from gensim.tools.run.calls import Answer, Call, Numbers, Texts

CALLS: tuple[Any, ...] = get_args(Call)
COUNTERS = 2**18
# Each of these has code of its own in the layer, as layer_NAME.
OWN_FUNCTIONS = """clCreateUserEvent clSetUserEventStatus clWaitForEvents clFinish clEnqueueMarker
clEnqueueBarrier clFlush clReleaseCommandQueue clRetainProgram clReleaseProgram clRetainKernel
clReleaseKernel clGetPlatformIDs clGetDeviceIDs clCreateContext clCreateContextFromType
clCreateCommandQueue clCreateCommandQueueWithProperties clGetExtensionFunctionAddressForPlatform
clGetExtensionFunctionAddress clEnqueueWaitForEvents clCreateKernel clCreateKernelsInProgram
clSetKernelArg clSetKernelArgSVMPointer clEnqueueNDRangeKernel clEnqueueTask clCreateBuffer
clCreateSubBuffer clCreateImage clCreateImage2D clCreateImage3D clGetSupportedImageFormats
clSVMAlloc clSVMFree clCreateProgramWithSource clCreateProgramWithBinary clBuildProgram
clCompileProgram clLinkProgram clGetProgramBuildInfo clGetProgramInfo clGetPlatformInfo
clGetDeviceInfo clGetKernelWorkGroupInfo clGetKernelArgInfo clGetContextInfo clGetCommandQueueInfo
clGetMemObjectInfo clGetImageInfo clGetPipeInfo clGetSamplerInfo clGetKernelInfo clGetEventInfo
clGetEventProfilingInfo""".split()

# The session's answer ends each of these, as no Beignet has them or lets them succeed.
# So the layer needs only their names.
ANSWERED_FUNCTIONS = """clCreateSubDevices clSetCommandQueueProperty clCreateSubDevicesEXT
clRetainDeviceEXT clReleaseDeviceEXT clCreateFromGLBuffer clCreateFromGLTexture
clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo
clGetGLTextureInfo clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR
clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCloneKernel clCreateProgramWithIL
clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo
clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback clSetProgramSpecializationConstant
clCreateBufferWithProperties clCreateImageWithProperties clSetContextDestructorCallback""".split()
# By a field's type: its type in C, and the word in the names of the functions that put and take it.
# The rest is text.
_IN_C: dict[Any, tuple[str, str]] = {
    int: ("int64_t", "number"),
    bool: ("int64_t", "number"),
    **dict.fromkeys((bytes, Numbers, Texts), ("span", "span")),
}
_TEXT = ("const char *", "text")


def _fields(message: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(message):
        (size,) = array("Q", message[at : at + 8])
        if (end := at + 16 + size // 8 * 8) > len(message):
            raise ValueError("the message is cut short")
        yield message[at + 8 : at + 8 + size]
        at = end


def _value(field: bytes, kind: Any, name: str = "") -> Any:
    if kind in (int, bool):
        return kind(array("q" if name.endswith("status") else "Q", field)[0])
    if kind == Numbers:
        return tuple(array("Q", field))
    if kind == Texts:
        return tuple(os.fsdecode(field).split("\0")[:-1])
    return field if kind is bytes else os.fsdecode(field)


def unpacked_call(message: bytes) -> tuple[Call, str | None]:
    """The call and its site."""
    place, test, *fields = _fields(message)
    kind = CALLS[_value(place, int)]
    call = kind(
        *(
            _value(field, each, name)
            for field, (name, each) in zip(fields, kind.__annotations__.items(), strict=True)
        )
    )
    return call, os.fsdecode(test).removesuffix(" (call)") or None


def packed_answer(answer: Answer) -> bytes:
    def packed(value: Any, kind: Any) -> bytes:
        if kind in (int, bool, Numbers):
            data = array(
                "Q", [number % 2**64 for number in (value if kind == Numbers else [value])]
            ).tobytes()
        else:
            data = os.fsencode("".join(f"{text}\0" for text in value) if kind == Texts else value)
        return array("Q", [len(data)]).tobytes() + data + bytes(8 - len(data) % 8)

    return b"".join(map(packed, answer, Answer.__annotations__.values()))


def c_header() -> str:
    """Writes protocol.h: a struct and a function for each call, the answer's struct, and the
    functions that are forwarded.
    """

    def members(kind: Any) -> list[tuple[str, str, str]]:
        return [(name, *_IN_C.get(each, _TEXT)) for name, each in kind.__annotations__.items()]

    def struct(kind: Any) -> str:
        return (
            f"typedef struct {{{''.join(f' {c} {name};' for name, c, _ in members(kind))} }} "
            f"{kind.__name__};"
        )

    takes = "".join(f" a->{name} = take_{word}(m);" for name, _, word in members(Answer))
    lines = [struct(Answer), f"static inline void take_answer(message *m, Answer *a) {{{takes} }}"]
    for place, kind in enumerate(CALLS):
        puts = "".join(f" put_{word}(m, c->{name});" for name, _, word in members(kind))
        head = f"static inline void put_{kind.__name__}(message *m, const {kind.__name__} *c)"
        lines += [struct(kind), f"{head} {{ begin_call(m, {place});{puts} }}"]
    forwarded = hosts_part.FORWARDED_FUNCTIONS | hosts_part.UNTESTABLE_FUNCTIONS
    entries = []
    for name, each in forwarded.items():
        kinds = "".join(hosts_part.ARGUMENT_KINDS[word] for word in each.arguments.split())
        entries.append(f'X({name}, "{kinds}", "{each.makes}")')
    lines.append(f"#define FORWARDED_FUNCTIONS(X) {' '.join(entries)}")
    for macro, names in {
        "OWN_FUNCTIONS": OWN_FUNCTIONS,
        "ANSWERED_FUNCTIONS": ANSWERED_FUNCTIONS,
    }.items():
        lines.append(f"#define {macro}(X) {' '.join(f'X({name})' for name in names)}")
    return "\n".join(lines) + "\n"
