"""Puts the checks of each command other than a launch in Beignet's order."""

import re
from collections.abc import Callable

from . import image_transfers as images
from . import transfers as buffers
from .queues import WaitList, cl_event_check_waitlist, cl_event_is_ready
from .refusal import Refusals
from .transfers import Transfer

Rule = Callable[[Transfer], Refusals]


def _nothing(_: Transfer) -> Refusals:
    return iter(())


# By its name without clEnqueue: the rule before the wait list, and the one after it.
RULES: dict[str, tuple[Rule, Rule]] = {
    "ReadBuffer": (buffers.clEnqueueReadBuffer, buffers.cl_mem_map_auto),
    "WriteBuffer": (buffers.clEnqueueWriteBuffer, buffers.cl_mem_map_auto),
    "ReadBufferRect": (buffers.clEnqueueReadBufferRect, buffers.cl_mem_map_auto),
    "WriteBufferRect": (buffers.clEnqueueWriteBufferRect, buffers.cl_mem_map_auto),
    "MapBuffer": (buffers.clEnqueueMapBuffer, buffers.cl_mem_map_auto),
    "CopyBuffer": (buffers.clEnqueueCopyBuffer, buffers.cl_mem_copy),
    "CopyBufferRect": (buffers.clEnqueueCopyBufferRect, buffers.cl_mem_copy_buffer_rect),
    "FillBuffer": (buffers.clEnqueueFillBuffer, buffers.cl_mem_copy),
    "UnmapMemObject": (_nothing, buffers.cl_enqueue_unmap_mem_object),
    "NativeKernel": (_nothing, buffers.cl_enqueue_native_kernel),
    "SVMMemcpy": (buffers.clEnqueueSVMMemcpy, buffers.cl_enqueue_svm_mem_copy),
    "SVMMemFill": (buffers.clEnqueueSVMMemFill, buffers.cl_enqueue_svm_mem_copy),
    "SVMMap": (buffers.clEnqueueSVMMap, _nothing),
    "SVMUnmap": (_nothing, buffers.clEnqueueSVMUnmap),
    "ReadImage": (images.clEnqueueReadImage, images.cl_enqueue_read_image),
    "WriteImage": (images.clEnqueueWriteImage, images.cl_enqueue_write_image),
    "MapImage": (images.clEnqueueMapImage, buffers.cl_mem_map_auto),
    "CopyImage": (images.clEnqueueCopyImage, images.cl_mem_kernel_copy_image),
    "CopyImageToBuffer": (images.clEnqueueCopyImageToBuffer, images.cl_mem_copy_image_to_buffer),
    "CopyBufferToImage": (images.clEnqueueCopyBufferToImage, images.cl_mem_copy_image_to_buffer),
    "FillImage": (images.clEnqueueFillImage, images.cl_image_fill),
}


def check_command(function: str, command: Transfer, wait_list: WaitList) -> Refusals:
    """Checks a command's arguments, then its wait list, and then how it is carried out."""
    before, after = RULES.get(function.removeprefix("clEnqueue"), (_nothing, _nothing))
    yield from before(command)
    yield from cl_event_check_waitlist(wait_list)
    yield from cl_event_is_ready(wait_list)
    yield from after(command)


def does_nothing(function: str, command: Transfer) -> bool:
    """Whether it is a transfer of no bytes. Beignet accepts some that other drivers refuse."""
    return command.is_empty and bool(re.search("Read|Write|Copy|Fill|Memcpy", function))
