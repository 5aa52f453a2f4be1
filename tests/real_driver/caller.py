"""Makes the OpenCL call of each line of standard input, and prints its status and its answer, or
how it died.

A line is a function's name and its arguments, as JSON. An argument is a number, a name below, or
one of these: {"call": [...]} for what another call returns, {"ref": ARGUMENT} for its address,
{"text": ...}, {"zeros": COUNT}, {"words": [...]} and {"ints": [...]} for 64-bit and 32-bit arrays,
{"kernel": SOURCE} for a new kernel `k`, and {"then": [FIRST, ...]} for the first after the others,
in which it is called "last".
"""

import ctypes as c
import json
import os
import signal
from functools import cache


def serve(out):
    loader, alive = c.CDLL("libOpenCL.so.1"), []
    status, size, answer = c.c_int(), c.c_size_t(), c.create_string_buffer(2**16)
    names = {
        "status": c.addressof(status),
        "size": c.addressof(size),
        "answer": c.addressof(answer),
    }

    def address(data):
        alive.append(data)
        return c.addressof(data)

    @cache
    def program(source):
        made = call("clCreateProgramWithSource", "context", 1, {"ref": {"text": source}}, 0, 0)
        assert c.c_int(call("clBuildProgram", made, 0, 0, 0, 0, 0)).value == 0, source
        return made

    def value(argument):
        if not isinstance(argument, dict):
            return names.get(argument, argument)
        ((kind, content),) = argument.items()
        return {
            "call": lambda: call(*content),
            "ref": lambda: address(c.c_uint64(value(content))),
            "text": lambda: address(c.create_string_buffer(content.encode())),
            "zeros": lambda: address(c.create_string_buffer(content)),
            "words": lambda: address((c.c_uint64 * len(content))(*map(value, content))),
            "ints": lambda: address((c.c_uint32 * len(content))(*content)),
            "kernel": lambda: call("clCreateKernel", program(content), {"text": "k"}, 0),
            "then": lambda: (
                [names.update(last=value(content[0])), *map(value, content[1:])] and names["last"]
            ),
        }[kind]()

    def call(function, *arguments):
        values = [c.c_uint64(value(argument)) for argument in arguments]
        getattr(loader, function).restype = c.c_uint64
        return getattr(loader, function)(*values)

    call("clGetPlatformIDs", 1, "answer", 0)
    names["platform"] = c.c_uint64.from_buffer(answer).value
    call("clGetDeviceIDs", "platform", 0xFFFFFFFF, 1, "answer", 0)
    names["device"] = c.c_uint64.from_buffer(answer).value
    names["context"] = call("clCreateContext", 0, 1, {"ref": "device"}, 0, 0, 0)
    names["queue"] = call("clCreateCommandQueue", "context", "device", 0, 0)
    signal.signal(signal.SIGFPE, signal.SIG_DFL)
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        function, *arguments = json.loads(line)
        size.value = 0
        result = call(function, *arguments)
        if "status" in arguments:
            code = status.value
        elif function.startswith(("clSVMAlloc", "clGetExtension")):
            code = 0 if result else "null"
        else:
            code = c.c_int(result).value
        print(
            json.dumps([code, answer.raw[: size.value].hex() if code == 0 else ""]),
            file=out,
            flush=True,
        )
        if result and function.startswith(("clCreateImage", "clCreateBuffer")):
            call("clReleaseMemObject", result)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The driver prints to stdout.
    while True:
        if not os.fork():
            serve(answers)
            os._exit(0)
        if not (ending := os.wait()[1]):
            break
        print(
            json.dumps(["dies" if os.WIFSIGNALED(ending) else f"exits {ending >> 8}", ""]),
            file=answers,
            flush=True,
        )
