"""The one list of what is left to the host.

Every other entry point and query is answered as Beignet answers it.
"""

from typing import NamedTuple


class Forwarded(NamedTuple):
    """A function that the revision must have, whose wait list is checked, and whose failure on the
    host is told.
    """

    arguments: int
    makes: str = ""
    """What it returns, if that is no status. Its last argument then takes the status."""
    size_at: int = -1
    """The argument that counts its bytes."""
    region_at: int = -1
    """The argument that points to its three extents."""


# Their errors are answers that a program may expect, such as that an event has failed or that a
# handle is NULL.
SILENT_FUNCTIONS = (
    "clRetainDevice clReleaseDevice clRetainContext clReleaseContext clRetainCommandQueue "
    "clReleaseCommandQueue clRetainMemObject clReleaseMemObject clRetainSampler clReleaseSampler "
    "clRetainProgram clReleaseProgram clRetainKernel clReleaseKernel clRetainEvent "
    "clReleaseEvent clFlush clFinish clWaitForEvents clUnloadCompiler clUnloadPlatformCompiler"
).split()

FORWARDED_FUNCTIONS = {
    "clCreateSampler": Forwarded(5, "sampler"),
    "clCreateSamplerWithProperties": Forwarded(3, "sampler"),
    "clCreatePipe": Forwarded(6, "pipe"),
    "clCreateUserEvent": Forwarded(2, "event"),
    "clSetUserEventStatus": Forwarded(2),
    "clSetEventCallback": Forwarded(4),
    "clSetMemObjectDestructorCallback": Forwarded(3),
    "clSetKernelExecInfo": Forwarded(4),
    "clEnqueueReadBuffer": Forwarded(9, size_at=4),
    "clEnqueueWriteBuffer": Forwarded(9, size_at=4),
    "clEnqueueCopyBuffer": Forwarded(9, size_at=5),
    "clEnqueueFillBuffer": Forwarded(9, size_at=5),
    "clEnqueueMapBuffer": Forwarded(10, "mapping", size_at=5),
    "clEnqueueReadBufferRect": Forwarded(14, region_at=5),
    "clEnqueueWriteBufferRect": Forwarded(14, region_at=5),
    "clEnqueueCopyBufferRect": Forwarded(13, region_at=5),
    "clEnqueueReadImage": Forwarded(11, region_at=4),
    "clEnqueueWriteImage": Forwarded(11, region_at=4),
    "clEnqueueCopyImage": Forwarded(9, region_at=5),
    "clEnqueueFillImage": Forwarded(8, region_at=4),
    "clEnqueueCopyImageToBuffer": Forwarded(9, region_at=4),
    "clEnqueueCopyBufferToImage": Forwarded(9, region_at=5),
    "clEnqueueMapImage": Forwarded(12, "mapping", region_at=5),
    "clEnqueueUnmapMemObject": Forwarded(6),
    "clEnqueueMigrateMemObjects": Forwarded(7),
    "clEnqueueNativeKernel": Forwarded(10),
    "clEnqueueMarker": Forwarded(2),
    "clEnqueueMarkerWithWaitList": Forwarded(4),
    "clEnqueueBarrier": Forwarded(1),
    "clEnqueueBarrierWithWaitList": Forwarded(4),
    "clEnqueueSVMFree": Forwarded(8),
    "clEnqueueSVMMemcpy": Forwarded(8),
    "clEnqueueSVMMemFill": Forwarded(8),
    "clEnqueueSVMMap": Forwarded(8),
    "clEnqueueSVMUnmap": Forwarded(5),
}

# Beignet has these, but no host can stand in for it. They fail, and the report says that they were
# not tested.
UNTESTABLE_FUNCTIONS = {
    "clCreateProgramWithBuiltInKernels": Forwarded(5, "program"),
    "clGetKernelSubGroupInfoKHR": Forwarded(8),
}

# If the host fails one of these, it may only lack what Beignet has.
OPTIONAL_FUNCTIONS = (
    "clCreateContext clCreateContextFromType clCreateCommandQueue "
    "clCreateCommandQueueWithProperties clCreateImage clCreateImage2D clCreateImage3D "
    "clCreateSamplerWithProperties clCreatePipe clSVMAlloc clSetKernelExecInfo "
    "clEnqueueNativeKernel clCreateProgramWithBinary"
).split()

# By the start of their names. They tell of the host's own objects, or of its own compiler's work.
QUERIES = tuple(
    """CL_CONTEXT_ CL_QUEUE_ CL_MEM_ CL_IMAGE_ CL_PIPE_ CL_SAMPLER_ CL_PROGRAM_ CL_EVENT_
    CL_PROFILING_ CL_KERNEL_ARG_ CL_KERNEL_FUNCTION_NAME CL_KERNEL_NUM_ARGS
    CL_KERNEL_REFERENCE_COUNT CL_KERNEL_CONTEXT CL_KERNEL_PROGRAM CL_KERNEL_ATTRIBUTES
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE CL_KERNEL_PRIVATE_MEM_SIZE CL_DEVICE_PLATFORM
    CL_KERNEL_GLOBAL_WORK_SIZE CL_DEVICE_ADDRESS_BITS CL_DEVICE_BUILT_IN_KERNELS""".split()
)

# clGetExtensionFunctionAddress finds these in the loader, whatever the driver.
LOADERS_FUNCTIONS = (
    "clGetICDLoaderInfoOCLICD clIcdGetPlatformIDsKHR clGetKernelSubGroupInfoKHR "
    "clGetGLContextInfoKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT "
    "clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR "
    "clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR"
).split()
