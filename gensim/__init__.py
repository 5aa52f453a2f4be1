"""Simulates how Beignet sizes OpenCL work-groups and dispatches them with GPGPU_WALKER.

Beignet is Intel's open-source OpenCL driver for Ivy Bridge and its successors. Start with
`max_wg_size`, which returns the largest work-group that a kernel can use on a GPU:

>>> from gensim import max_wg_size
>>> max_wg_size("HD 4600", simd=8, uses_slm=False, driver="1.3.2")
512

`dispatch` simulates one launch, `check` checks launches on many GPUs, and `run` checks a whole
program. `gensim.testing` has Hypothesis strategies for your own tests.
"""

import importlib
from typing import TYPE_CHECKING, Any

from device_tables import Device, GensimError, InputError, find_device, load_tables

from .driver import max_wg_size, thread_n
from .launch import Kernel, KernelSpec, Launch

if TYPE_CHECKING:
    from .compiler import BuildError, compile_kernels
    from .hardware import decode
    from .hardware.walk import Walk
    from .readers.launches import read_launches
    from .tools.check.checking import check
    from .tools.check.judgement import Judgement
    from .tools.crosscheck.priority_queue import PriorityQueue
    from .tools.dispatch.dispatching import Dispatch, dispatch
    from .tools.explain.explanation import Explanation, explain
    from .tools.run.outcome import ProgramOutcome
    from .tools.run.running import run
    from .tools.suggest.ranking import Suggestions, suggest
    from .tools.tables.diff import Difference, diff
    from .tools.tables.limits import Limits, table
    from .tools.verify.proving import Proof, verify

__all__ = [
    "BuildError", "Device", "Difference", "Dispatch", "Explanation", "GensimError", "InputError",
    "Judgement", "Kernel", "KernelSpec", "Launch", "Limits", "PriorityQueue", "ProgramOutcome",
    "Proof", "Suggestions", "Walk", "check", "compile_kernels", "decode", "diff", "dispatch",
    "explain", "find_device", "load_tables", "max_wg_size", "read_launches", "run", "suggest",
    "table", "thread_n", "verify",
]  # fmt: skip

# Loaded on first use, so that a quick question starts quickly.
_LAZY = {
    "BuildError": ".compiler",
    "Difference": ".tools.tables.diff",
    "Dispatch": ".tools.dispatch.dispatching",
    "Explanation": ".tools.explain.explanation",
    "Judgement": ".tools.check.judgement",
    "Limits": ".tools.tables.limits",
    "PriorityQueue": ".tools.crosscheck.priority_queue",
    "ProgramOutcome": ".tools.run.outcome",
    "Proof": ".tools.verify.proving",
    "Suggestions": ".tools.suggest.ranking",
    "Walk": ".hardware.walk",
    "check": ".tools.check.checking",
    "compile_kernels": ".compiler",
    "decode": ".hardware",
    "diff": ".tools.tables.diff",
    "dispatch": ".tools.dispatch.dispatching",
    "explain": ".tools.explain.explanation",
    "read_launches": ".readers.launches",
    "run": ".tools.run.running",
    "suggest": ".tools.suggest.ranking",
    "table": ".tools.tables.limits",
    "verify": ".tools.verify.proving",
}

# A type checker must not see this, or it would pass any name at all.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(
                f"module 'gensim' (beignet-gensim, not the NLP library) has no attribute {name!r}"
            )
        return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    """Lists the names that are not loaded yet too, for tab completion and help()."""
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
