"""Hooks for buffers, images and transfers, and for the functions that a revision may lack."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from gensim.driver.images import Image
from gensim.programs.calls import Enter, GetFormats, HostReturned, NewBuffer, NewSubBuffer, NewSvm
from gensim.programs.hosts_part import FORWARDED_FUNCTIONS

from .line import Line, Replacement, cl, constructed_by, is_from_opencl

# What pyopencl calls each function that is only entered.
_ENTERED = {
    "clCloneKernel": (cl.Kernel, "clone"),
    "clCreateSubDevices": (cl.Device, "create_sub_devices"),
    "clGetKernelSubGroupInfo": (cl.Kernel, "get_sub_group_info"),
    "clGetHostTimer": (cl.Device, "host_timer"),
    "clGetDeviceAndHostTimer": (cl.Device, "device_and_host_timer"),
    "clCreateProgramWithIL": (cl._cl, "_create_program_with_il"),
    "clEnqueueSVMMigrateMem": (cl._cl, "_enqueue_svm_migrate_mem"),
    "clSetDefaultDeviceCommandQueue": (cl.Context, "set_default_device_command_queue"),
    "clCreateProgramWithBuiltInKernels": (cl, "create_program_with_built_in_kernels"),
}


def memory_hooks(line: Line) -> Iterator[Replacement]:
    real_buffer, real_svm, real_part = cl.Buffer, cl.SVMAllocation, cl.Buffer.get_sub_region
    real_image, real_formats = cl.Image._custom_init, cl.get_supported_image_formats

    def buffer(context: Any, flags: int, size: int = 0, hostbuf: Any = None, **rest: Any) -> Any:
        if rest.get("properties") is not None:
            line.allowed("clCreateBufferWithProperties", Enter("clCreateBufferWithProperties"))
        whole = int(size) or (0 if hostbuf is None else memoryview(hostbuf).nbytes)
        with line.calling("clCreateBuffer", NewBuffer(flags, whole, hostbuf is not None)):
            return real_buffer(context, flags, size, hostbuf, **rest)

    def sub_buffer(parent: Any, origin: int, size: int, flags: int = 0) -> Any:
        with line.calling("clCreateSubBuffer", NewSubBuffer(flags, int(origin), int(size), parent.flags, parent.size)):
            return real_part(parent, origin, size, flags)

    def svm(context: Any, size: int, alignment: int, flags: int, queue: Any = None) -> Any:
        with line.calling("clSVMAlloc", NewSvm(flags, int(size), int(alignment))):
            return real_svm(context, size, alignment, flags, queue)

    # A description's sizes can be set but not read, so they are noted by its identity.
    described: dict[int, dict[str, Any]] = defaultdict(dict)

    def noting(name: str) -> property:
        real = vars(cl.ImageDescriptor)[name]

        def set_and_note(description: Any, value: Any) -> None:
            real.fset(description, value)
            described[id(description)][name] = value

        return property(real.fget, set_and_note)

    def image(made: Any, context: Any, flags: int, pixel: Any, description: Any, hostbuf: Any) -> None:
        call = _image(flags, pixel, description, described[id(description)], hostbuf is not None)
        with line.calling(call.function, call, about=call.format):
            real_image(made, context, flags, pixel, description, hostbuf)

    def formats(context: Any, flags: int, image_type: int) -> list[Any]:
        hosts = [(each.channel_order, each.channel_data_type) for each in real_formats(context, flags, image_type)]
        shown = line.ask(GetFormats(flags, sum(hosts, ()))).numbers
        return [cl.ImageFormat(*pair) for pair in zip(shown[::2], shown[1::2], strict=True)]

    def transfer(function: str, real: Any) -> Any:
        def checked(*args: Any, **named: Any) -> Any:
            is_image = function.endswith("Image")
            sizes = (args[3] if args[3:] else named["region"]) if is_image else [memoryview(args[2]).nbytes]
            line.allowed(function, Enter(function, is_for_no_bytes=0 in sizes))
            return real(*args, **named)

        return checked

    def entered(function: str, real: Any) -> Any:
        def checked(*args: Any, **kwargs: Any) -> Any:
            line.allowed(function, Enter(function))
            return real(*args, **kwargs)

        return checked

    def notice(error: Any, *_: Any) -> None:
        """Every failure of the host becomes such an error, in whichever of pyopencl's functions."""
        if is_from_opencl(error) and error.routine in FORWARDED_FUNCTIONS:
            line.ask(HostReturned(error.routine, error.code))

    yield constructed_by(line, "Buffer", buffer)
    yield constructed_by(line, "SVMAllocation", svm)
    yield constructed_by(line, "UserEvent", entered("clCreateUserEvent", cl.UserEvent))
    yield constructed_by(line, "Pipe", entered("clCreatePipe", cl.Pipe))
    yield real_buffer, "get_sub_region", sub_buffer
    yield cl.Image, "_custom_init", staticmethod(image)
    yield from ((cl.ImageDescriptor, name, noting(name)) for name in ("shape", "pitches", "buffer"))
    yield cl, "get_supported_image_formats", formats
    for verb, noun in product(("Read", "Write"), ("Buffer", "Image")):
        name = f"_enqueue_{verb}_{noun}".lower()
        yield cl._cl, name, transfer(f"clEnqueue{verb}{noun}", getattr(cl._cl, name))
    yield cl.Error, "__init__", notice
    for function, (owner, name) in _ENTERED.items():
        if hasattr(owner, name):
            yield owner, name, entered(function, getattr(owner, name))


def _image(flags: int, pixel: Any, description: Any, told: dict[str, Any], has_host_pointer: bool) -> Image:
    width, height, depth = map(int, (*told.get("shape", ()), 1, 1, 1)[:3])
    row_pitch, slice_pitch = map(int, (*(told.get("pitches") or ()), 0, 0)[:2])
    buffer = told.get("buffer")
    return Image(
        "clCreateImage",
        flags,
        pixel.channel_order,
        pixel.channel_data_type,
        description.image_type,
        width,
        height,
        depth,
        description.array_size,
        row_pitch,
        slice_pitch,
        bool(description.num_mip_levels or description.num_samples),
        has_host_pointer,
        buffer.size if buffer else 0,
        buffer.flags if buffer else 0,
    )
