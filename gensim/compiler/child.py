"""The process that loads libgbe.so, which kills it on some sources.

It runs as a script, to start quickly. The interface is Beignet's backend/src/backend/program.h. The
request comes as JSON on standard input.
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
    c_uint32,
    c_void_p,
    create_string_buffer,
    memset,
)
from typing import Any

_ARGUMENT_KINDS = ("value", "global", "constant", "local", "image", "sampler", "pipe")
_GBE_GET_ARG_INFO_ACCESS, _GBE_GET_ARG_INFO_TYPE, _GBE_GET_ARG_INFO_TYPEQUAL = 1, 2, 3
_PR_SET_PDEATHSIG = 1
_GBE_CURBE_KERNEL_ARGUMENT = 20
_MAX_LOG_BYTES = 2**20


def compile_source(
    library: CDLL,
    pci_id: int,
    sources: list[list[bytes]],
    link_options: str | None,
    graphs: str | None,
) -> dict[str, Any]:
    """Builds one source, or compiles and links several, and gives the kernels or the log."""

    def call(name: str, result: Any, *arguments: Any) -> Any:
        # Each exported symbol is a variable that holds a function's address.
        address = c_void_p.in_dll(library, f"gbe_{name}").value
        return CFUNCTYPE(result)(address or 0)(*arguments)

    def facts(kernel: c_void_p) -> dict[str, Any]:
        def about(position: int, what: int) -> str:
            told: bytes = call("kernel_get_arg_info", c_char_p, kernel, position, what)
            return told.decode(errors="replace")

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
                    about(n, _GBE_GET_ARG_INFO_TYPE),
                    is_used[n],
                    "const" in about(n, _GBE_GET_ARG_INFO_TYPEQUAL)
                    or about(n, _GBE_GET_ARG_INFO_ACCESS) == "read_only",
                )
                for n, kind in enumerate(kinds)
            ],
        }

    log, length = create_string_buffer(_MAX_LOG_BYTES), c_size_t()
    room = c_size_t(len(log) - 1)

    def failure(of: str) -> dict[str, Any]:
        return {"call": of, "log": log.value.decode(errors="replace")}

    if link_options is None:
        ((text, options),) = sources
        program = c_void_p(
            call(
                "program_new_from_source", c_void_p, pci_id, text, room, options, log, byref(length)
            )
        )
        if not program:
            return failure("clBuildProgram")
    else:  # As cl_program_compile and cl_program_link do, in src/cl_program.c.
        program = c_void_p(call("program_new_gen_program", c_void_p, pci_id, None, None, None))
        for text, options in sources:
            memset(log, 0, len(log))
            part = call(
                "program_compile_from_source",
                c_void_p,
                pci_id,
                text,
                None,
                room,
                options,
                log,
                byref(length),
            )
            if not part:
                return failure("clCompileProgram")
            if call(
                "program_link_program", c_bool, program, c_void_p(part), room, log, byref(length)
            ):
                return failure("clLinkProgram")
        if "-create-library" in link_options:
            return {"kernels": []}
        if graphs:  # It draws in the working folder, which until now was needed for includes.
            os.chdir(graphs)
        memset(log, 0, len(log))
        call(
            "program_build_from_llvm",
            None,
            program,
            room,
            log,
            byref(length),
            os.fsencode(link_options),
        )
        if log.value and not call("program_get_kernel_num", c_uint32, program):
            return failure("clLinkProgram")
    count = call("program_get_kernel_num", c_uint32, program)
    return {
        "kernels": [
            facts(c_void_p(call("program_get_kernel", c_void_p, program, n))) for n in range(count)
        ],
        "log": log.value.decode(errors="replace"),
    }


def main() -> None:
    """Answers the one request on standard input."""
    request = json.load(sys.stdin)
    # A compile can take minutes, and must not outlive a gensim that is killed.
    CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getppid() != request["parent"]:
        return
    # The compiler prints to stdout, so the answer gets a descriptor of its own.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        try:
            library = CDLL(request["library"])
        except OSError as error:
            json.dump({"cannot_load": str(error)}, answers)
            return
        sources = [list(map(os.fsencode, source)) for source in request["sources"]]
        how = request["link_options"], request["graphs"]
        json.dump(compile_source(library, request["pci_id"], sources, *how), answers)


if __name__ == "__main__":
    main()
