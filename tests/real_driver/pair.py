"""Sends each OpenCL call to both Debian's Beignet and `gensim run`, and compares the outcomes."""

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
from gensim.driver.calls.refusal import Refusal, refusals_that_apply
from gensim.driver.queues.detector import Detector
from gensim.launch import KernelSpec
from gensim.tools.run.environment import program_environment
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.library import install_layer
from gensim.tools.run.layer.server import LayerServer
from gensim.tools.run.session import journal
from gensim.tools.run.session.answering import Session
from gensim.tools.run.settings import Settings

CALLER = [sys.executable, str(Path(__file__).with_name("caller.py"))]
# For each generation: a GPU's PCI id, and the memory that the GPU can address in GiB.
GPUS = {
    "gen7": ("0x0166", 2),
    "gen7.5": ("0x0412", 2),
    "gen8": ("0x1616", 4),
    "gen9": ("0x1912", 4),
}

# Queries whose answers are not compared. Each entry is a reason and the suffixes of query names.
UNCOMPARED_QUERIES = {
    "a handle or an address": (
        "_CONTEXT _DEVICE _DEVICES _PLATFORM _PROGRAM _QUEUE _MEMOBJECT _HOST_PTR CL_IMAGE_BUFFER"
    ),
    "OpenCL allows both answers": "CL_CONTEXT_PROPERTIES",
    "OpenCL says that the answer is immediately stale": "_COUNT",
    "the backend answers": "_BINARY_SIZES _BUILD_LOG _PRIVATE_MEM_SIZE _QUEUED _SUBMIT _START _END",
}


# PoCL 3.1 crashes if one of these functions is passed a sub-buffer.
CRASH_POCL = ("clEnqueueCopyBufferRect", "clEnqueueCopyImageToBuffer", "clEnqueueCopyBufferToImage")


# With these defects, Beignet reads memory that it has freed. The real libdrm would keep that memory
# mapped, but the stand-in unmaps it, so the driver may crash instead of returning wrong data.
MAY_ALSO_CRASH = {"moved-memory"}


def is_process_end(result):
    """Returns whether a call's result is a signal, an exit or a hang, and not an error code."""
    return str(result).startswith(("SIG", "exits", "hangs"))


