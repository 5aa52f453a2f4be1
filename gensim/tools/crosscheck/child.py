"""Keeps a probe process, under a time limit, and starts another when a launch kills it."""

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

# It imports this gensim, and nothing from the current folder.
_START = (
    "import sys; sys.path[0] = sys.argv[1]; from gensim.tools.crosscheck.probe import main; "
    "main(sys.argv[2])"
)
_ENDINGS = {-signal.SIGABRT: "abort", -signal.SIGFPE: "sigfpe", 255: "exit"}


class ProbeFailedError(GensimError):
    """The child gave no answer. `ending` says how, in words that name no path or host."""

    def __init__(self, ending: str, last_words: str = "") -> None:
        super().__init__(
            f"the OpenCL probe failed ({ending}){': ' if last_words else ''}{last_words}"
        )
        self.ending = ending


class Child:
    """The process that calls OpenCL for a cross-check. Use it in a `with` block."""

    def __init__(self, platform: str | None, simd: int | None, seconds: float) -> None:
        self.command = [
            sys.executable,
            "-c",
            _START,
            str(Path(__file__).parents[3]),
            platform or "",
        ]
        # pyopencl's cache would hand back a binary of the other SIMD width.
        self.environment = (
            os.environ
            | {"PYOPENCL_NO_CACHE": "1"}
            | ({"OCL_SIMD_WIDTH": str(simd)} if simd else {})
        )
        self.seconds = seconds
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> "Child":
        self.stderr = tempfile.TemporaryFile("w+", errors="replace")
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self.stderr.close()

    def ask(self, method: str, *arguments: object, patience: float = 1) -> Any:
        """Calls a method of `Probe` there. `patience` multiplies the time limit."""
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

        def give_up() -> None:
            timed_out.set()
            process.kill()

        timer = threading.Timer(self.seconds * patience, give_up)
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
            ending = "timeout" if timed_out.is_set() else _ENDINGS.get(code, other)
            raise ProbeFailedError(ending, self.stderr.read().strip().rpartition("\n")[2])
        answer = json.loads(line)
        if "error" in answer:
            raise GensimError(joined(answer["error"], self._drivers_words(), by=". "))
        if "failed" in answer:
            self._stop()
            raise ProbeFailedError(answer["failed"])
        return answer["result"]

    def _drivers_words(self) -> str:
        self.stderr.seek(0)
        lines = [
            line.strip()
            for line in self.stderr
            if any(re.search(m.pattern, line) for m in MESSAGES)
        ]
        meanings = [
            m.meaning for m in MESSAGES if any(re.search(m.pattern, line) for line in lines)
        ]
        said = f"The driver said: {' / '.join(dict.fromkeys(lines))}." if lines else ""
        return joined(said, *meanings)

    def _stop(self) -> None:
        if process := self.process:
            self.process = None
            process.kill()
            with suppress(BrokenPipeError):
                process.communicate()
