"""Runs Beignet's real compiler in a child process, to find the properties of OpenCL kernels.

The compiler is optional. This package models none of the driver's rules.
"""

from .building import build, build_for_targets, compile_kernels
from .errors import BuildError
from .installation import INSTALL_ADVICE, Compiler, find_compiler
from .source import Source, load_source
