"""Makes the OpenCL call of each line of standard input, and prints its outcome.

A line is a function's name and its arguments, as JSON. "NAME=function" keeps the result as NAME.
The outcome is the status and the answer, or how the process ended; another then takes its place.

An argument is a number, a name, or one of these: {"call": [...]} for what another call returns,
{"ref": ARGUMENT} for its address, {"text": ...}, {"zeros": COUNT}, {"words": [...]} and
{"ints": [...]} for 64-bit and 32-bit arrays, {"plus": [...]} for a sum, {"kernel": SOURCE} for a
new kernel `k`, {"then": [FIRST, ...]} for the first after the others, which call it "last",
and {"callback": ARGUMENT} for a function that works that argument out.
"""

import ctypes as c
import json
import mmap
import os
import random
import re
import signal
from functools import cache

ON_THE_DRIVER = hasattr(c.CDLL(None), "last_constants")


class Caller:
    def __init__(self):
        self.loader, self.alive = c.CDLL("libOpenCL.so.1"), []
        self.status, self.size = c.c_int(), c.c_size_t()
        self.answer = c.create_string_buffer(2**18)
        self.names = {
            name: c.addressof(getattr(self, name)) for name in ("status", "size", "answer")
        }
        self.program = cache(self.built)
        # This native kernel copies the start of its first argument into the answer.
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
        self.alive.append(data)
        return c.addressof(data)

    def built(self, source):
        made = self.call("clCreateProgramWithSource", "context", 1, {"ref": {"text": source}}, 0, 0)
        assert c.c_int(self.call("clBuildProgram", made, 0, 0, 0, 0, 0)).value == 0, source
        return made

    def function(self, action):
        self.alive.append(kept := c.CFUNCTYPE(None)(action))
        return c.cast(kept, c.c_void_p).value

    def then(self, first, *others):
        self.names["last"] = made = self.value(first)
        for other in others:
            self.value(other)
        return made

    def value(self, argument):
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
            "callback": lambda: self.function(lambda: value(content)),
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

    # A line may call these too.

    def pages(self, size, seed):
        start = self.address((c.c_char * (size + 4096)).from_buffer(mmap.mmap(-1, size + 4096)))
        self.scribble(start, size + 4096, seed)
        return start

    def scribble(self, start, size, seed):
        c.memmove(start, random.Random(seed).randbytes(size), size)

    def show(self, start, size):
        c.memmove(self.answer, start, size)
        self.size.value = size

    def copy_answer(self, address):
        c.memmove(address, self.answer, 64)

    def show_on_the_driver(self, start, start_here, size):
        self.show(start if ON_THE_DRIVER else start_here, size)

    def forget(self, address):
        c.memset(address, 0, 8)

    def same(self, value):
        return value

    def word_at(self, address):
        return c.c_uint64.from_address(address).value

    def constants(self, output, size):
        """Shows what the last launch had as its __constant argument, which it
        copies to `output`.
        """
        if ON_THE_DRIVER:
            return self.show(
                c.addressof(c.c_char.in_dll(c.CDLL(None), "last_constants")) + 2**16 - size, 4
            )
        self.call("clEnqueueReadBuffer", "queue", output, 1, 0, 4, "answer", 0, 0, 0)
        return self.show(self.names["answer"], 4)

    def progress(self, event):
        self.call("clGetEventInfo", event, 0x11D3, 4, self.address(progress := c.c_int()), 0)
        return progress.value

    def is_unended_on_the_driver(self, event):
        """A host keeps a kernel's memory for as long as that needs it, so it is not asked."""
        return ON_THE_DRIVER and self.progress(event) > 0

    def note_early(self, event, place):
        c.c_bool.from_address(place).value = self.is_unended_on_the_driver(event)

    def scribble_on_free_memory(self, pages):
        """Allocates and writes, as any program goes on to do, until that reaches the pages."""
        before = c.string_at(pages, 64)
        for _ in range(200_000):
            if c.string_at(pages, 64) == before:
                self.address(c.create_string_buffer(b"x" * 600))

    def show_what_the_gpu_would_read(self, event, pages, seed):
        """Shows the pages if a kernel still needs them, or else what was scribbled on them."""
        if self.is_unended_on_the_driver(event):
            self.scribble_on_free_memory(pages)
            return self.show(pages, 64)
        self.scribble(self.names["answer"], 4096, seed)
        self.size.value = 64
        return None

    def show_source(self, program, whole):
        """Shows the driver's source. The layer cuts it likewise, so there it shows the whole."""
        if ON_THE_DRIVER:
            self.call("clGetProgramInfo", program, 0x1164, 999, whole := self.pages(0, 0), 0)
        self.show(whole, len(c.string_at(whole)))

    def unordered_on_the_driver(self):
        return self.call("clCreateCommandQueue", "context", "device", int(ON_THE_DRIVER), 0)

    def wait_on_the_driver(self, event):
        """A host that keeps the order might never end this wait."""
        if ON_THE_DRIVER:
            self.call("clWaitForEvents", 1, {"ref": event})

    def ignore_children(self, is_ignored):
        signal.signal(signal.SIGCHLD, signal.SIG_IGN if is_ignored else signal.SIG_DFL)

    def reloaded(self, program):
        """Gives a new program from another's binary."""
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
    os.dup2(2, 1)  # The driver prints to stdout.
    while os.fork():
        if not (ending := os.waitstatus_to_exitcode(os.wait()[1])):
            os._exit(0)
        how = signal.Signals(-ending).name if ending < 0 else f"exits {ending}"
        how = "hangs" if how == "SIGALRM" else how
        print(json.dumps([how, ""]), file=answers, flush=True)
    caller = Caller()
    signal.signal(signal.SIGFPE, signal.SIG_DFL)
    for line in open(0, "rb", buffering=0, closefd=False):  # noqa: SIM115
        signal.alarm(120)
        print(json.dumps(caller.outcome(*json.loads(line))), file=answers, flush=True)
        signal.alarm(0)
    os._exit(0)
