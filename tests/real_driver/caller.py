"""A child process that makes one OpenCL call for each line of its input, and prints the outcome.

Each line is a JSON list of a function's name and its arguments. The function is an OpenCL function
or a helper method of `Caller`. Writing the name as "NAME=function" stores the result under NAME.

The outcome is a JSON list of the error code and the answer's bytes in hexadecimal. If the call ends
the process, the outcome reports how it ended, and a new process reads the next line.

An argument is a number, a stored name, or one of these objects:

    {"call": [...]}         the result of another call
    {"ref": ARGUMENT}       the address of the argument's value
    {"text": STRING}        a C string
    {"zeros": COUNT}        an array of zero bytes
    {"words": [...]}        an array of 64-bit integers
    {"ints": [...]}         an array of 32-bit integers
    {"plus": [...]}         the sum of several arguments
    {"kernel": SOURCE}      a new kernel object for the kernel `k` in the source
    {"then": [FIRST, ...]}  the value of FIRST, after evaluating the rest with FIRST named "last"
    {"callback": ARGUMENT}  a C function that evaluates the argument when it is called
"""

import ctypes as c
import json
import mmap
import os
import random
import re
import signal
from functools import cache

# Only the stand-in for libdrm defines this symbol, so it is missing under `gensim run`.
IS_REAL_DRIVER = hasattr(c.CDLL(None), "last_constants")


