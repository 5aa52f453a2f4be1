"""Sends each call both to Debian's driver and to the engine of `gensim run`, and compares them."""

import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from device_tables.checks import checks
from device_tables.opencl import QUERY_NAMES
from device_tables.target import target_of
from gensim.driver.calls.refusal import first_refusal
from gensim.launch import KernelSpec
from gensim.tools.run.environment import program_environment
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.library import install_layer
from gensim.tools.run.layer.server import LayerServer
from gensim.tools.run.session import journal
from gensim.tools.run.session.answering import Session
from gensim.tools.run.settings import Settings

CALLER = [sys.executable, str(Path(__file__).with_name("caller.py"))]
# With the memory that each GPU can address, in GiB.
GPUS = {
    "gen7": ("0x0166", 2),
    "gen7.5": ("0x0412", 2),
    "gen8": ("0x1616", 4),
    "gen9": ("0x1912", 4),
}

# The queries whose answers are not compared, by the ends of their names.
OWN_ANSWERS = {
    "a handle or an address": (
        "_CONTEXT _DEVICE _DEVICES _PLATFORM _PROGRAM _QUEUE _MEMOBJECT _HOST_PTR CL_IMAGE_BUFFER"
    ),
    "OpenCL allows both answers": "CL_CONTEXT_PROPERTIES",
    "stale at once, by OpenCL's own word": "_COUNT",
    "the host's own work": "_BINARY_SIZES _BUILD_LOG _PRIVATE_MEM_SIZE _QUEUED _SUBMIT _START _END",
}


# PoCL 3.1 dies if one of these is given a sub-buffer.
KILL_POCL = ("clEnqueueCopyBufferRect", "clEnqueueCopyImageToBuffer", "clEnqueueCopyBufferToImage")


# The driver reads memory that it has freed, which the stand-in has unmapped and libdrm would keep.
MAY_ALSO_CRASH = {"moved-memory"}


def has_ended(end):
    return str(end).startswith(("SIG", "exits", "hangs"))


class Pair:
    """A claim is a check by which gensim says that a call, which it lets go on, goes wrong.

    Only a claim excuses a difference, only one of its own kind, and that difference confirms it.
    """

    def __init__(self, session):
        self.session, self.children = session, []
        self.calls, self.ends, self.confirmed = Counter(), Counter(), Counter()
        self.signal, self.claim = 0, None
        self.told = ""
        """Why the two sides can no longer be compared, if the last call has made it so."""

    def note_refusal(self, refusal):
        check = refusal and checks()[refusal.check]
        if check and (check.is_race or check.verdict == "wrong-data"):
            self.claim = self.claim or refusal.check
        return refusal

    def answer(self, call, site):
        answer = self.session.answer(call, site)
        self.signal = answer.signal
        is_hosts_failure = isinstance(call, calls.BackendReturned) and call.status
        if (is_hosts_failure or answer.status == -59) and not answer.finding:
            self.told = "not seen"
        # Otherwise the layer would not send it again.
        return answer._replace(is_cacheable=False) if self.told or self.claim else answer

    def bears_out_claim(self, theirs, ours):
        if not self.claim or has_ended(ours[0]):
            return False
        check = checks()[self.claim]
        if theirs[0] == "SIGSEGV" and self.claim in MAY_ALSO_CRASH:
            return True
        return theirs[0] == ours[0] if check.verdict == "wrong-data" else theirs[0] == check.ends

    def outcomes(self, call, children):
        self.told = ""
        for child in children:
            print(json.dumps(call), file=child.stdin, flush=True)
        return [json.loads(child.stdout.readline()) for child in children]

    def compare(self, call):
        """Makes the call, fails for an undeclared difference, and gives the driver's outcome."""
        self.last = theirs, ours = self.outcomes(call, self.children)
        function = call[0].rpartition("=")[2]
        if function.startswith("cl"):
            self.calls[function] += 1
            self.ends[self.told or theirs[0]] += 1
        name = QUERY_NAMES.get(call[-4], "") if function.endswith("Info") and len(call) > 5 else ""
        if name.endswith(tuple(" ".join(OWN_ANSWERS.values()).split())):
            theirs[1] = ours[1] = ""
        # These are valid only for a queue on the device, and for a built-in kernel.
        if name in ("CL_QUEUE_SIZE", "CL_KERNEL_GLOBAL_WORK_SIZE"):
            return theirs
        if function in KILL_POCL and [theirs[0], ours[0]] == [0, "SIGSEGV"] and not self.signal:
            self.told = "host crash"
            return ours
        if theirs != ours and self.bears_out_claim(theirs, ours):
            self.confirmed[self.claim] += 1
            self.claim, self.told = None, "confirmed"
            return theirs
        # To blame the host is right only if the driver accepts the call.
        agrees = theirs[0] == 0 if self.told == "not seen" else theirs == ours
        assert agrees, f"{call} {name}: {theirs!s:.70} there, {ours!s:.70} here {self.claim or ''}"
        return theirs

    def restart(self):
        """Replaces each process, unless the last call has just done so."""
        alive = [
            child
            for child, (end, _) in zip(self.children, self.last, strict=True)
            if not has_ended(end)
        ]
        self.outcomes(["restart"], alive)
        self.claim = None


@contextmanager
def paired(real_driver, generation, driver="debian", refusals=lambda function, every: every):
    """`refusals` may change those that a call meets, to plant a fault."""
    pci_id, aperture = GPUS[generation]
    pair = Pair(Session(target_of(pci_id, driver), Settings(KernelSpec())))
    theirs = os.environ | real_driver.variables(pci_id) | {"STAND_IN_APERTURE_GIB": str(aperture)}
    theirs["STAND_IN_BUSY"] = "1"
    del theirs["STAND_IN_BATCHES"]

    def noted(target, function, every):
        return pair.note_refusal(first_refusal(target, function, refusals(function, every)))

    with ExitStack() as stack:
        stack.enter_context(patch.object(journal, "first_refusal", noted))
        server = stack.enter_context(
            LayerServer(
                install_layer(real_driver.folder),
                pair.answer,
                lambda token: pair.session.memory_of(token),
            )
        )
        ours = stack.enter_context(program_environment()) | server.variables
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        for environment in (theirs, ours):
            child = subprocess.Popen(CALLER, env=environment, text=True, **pipes)
            pair.children.append(stack.enter_context(child))
        yield pair
