"""The page's own ways of giving a thing, and its own marks for a name and for a command."""

import re

from device_tables.front_end import Labels

PAGE_LABELS = Labels(
    to_name_gpu="the GPU field",
    to_name_driver="the Beignet field",
    to_name_other_driver="the Beignet field",
    to_list_gpus="the GPU field, as you type,",
    to_describe_kernel="the Launch view's fields for the kernel",
    to_compile_kernel="Giving the kernel's source to the command below",
    to_pad="rounding it up",
    to_suggest_padded="Rounding the global size up",
    to_check_log="the command line",
    to_see_everything="the command line's JSON",
    takes_flags=False,
)


def with_quotes(text: str) -> str:
    """Puts quotation marks where a message has backticks."""
    return re.sub(r"`([^`]+)`", r"“\1”", text)