class Pair:
    """Two processes that make the same calls, one on the real driver and one under gensim.

    When gensim lets a call proceed but reports a race or wrong data, the name of that check becomes
    the current `prediction`. The two outcomes may then differ, but only in the way that the check
    describes. Such a difference confirms the prediction.
    """

    def __init__(self, session):
        self.session, self.children, self.server = session, [], None
        self.calls, self.results, self.confirmed = Counter(), Counter(), Counter()
        self.signal, self.prediction = 0, None
        self.stop_reason = ""
        """Why the two processes cannot be compared after the last call, or empty if they can."""

    def record_prediction(self, refusal):
        check = refusal and checks()[refusal.check]
        if check and (check.is_race or check.verdict == "wrong-data"):
            self.prediction = self.prediction or refusal.check
        return refusal

    def answer(self, call, site):
        answer = self.session.answer(call, site)
        self.signal = answer.signal
        is_backend_failure = isinstance(call, calls.BackendReturned) and call.status
        if (is_backend_failure or answer.status == -59) and not answer.findings:
            self.stop_reason = "backend failure"
        # If the layer cached this answer, a repeat of the call would not reach this method.
        return (
            answer._replace(is_cacheable=False) if self.stop_reason or self.prediction else answer
        )

    def confirms_prediction(self, real, simulated):
        """Returns whether two outcomes differ in the way that gensim predicted."""
        if not self.prediction or is_process_end(simulated[0]):
            return False
        check = checks()[self.prediction]
        if real[0] == "SIGSEGV" and self.prediction in MAY_ALSO_CRASH:
            return True
        return real[0] == simulated[0] if check.verdict == "wrong-data" else real[0] == check.ends

    def outcomes(self, call, children):
        self.stop_reason = ""
        for child in children:
            print(json.dumps(call), file=child.stdin, flush=True)
        outcomes = [json.loads(child.stdout.readline()) for child in children]
        self.server.read_traces()
        return outcomes

    def compare(self, call):
        """Makes a call in both processes, and returns the real driver's outcome.

        The assertion fails for any difference that is neither predicted nor exempt.
        """
        self.last = real, simulated = self.outcomes(call, self.children)
        assert real[0] != "exits 1", f"caller.py raised an exception for {call}"
        function = call[0].rpartition("=")[2]
        if function.startswith("cl"):
            self.calls[function] += 1
            self.results[self.stop_reason or real[0]] += 1
        name = QUERY_NAMES.get(call[-4], "") if function.endswith("Info") and len(call) > 5 else ""
        if name.endswith(tuple(" ".join(UNCOMPARED_QUERIES.values()).split())):
            real[1] = simulated[1] = ""
        # Skip two queries that are valid only for an on-device queue or a built-in kernel.
        if name in ("CL_QUEUE_SIZE", "CL_KERNEL_GLOBAL_WORK_SIZE"):
            return real
        if function in CRASH_POCL and [real[0], simulated[0]] == [0, "SIGSEGV"] and not self.signal:
            self.stop_reason = "backend crash"
            return simulated
        if real != simulated and self.confirms_prediction(real, simulated):
            self.confirmed[self.prediction] += 1
            self.prediction, self.stop_reason = None, "confirmed"
            return real
        # gensim may blame a failure on the backend only if the real driver accepts the call.
        agrees = real[0] == 0 if self.stop_reason == "backend failure" else real == simulated
        assert agrees, (
            f"{call} {name}: {real!s:.70} on Beignet, {simulated!s:.70} on gensim "
            f"{self.prediction or ''}"
        )
        return real

    def restart(self):
        """Restarts both processes, except for any that the last call has already ended."""
        alive = [
            child
            for child, (result, _) in zip(self.children, self.last, strict=True)
            if not is_process_end(result)
        ]
        self.outcomes(["restart"], alive)
        self.prediction = None


@contextmanager
def paired(
    real_driver, generation, driver="debian", refusals=lambda function, failed_checks: failed_checks
):
    """Yields a `Pair` for a GPU of the given generation.

    To inject a fault into gensim, pass `refusals`. It receives the name of an OpenCL function and
    the checks that the call fails, and returns the checks to use instead.
    """
    pci_id, aperture = GPUS[generation]
    pair = Pair(Session(target_of(pci_id, driver), Settings(KernelSpec())))
    real_env = os.environ | real_driver.variables(pci_id) | {"STAND_IN_APERTURE_GIB": str(aperture)}
    real_env["STAND_IN_BUSY"] = "1"
    del real_env["STAND_IN_BATCHES"]

    def record_refusals(target, function, failed_checks):
        applying = refusals_that_apply(target, function, refusals(function, failed_checks))
        return [pair.record_prediction(refusal) for refusal in applying]

    def record_race(_, check, *details):
        # The stand-in's worker is never slow at the right moment. test_orders.py covers this race.
        if check != "reordered":
            record_refusals(pair.session.target, "clFinish", [Refusal(check)])

    with ExitStack() as stack:
        stack.enter_context(patch.object(Detector, "_report", record_race))
        stack.enter_context(patch.object(journal, "refusals_that_apply", record_refusals))
        pair.server = server = stack.enter_context(
            LayerServer(install_layer(real_driver.folder), pair.answer, pair.session.memory_of)
        )
        gensim_env = stack.enter_context(program_environment()) | server.variables
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        for environment in (real_env, gensim_env):
            child = subprocess.Popen(CALLER, env=environment, text=True, **pipes)
            pair.children.append(stack.enter_context(child))
        yield pair
