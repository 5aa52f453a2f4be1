"""Runs the OpenCL probe in a child process with a time limit, and restarts it after a crash."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from device_tables import GensimError
from gensim.output.wording import joined
from gensim.tools.explain.messages import MESSAGES

# Replacing sys.path[0] makes the child import this copy of gensim, and not the current directory.
_STARTUP_CODE = (
    "import sys; sys.path[0] = sys.argv[1]; from gensim.tools.crosscheck.probe import main; "
    "main(sys.argv[2])"
)
_OUTCOME_BY_EXIT_STATUS = {-signal.SIGABRT: "abort", -signal.SIGFPE: "sigfpe", 255: "exit"}


class ProbeFailedError(GensimError):
    """The probe process crashed, timed out or got an unexpected OpenCL error.

    `ending` describes the failure. It contains no paths or host names, because it is saved in a
    file that users share.
    """

    def __init__(self, ending: str, last_output: str = "") -> None:
        super().__init__(
            f"the OpenCL probe failed ({ending}){': ' if last_output else ''}{last_output}"
        )
        self.ending = ending


class ProbeProcess:
    """The child process that calls OpenCL for a cross-check. Use it in a `with` block."""

    def __init__(self, platform: str | None, simd: int | None, seconds: float) -> None:
        self.command = [
            sys.executable,
            "-c",
            _STARTUP_CODE,
            str(Path(__file__).parents[3]),
            platform or "",
        ]
        # pyopencl's cache would return a binary that was built for the other SIMD width.
        self.environment = (
            os.environ
            | {"PYOPENCL_NO_CACHE": "1"}
            | ({"OCL_SIMD_WIDTH": str(simd)} if simd else {})
        )
        self.seconds = seconds
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> "ProbeProcess":
        self.stderr = tempfile.TemporaryFile("w+", errors="replace")
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self.stderr.close()

    def ask(self, method: str, *arguments: object, timeout_factor: float = 1) -> Any:
        """Calls a method of `Probe` in the child process, and returns its result.

        The time limit is multiplied by `timeout_factor`. Raises ProbeFailedError if the child
        crashes or times out, or if an OpenCL call fails unexpectedly.
        """
        pipe = subprocess.PIPE
        process = self.process = self.process or subprocess.Popen(
            self.command,
            stdin=pipe,
            stdout=pipe,
            stderr=self.stderr,
            env=self.environment,
            text=True,
        )
        assert process.stdin
        assert process.stdout
        timed_out = threading.Event()

        def kill_on_timeout() -> None:
            timed_out.set()
            process.kill()

        timer = threading.Timer(self.seconds * timeout_factor, kill_on_timeout)
        timer.start()
        try:
            with suppress(BrokenPipeError):
                print(json.dumps([method, arguments]), file=process.stdin, flush=True)
            line = process.stdout.readline()
            code = None if line else process.wait()
        finally:
            timer.cancel()
        if code is not None:
            self._stop()
            self.stderr.seek(0)
            other = f"signal {-code}" if code < 0 else f"exit status {code}"
            ending = "timeout" if timed_out.is_set() else _OUTCOME_BY_EXIT_STATUS.get(code, other)
            raise ProbeFailedError(ending, self.stderr.read().strip().rpartition("\n")[2])
        response = json.loads(line)
        if "error" in response:
            raise GensimError(joined(response["error"], self._explain_driver_output(), by=". "))
        if "failed" in response:
            self._stop()
            raise ProbeFailedError(response["failed"])
        return response["result"]

    def _explain_driver_output(self) -> str:
        """Returns the known messages that the driver printed, followed by their explanations."""
        self.stderr.seek(0)
        known = [message for message in MESSAGES if message.pattern]
        lines = [
            line.strip()
            for line in self.stderr
            if any(re.search(message.pattern, line) for message in known)
        ]
        meanings = [
            message.meaning
            for message in known
            if any(re.search(message.pattern, line) for line in lines)
        ]
        quoted = f"The driver printed: {' / '.join(dict.fromkeys(lines))}." if lines else ""
        return joined(quoted, *meanings)

    def _stop(self) -> None:
        if process := self.process:
            self.process = None
            process.kill()
            with suppress(BrokenPipeError):
                process.communicate()
