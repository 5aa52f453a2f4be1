"""Builds the message for an API call that fails one of Beignet's checks."""

from string import Formatter
from typing import Any

from device_tables.checks import checks
from device_tables.opencl import constant_name, format_error_code
from gensim.driver.calls.refusal import Refusal
from gensim.output.wording import listed


class _ConstantFormatter(Formatter):
    """Prints OpenCL's constants by name for a format such as `{given:cl_memory_flags}`."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "cl_enums":  # Baselines store this list as text, such as "0x1, 0x2".
            return ", ".join(constant_name("enum", int(number, 16)) for number in value.split(", "))
        if format_spec.startswith("cl_"):
            return constant_name(format_spec.removeprefix("cl_"), value)
        return format(value, format_spec)


def explain_refusal(function: str, refusal: Refusal) -> str:
    """Describes a failed check: what is wrong, what happens to the call, and how to fix it."""
    check, limit = checks()[refusal.check], refusal.limit
    values = {
        "given": refusal.given,
        "limit": listed(limit, len(limit)) if isinstance(limit, tuple) else limit,
    }
    if check.status is None:
        effect = ", so the program crashes inside the call"
    elif check.status == 0:
        effect = f". {check.effect}"
    else:
        result = "NULL" if function == "clSVMAlloc" else format_error_code(check.status)
        effect = f", so Beignet returns {result}"
    template = f"{check.fault or check.cause}{effect}. {check.remedy_for(function)}"
    return _ConstantFormatter().format(template, **values)
