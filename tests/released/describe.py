"""Describes gensim's documented interface: Python arguments, flags, JSON keys and CSV columns.

Run this script under a release of gensim to print the contents of interface.jsonl.
"""

import contextlib
import inspect
import io
import json
import pkgutil
import re
import shlex
from pathlib import Path

from gensim.cli import COMMANDS, main

FOLDER = Path(__file__).parent
_IN_GENSIM = """max_wg_size thread_n find_device Kernel KernelSpec Launch compile_kernels dispatch
decode verify diff check read_launches suggest explain run load_tables PriorityQueue
driver.cl_curbe_fill"""
NAMES = [
    *(f"gensim.{name}" for name in _IN_GENSIM.split()),
    *(f"device_tables.{name}" for name in ("gpus", "identities", "revisions")),
]
JSON_COMMANDS = [
    "table --device chv --eus 12 --subslices 2 --driver 1.3.2",
    "devices",
    "drivers",
    "dispatch --driver 1.3.2 --device byt --global 100x8 --local 16x16",
    "decode 71050009 0 80003f3f 0 2 0 20 0 1 ffff ffffffff",
    "verify --device byt --simd 8 --no-slm",
    "diff 0.9 patch",
    "check --global 100x8 --local 16x16 --slm-bytes 4K --required-local 16x16",
    "check {folder}/trace-1.jsonl",
    "suggest --global 1000",
    "crosscheck --replay {folder}/crosscheck-1.json",
    "check {folder}/run-1.jsonl",
    "check {folder}/run-2.jsonl",
    "explain 'HD 4600, beignet 1.3: clEnqueueNDRangeKernel(blur, dims=1, globalsize=9x1x1, "
    "localsize=2x1x1) (-54)'",
]


def printed(argv):
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        main(argv)
    return out.getvalue()


def arguments(name):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else repr(p.default)]
        for p in parameters
        # Users never pass these two arguments of Kernel, because only the compiler sets them.
        if name != "gensim.Kernel" or p.name not in ("local_args", "arguments")
    ]


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, item in value.items()
        for path in (prefix + key, *key_paths(item, f"{prefix}{key}."))
    }


def flags(command):
    usage = printed([command, "--help"]).partition("\n\n")[0]
    return sorted(set(re.findall(r"--[a-z][\w-]*", usage)))


def answer(line, format_name):
    return printed(
        [*(word.format(folder=FOLDER) for word in shlex.split(line)), "--format", format_name]
    )


def json_keys(line):
    return sorted(key_paths(json.loads(answer(line, "json"))))


def csv_header(line):
    return answer(line, "csv").partition("\n")[0].split(",")


if __name__ == "__main__":
    sections = {
        "names": {name: arguments(name) for name in NAMES},
        "flags": {command: flags(command) for command in COMMANDS},
        "json": {line: json_keys(line) for line in JSON_COMMANDS},
        "csv": {line: csv_header(line) for line in JSON_COMMANDS},
    }
    for section, entries in sections.items():
        for name, value in entries.items():
            print(json.dumps([section, name, value]))
