"""The child process that loads Beignet's compiler (libgbe.so), which crashes on some sources.

This file runs as a script, so that it starts quickly. It reads one JSON request from standard
input. The compiler's interface is declared in Beignet's backend/src/backend/program.h.
"""

import json
import os
import signal
import sys
from ctypes import (
    CDLL,
    CFUNCTYPE,
    byref,
    c_bool,
    c_char_p,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint32,
    c_void_p,
    create_string_buffer,
    memset,
)
from typing import Any

_ARGUMENT_KINDS = ("value", "global", "constant", "local", "image", "sampler", "pipe")
_GBE_GET_ARG_INFO_ACCESS, _GBE_GET_ARG_INFO_TYPE = 1, 2
_PR_SET_PDEATHSIG = 1
_GBE_CURBE_KERNEL_ARGUMENT = 20
_MAX_LOG_BYTES = 2**20


def compile_source(
    library: CDLL,
    pci_id: int,
    sources: list[list[bytes]],
    link_options: str | None,
    graph_folder: str | None,
) -> dict[str, Any]:
    """Builds one source, or compiles and links several, and returns the result as a dictionary.

    The result contains the kernels' properties, or the name of the failed call and the build log.
    """

    def call(name: str, result: Any, *arguments: Any) -> Any:
        # libgbe.so exports each function as a variable that contains the function's address.
        address = c_void_p.in_dll(library, f"gbe_{name}").value
        return CFUNCTYPE(result)(address or 0)(*arguments)

    def kernel_properties(kernel: c_void_p) -> dict[str, Any]:
        def argument_info(position: int, info_kind: int) -> str:
            value: bytes = call("kernel_get_arg_info", c_char_p, kernel, position, info_kind)
            return value.decode(errors="replace")

        required = (c_size_t * 3)()
        call("kernel_get_compile_wg_size", None, kernel, required)
        count = call("kernel_get_arg_num", c_uint32, kernel)
        kinds = [
            _ARGUMENT_KINDS[call("kernel_get_arg_type", c_int32, kernel, n)] for n in range(count)
        ]
        is_used = [
            call("kernel_get_curbe_offset", c_int32, kernel, _GBE_CURBE_KERNEL_ARGUMENT, n) >= 0
            for n in range(count)
        ]
        return {
            "name": call("kernel_get_name", c_char_p, kernel).decode(),
            "simd": call("kernel_get_simd_width", c_uint32, kernel),
            "uses_slm": bool(call("kernel_use_slm", c_int32, kernel)),
            "slm_bytes": call("kernel_get_slm_size", c_int32, kernel),
            "curbe_bytes": call("kernel_get_curbe_size", c_int32, kernel),
            "scratch_bytes": call("kernel_get_scratch_size", c_int32, kernel),
            "has_stack": call("kernel_get_stack_size", c_int32, kernel) > 0,
            "samplers": call("kernel_get_sampler_size", c_size_t, kernel),
            "required_local": list(required) if all(required) else None,
            "local_args": [
                (
                    n,
                    call("kernel_get_arg_align", c_uint32, kernel, n),
                    is_used[n],
                )
                for n, kind in enumerate(kinds)
                if kind == "local"
            ],
            "arguments": [
                (
                    kind,
                    call("kernel_get_arg_size", c_uint32, kernel, n),
                    argument_info(n, _GBE_GET_ARG_INFO_TYPE),
                    is_used[n],
                    kind == "constant" or argument_info(n, _GBE_GET_ARG_INFO_ACCESS) == "read_only",
                )
                for n, kind in enumerate(kinds)
            ],
            "binding_indices": {
                n: call("kernel_get_arg_bti", c_uint8, kernel, n)
                for n, kind in enumerate(kinds)
                if kind == "global"
            },
        }

    log, length = create_string_buffer(_MAX_LOG_BYTES), c_size_t()
    log_capacity = c_size_t(len(log) - 1)

    def failure(function: str) -> dict[str, Any]:
        return {"call": function, "log": log.value.decode(errors="replace")}

    if link_options is None:
        ((text, options),) = sources
        program = c_void_p(
            call(
                "program_new_from_source",
                c_void_p,
                pci_id,
                text,
                log_capacity,
                options,
                log,
                byref(length),
            )
        )
        if not program:
            return failure("clBuildProgram")
    else:  # This follows cl_program_compile and cl_program_link in Beignet's src/cl_program.c.
        program = c_void_p(call("program_new_gen_program", c_void_p, pci_id, None, None, None))
        for text, options in sources:
            memset(log, 0, len(log))
            compiled = call(
                "program_compile_from_source",
                c_void_p,
                pci_id,
                text,
                None,
                log_capacity,
                options,
                log,
                byref(length),
            )
            if not compiled:
                return failure("clCompileProgram")
            if call(
                "program_link_program",
                c_bool,
                program,
                c_void_p(compiled),
                log_capacity,
                log,
                byref(length),
            ):
                return failure("clLinkProgram")
        if "-create-library" in link_options:
            return {"kernels": []}
        # The compiler writes its control-flow graphs to the working folder. Change folder only
        # now, because includes were resolved against the original one.
        if graph_folder:
            os.chdir(graph_folder)
        memset(log, 0, len(log))
        call(
            "program_build_from_llvm",
            None,
            program,
            log_capacity,
            log,
            byref(length),
            os.fsencode(link_options),
        )
        if log.value and not call("program_get_kernel_num", c_uint32, program):
            return failure("clLinkProgram")
    count = call("program_get_kernel_num", c_uint32, program)
    return {
        "kernels": [
            kernel_properties(c_void_p(call("program_get_kernel", c_void_p, program, n)))
            for n in range(count)
        ],
        "log": log.value.decode(errors="replace"),
    }


def main() -> None:
    """Reads one compile request from standard input, and writes the result to standard output."""
    request = json.load(sys.stdin)
    # A compile can take minutes, so this process must end if gensim is killed.
    CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getppid() != request["parent"]:
        return
    # The compiler prints to stdout, so redirect that to stderr and reply on a copy of stdout.
    with os.fdopen(os.dup(1), "w") as reply_file:
        os.dup2(2, 1)
        try:
            library = CDLL(request["library"])
        except OSError as error:
            json.dump({"cannot_load": str(error)}, reply_file)
            return
        if request["registers_passes"]:  # LLVM's options can name only a pass that has been run.
            # This option avoids the precompiled header, which needs the real build's options.
            empty = [b"kernel void k() {}", b"-cl-std=CL1.1"]
            compile_source(library, request["pci_id"], [empty], None, None)
        sources = [list(map(os.fsencode, source)) for source in request["sources"]]
        settings = request["link_options"], request["graph_folder"]
        json.dump(compile_source(library, request["pci_id"], sources, *settings), reply_file)


if __name__ == "__main__":
    main()
