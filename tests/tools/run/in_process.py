"""Helpers that call a `gensim run` session directly, without the layer or an OpenCL driver."""

import sys

from device_tables.opencl import QUERY_NAMES
from device_tables.target import target_of
from gensim import KernelSpec
from gensim.driver.calls.memory import Image
from gensim.tools.run.layer import calls
from gensim.tools.run.session.answering import Session
from gensim.tools.run.settings import Settings
from tests.tools.run.conftest import PLAIN

SOME_POINTER = calls.Pointer(is_given=True)
CODES = {name: code for code, name in QUERY_NAMES.items()}


class Program:
    """A fake OpenCL program that sends its calls to a session, as gensim's OpenCL layer does."""

    def __init__(
        self, device="hsw-gt2", driver="1.3.2", backend="Portable Computing Language", **flags
    ):
        self.session = Session(target_of(device, driver), Settings(KernelSpec(**flags)))
        self.ask, self.memory = self.session.answer, self.session.memory_of
        self.ask(calls.ChoosePlatform((backend,)))

    def source(self, text=PLAIN):
        return self.ask(calls.NewSource(text, "")).reply.token

    def build(self, source=PLAIN, options=""):
        token = self.source(source)
        answer = self.ask(calls.Build("clBuildProgram", token, options, ".", ()))
        self.ask(calls.BackendReturned("clBuildProgram", 0, program=token))
        return answer

    def kernel(self, source=PLAIN, options="", name="mark"):
        program = self.build(source, options).reply.token
        return self.ask(calls.NewKernel(program, 1, name, 0, (0, 0, 0), 0)).reply.token

    def launch(self, kernel, extent=64, local=8, unset=(), wait_list="sound"):
        return self.ask(calls.Enqueue(kernel, 1, (extent,), (local,), (), (), unset, wait_list))

    def query(self, name, kernel=0):
        function = "clGetKernelWorkGroupInfo" if kernel else "clGetDeviceInfo"
        answer = self.ask(calls.Query(function, CODES[name], kernel))
        if name.endswith("EXTENSIONS"):
            return answer.reply.value[:-1].decode().split()
        return answer.status or int.from_bytes(answer.reply.value, sys.byteorder)

    def buffer(self, size=256, flags=1, place_in_page=0):
        pointer = calls.Pointer(is_given=bool(flags & 8))
        return self.ask(calls.NewBuffer(flags, size, pointer, place_in_page)).reply.token

    def image(self):
        return self.ask(image()).reply.token

    def end(self, needs_compiler=False):
        """Makes a final valid launch, and returns the program's checked outcome.

        The message that Beignet's compiler is missing is dropped unless `needs_compiler` is true.
        """
        self.launch(self.kernel())
        outcome = self.session.outcome()
        outcome.judge()
        if not needs_compiler:
            outcome.untested = [
                message for message in outcome.untested if "Without Beignet's" not in message
            ]
        return outcome


def command(function, **arguments):
    return calls.Command(function, calls.Transfer(**arguments))


def image(order=0x10B5, width=4, **rest):
    return Image("clCreateImage", 1, order, 0x10D2, 0x10F1, width, 4, **rest)
