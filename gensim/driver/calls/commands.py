"""Runs Beignet's checks for each clEnqueue command other than a kernel launch, in order."""

import re
from collections.abc import Callable

from . import image_transfers as images
from . import transfers as buffers
from .queues import WaitList, cl_event_check_waitlist, cl_event_is_ready
from .refusal import Refusals
from .transfers import Transfer

Rule = Callable[[Transfer], Refusals]


def _no_checks(_: Transfer) -> Refusals:
    return iter(())


# For each function name without "clEnqueue": the rules to run before and after the wait list check.
RULES: dict[str, tuple[Rule, Rule]] = {
    "ReadBuffer": (buffers.clEnqueueReadBuffer, buffers.cl_mem_map_auto),
    "WriteBuffer": (buffers.clEnqueueWriteBuffer, buffers.cl_mem_map_auto),
    "ReadBufferRect": (buffers.clEnqueueReadBufferRect, buffers.cl_mem_map_auto),
    "WriteBufferRect": (buffers.clEnqueueWriteBufferRect, buffers.cl_mem_map_auto),
    "MapBuffer": (buffers.clEnqueueMapBuffer, buffers.cl_mem_map_auto),
    "CopyBuffer": (buffers.clEnqueueCopyBuffer, buffers.cl_mem_copy),
    "CopyBufferRect": (buffers.clEnqueueCopyBufferRect, buffers.cl_mem_copy_buffer_rect),
    "FillBuffer": (buffers.clEnqueueFillBuffer, buffers.cl_mem_copy),
    "UnmapMemObject": (_no_checks, buffers.cl_enqueue_unmap_mem_object),
    "NativeKernel": (_no_checks, buffers.cl_enqueue_native_kernel),
    "SVMMemcpy": (buffers.clEnqueueSVMMemcpy, buffers.cl_enqueue_svm_mem_copy),
    "SVMMemFill": (buffers.clEnqueueSVMMemFill, buffers.cl_enqueue_svm_mem_copy),
    "SVMMap": (buffers.clEnqueueSVMMap, _no_checks),
    "SVMUnmap": (_no_checks, buffers.clEnqueueSVMUnmap),
    "ReadImage": (images.clEnqueueReadImage, images.cl_enqueue_read_image),
    "WriteImage": (images.clEnqueueWriteImage, images.cl_enqueue_write_image),
    "MapImage": (images.clEnqueueMapImage, buffers.cl_mem_map_auto),
    "CopyImage": (images.clEnqueueCopyImage, images.cl_mem_kernel_copy_image),
    "CopyImageToBuffer": (images.clEnqueueCopyImageToBuffer, images.cl_mem_copy_image_to_buffer),
    "CopyBufferToImage": (images.clEnqueueCopyBufferToImage, images.cl_mem_copy_image_to_buffer),
    "FillImage": (images.clEnqueueFillImage, images.cl_image_fill),
}


def check_command(function: str, command: Transfer, wait_list: WaitList) -> Refusals:
    """Checks a command's arguments, then its wait list, and then the command's execution."""
    before, after = RULES.get(function.removeprefix("clEnqueue"), (_no_checks, _no_checks))
    yield from before(command)
    yield from cl_event_check_waitlist(wait_list)
    yield from cl_event_is_ready(wait_list)
    yield from after(command)


def is_empty_transfer(function: str, command: Transfer) -> bool:
    """Returns whether the command is a read, write, copy or fill of zero bytes.

    Beignet accepts some empty transfers that other drivers refuse.
    """
    return command.is_empty and bool(re.search("Read|Write|Copy|Fill|Memcpy", function))
