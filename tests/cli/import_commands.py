"""Imports every gensim command, and prints any optional packages that the imports loaded."""

import importlib
import sys

from gensim.cli import COMMANDS

for name in COMMANDS:
    importlib.import_module(f"gensim.cli.{name}")
print(
    sorted({"pyopencl", "matplotlib", "numpy", "psutil", "jinja2", "hypothesis"} & set(sys.modules))
)
