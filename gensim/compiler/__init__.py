"""Beignet's own compiler, in a child process: source in, kernels out.

It is optional, and holds no rule.
"""

from .building import build, build_for_each, compile_kernels
from .errors import BuildError
from .installation import HOW_TO_GET, Compiler, find_compiler
from .source import Source, source_of
