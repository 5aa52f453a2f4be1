"""Patches pyopencl, so that a program's calls go to a session."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from unittest.mock import patch

from gensim.programs.settings import PLATFORM_CHOICES

from .devices import device_hooks
from .kernels import Kernels
from .line import Ask, Line
from .memory import memory_hooks
from .other_processes import watching_for_processes
from .programs import Programs


@contextmanager
def hooked(ask: Ask, tell_of_process: Callable[[str], None], sees_forks: bool = False) -> Iterator[None]:
    for module in ("pyopencl.invoker", "pyopencl.scan"):  # They make their caches only if imported while it is on.
        with suppress(ImportError):  # pyopencl.scan needs Mako, which pyopencl does not install.
            import_module(module)
    line = Line(ask)
    programs = Programs(line)
    replacements = [*device_hooks(line), *memory_hooks(line), *programs.hooks(), *Kernels(line, programs).hooks()]
    with ExitStack() as stack:
        stack.callback(setattr, line, "is_open", False)
        stack.callback(
            os.environ.update, {name: os.environ.pop(name) for name in PLATFORM_CHOICES if name in os.environ}
        )
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        stack.enter_context(watching_for_processes(tell_of_process, sees_forks))
        yield