class Caller:
    def __init__(self):
        self.loader, self.alive = c.CDLL("libOpenCL.so.1"), []
        self.status, self.size = c.c_int(), c.c_size_t()
        self.answer = c.create_string_buffer(2**18)
        self.names = {
            name: c.addressof(getattr(self, name)) for name in ("status", "size", "answer")
        }
        self.program = cache(self.build_program)
        # This native kernel copies the first four bytes of its buffer into the answer buffer.
        self.native = c.CFUNCTYPE(None, c.POINTER(c.c_void_p))(
            lambda arguments: arguments[0] and c.memmove(self.answer, arguments[0], 4)
        )
        self.names["native"] = c.cast(self.native, c.c_void_p).value
        self.call("clGetPlatformIDs", 1, "answer", 0)
        self.names["platform"] = c.c_uint64.from_buffer(self.answer).value
        self.call("clGetDeviceIDs", "platform", 0xFFFFFFFF, 1, "answer", 0)
        self.names["device"] = c.c_uint64.from_buffer(self.answer).value
        self.call("context=clCreateContext", 0, 1, {"ref": "device"}, 0, 0, 0)
        self.call("queue=clCreateCommandQueue", "context", "device", 0, 0)

    def address(self, data):
        """Keeps a ctypes object alive, and returns its address."""
        self.alive.append(data)
        return c.addressof(data)

    def build_program(self, source):
        handle = self.call(
            "clCreateProgramWithSource", "context", 1, {"ref": {"text": source}}, 0, 0
        )
        assert c.c_int(self.call("clBuildProgram", handle, 0, 0, 0, 0, 0)).value == 0, source
        return handle

    def c_callback(self, action):
        self.alive.append(callback := c.CFUNCTYPE(None)(action))
        return c.cast(callback, c.c_void_p).value

    def then(self, first, *others):
        self.names["last"] = handle = self.value(first)
        for other in others:
            self.value(other)
        return handle

    def value(self, argument):
        """Evaluates an argument in any of the forms that the module's docstring lists."""
        if not isinstance(argument, dict):
            return self.names.get(argument, argument)
        ((kind, content),) = argument.items()
        address, value = self.address, self.value
        return {
            "call": lambda: self.call(*content),
            "ref": lambda: address(c.c_uint64(value(content))),
            "text": lambda: address(c.create_string_buffer(content.encode())),
            "zeros": lambda: address(c.create_string_buffer(content)),
            "words": lambda: address((c.c_uint64 * len(content))(*map(value, content))),
            "ints": lambda: address((c.c_uint32 * len(content))(*content)),
            "plus": lambda: sum(map(value, content)),
            "kernel": lambda: self.call("clCreateKernel", self.program(content), {"text": "k"}, 0),
            "then": lambda: self.then(*content),
            "callback": lambda: self.c_callback(lambda: value(content)),
        }[kind]()

    def call(self, function, *arguments):
        name, _, function = function.rpartition("=")
        values = [self.value(argument) for argument in arguments]
        if function.startswith("cl"):
            getattr(self.loader, function).restype = c.c_uint64
            result = getattr(self.loader, function)(*map(c.c_uint64, values))
        else:
            result = getattr(self, function)(*values) or 0
        self.names[name] = result
        return result

    def outcome(self, function, *arguments):
        """Makes a call, and returns its error code and the answer's bytes in hexadecimal."""
        self.size.value = 0
        result = self.call(function, *arguments)
        if "status" in arguments:
            code = self.status.value
        elif "clSVMAlloc" in function or "clGetExtension" in function:
            code = 0 if result else "null"
        else:
            has_status = re.search(r"\bcl(?!SVMFree)", function)
            code = c.c_int(result).value if has_status else 0
        if result and function.startswith(("clCreateImage", "clCreateBuffer")):
            self.call("clReleaseMemObject", result)
        return [code, self.answer.raw[: self.size.value].hex() if code == 0 else ""]

    # An input line can call the helper methods below in place of an OpenCL function.

    def pages(self, size, seed):
        """Allocates page-aligned memory that contains random bytes, and returns its address."""
        start = self.address((c.c_char * (size + 4096)).from_buffer(mmap.mmap(-1, size + 4096)))
        self.fill_randomly(start, size + 4096, seed)
        return start

    def fill_randomly(self, start, size, seed):
        c.memmove(start, random.Random(seed).randbytes(size), size)

    def show(self, start, size):
        """Copies bytes into the answer, which the test compares between the two processes."""
        c.memmove(self.answer, start, size)
        self.size.value = size

    def copy_answer(self, address):
        c.memmove(address, self.answer, 64)

    def show_by_side(self, start, gensim_start, size):
        """Reports the bytes at one address on the real driver, and at another under gensim."""
        self.show(start if IS_REAL_DRIVER else gensim_start, size)

    def zero_word(self, address):
        c.memset(address, 0, 8)

    def evaluate(self, value):
        return value

    def word_at(self, address):
        return c.c_uint64.from_address(address).value

    def show_constant_argument(self, output, size):
        """Reports the first four bytes of the last launch's __constant argument.

        On the real driver, the stand-in for libdrm saved these bytes. Under gensim, the kernel
        really ran and copied them to the buffer `output`.
        """
        if IS_REAL_DRIVER:
            return self.show(
                c.addressof(c.c_char.in_dll(c.CDLL(None), "last_constants")) + 2**16 - size, 4
            )
        self.call("clEnqueueReadBuffer", "queue", output, 1, 0, 4, "answer", 0, 0, 0)
        return self.show(self.names["answer"], 4)

    def execution_status(self, event):
        self.call(
            "clGetEventInfo", event, 0x11D3, 4, self.address(execution_status := c.c_int()), 0
        )
        return execution_status.value

    def is_pending_on_real_driver(self, event):
        """Returns whether an event is still incomplete on the real driver.

        Under gensim this is always false, because the backend keeps memory alive for as long as a
        kernel needs it.
        """
        return IS_REAL_DRIVER and self.execution_status(event) > 0

    def record_whether_pending(self, event, place):
        c.c_bool.from_address(place).value = self.is_pending_on_real_driver(event)

    def overwrite_freed_pages(self, pages):
        """Allocates and fills heap memory until the allocator reuses the freed `pages`."""
        before = c.string_at(pages, 64)
        for _ in range(200_000):
            if c.string_at(pages, 64) == before:
                self.address(c.create_string_buffer(b"x" * 600))

    def show_what_the_gpu_would_read(self, event, pages, seed):
        """Reports the bytes that a kernel would read from the pages of a released buffer.

        If the kernel is still pending on the real driver, the freed pages are reused and then
        reported. Otherwise this reports the buffer's original bytes, regenerated from `seed`.
        """
        if self.is_pending_on_real_driver(event):
            self.overwrite_freed_pages(pages)
            return self.show(pages, 64)
        self.fill_randomly(self.names["answer"], 4096, seed)
        self.size.value = 64
        return None

    def show_source(self, program, full_source):
        """Reports the source that the real driver stored for a program.

        Under gensim it reports `full_source`, because the layer truncates the stored source just
        as Beignet does, which would hide the defect.
        """
        if IS_REAL_DRIVER:
            self.call("clGetProgramInfo", program, 0x1164, 999, full_source := self.pages(0, 0), 0)
        self.show(full_source, len(c.string_at(full_source)))

    def queue_with_upstream_ordering(self):
        """Creates a queue that is out of order on the real driver, and in order under gensim."""
        return self.call("clCreateCommandQueue", "context", "device", int(IS_REAL_DRIVER), 0)

    def wait_if_real_driver(self, event):
        """Waits for an event on the real driver only, because the backend might never return."""
        if IS_REAL_DRIVER:
            self.call("clWaitForEvents", 1, {"ref": event})

    def zero_freed_memory(self, is_on):
        """Makes any use of an object that the real driver frees from now on visible."""
        if IS_REAL_DRIVER:
            c.c_int.in_dll(c.CDLL(None), "clears_freed_memory").value = is_on

    def ignore_children(self, is_ignored):
        signal.signal(signal.SIGCHLD, signal.SIG_IGN if is_ignored else signal.SIG_DFL)

    def reload_from_binary(self, program):
        """Returns a new program that is created from the binary of `program`."""
        size = self.address(c.c_size_t())
        self.call("clGetProgramInfo", program, 0x1165, 8, size, 0)
        binary = {"ref": self.address(c.create_string_buffer(self.word_at(size)))}
        self.call("clGetProgramInfo", program, 0x1166, 8, binary, 0)
        device = {"ref": "device"}
        return self.call("clCreateProgramWithBinary", "context", 1, device, size, binary, 0, 0)

    def restart(self):
        os._exit(1)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Keep the driver's own output out of the answers.
    while os.fork():
        if not (exit_status := os.waitstatus_to_exitcode(os.wait()[1])):
            os._exit(0)
        description = (
            signal.Signals(-exit_status).name if exit_status < 0 else f"exits {exit_status}"
        )
        description = "hangs" if description == "SIGALRM" else description
        print(json.dumps([description, ""]), file=answers, flush=True)
    caller = Caller()
    signal.signal(signal.SIGFPE, signal.SIG_DFL)
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        signal.alarm(120)
        print(json.dumps(caller.outcome(*json.loads(line))), file=answers, flush=True)
        signal.alarm(0)
    os._exit(0)
