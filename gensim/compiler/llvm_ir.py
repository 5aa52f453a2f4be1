"""Finds the built-in functions that each kernel calls, in the LLVM IR that clang produces."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

from gensim.driver.calls.miscompilations import REPEATED_PRINTF
from gensim.launch import KernelCode

from .llvm_types import NAME

_FUNCTION = re.compile(rf"^define [^@\n]*@({NAME})(.*?)$(.*?)^}}", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf"\bcall [^@\n]*@({NAME})\(")
_PRINTF = re.compile(r"printf|__gen_ocl_(?:printf|puts)_stub")
_REQUIRED_SUB_GROUP_SIZE = "intel_reqd_sub_group_size"


def _unquoted(name: str) -> str:
    """Decodes a name that LLVM has quoted, in which a backslash starts a byte in hex."""
    return unquote(name.strip('"').replace("\\", "%"))


def functions_in(module: str) -> list[tuple[str, str, str]]:
    """Returns the name, signature and body of each function that a module defines."""
    return [
        (_unquoted(name), signature, body) for name, signature, body in _FUNCTION.findall(module)
    ]


def _demangled(symbol: str) -> tuple[str, str]:
    """Returns a function's name and, if it is overloaded, its mangled parameter types."""
    match = re.fullmatch(r"_Z(\d+)(.*)", symbol)
    name, parameters = (
        (match[2][: int(match[1])], match[2][int(match[1]) :]) if match else (symbol, "")
    )
    return re.sub("^__gen_ocl_internal_(?:fastpath_)?", "", name), parameters


def analyse_kernels(modules: Iterable[str]) -> dict[str, KernelCode]:
    """Returns the built-in calls of each kernel, by name. A linked program has several modules."""
    functions = [function for module in modules for function in functions_in(module)]
    calls = {name: Counter(map(_unquoted, _CALL.findall(body))) for name, _, body in functions}
    called = {symbol for callees in calls.values() for symbol in callees} - calls.keys()
    builtins = {_demangled(symbol)[0] for symbol in called if not symbol.startswith("llvm.")}
    if any(f"!{_REQUIRED_SUB_GROUP_SIZE}" in signature for _, signature, _ in functions):
        builtins.add(_REQUIRED_SUB_GROUP_SIZE)

    printf_counts: dict[str, int] = {}

    def count_printfs(function: str) -> int:
        """Counts the calls of printf in a function, once every other call has been inlined."""
        if function not in printf_counts:
            printf_counts[function] = int(bool(_PRINTF.fullmatch(function)))  # Ends any recursion.
            callees = calls.get(function, {}).items()
            printf_counts[function] += sum(count_printfs(name) * times for name, times in callees)
        return printf_counts[function]

    def analyse_kernel(kernel: str) -> KernelCode:
        reached = [kernel]
        for name in reached:
            reached += [callee for callee in calls.get(name, ()) if callee not in reached]
        features = {REPEATED_PRINTF} if count_printfs(kernel) > 1 else set()
        overloads = (_demangled(symbol) for symbol in reached if symbol in called)
        return KernelCode(
            builtins=tuple(sorted(builtins | features)),
            builtins_on_64_bit_ints=tuple(
                sorted({name for name, parameters in overloads if parameters[:1] in ("l", "m")})
            ),
        )

    return {
        name: analyse_kernel(name) for name, signature, _ in functions if "!kernel_arg" in signature
    }
