"""Adapts messages for the web page, with form labels for CLI flags and quotes for backticks."""

import re

from device_tables.labels import Labels

PAGE_LABELS = Labels(
    to_name_gpu="the GPU field",
    to_name_driver="the Beignet field",
    to_name_other_driver="the Beignet field",
    to_list_gpus="the drop-down menu of the GPU field",
    to_describe_kernel="the kernel fields in the Launch view",
    to_compile_kernel="the command below",
    to_pad="rounding the global size up",
    to_suggest_padded="Rounding the global size up",
    to_check_log="the command line",
    to_see_everything="the command line's JSON output",
    takes_flags=False,
)


def backticks_to_quotes(text: str) -> str:
    """Replaces each pair of backticks in a message with quotation marks."""
    return re.sub(r"`([^`]+)`", r"“\1”", text)
