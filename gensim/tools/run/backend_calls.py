"""Lists the OpenCL functions and queries that gensim leaves to the backend.

The backend is the real OpenCL driver that computes the results. Every other function and query is
answered as Beignet answers it.
"""

from gensim.tools.check.codes import INVALID_CALL

# gensim's OpenCL layer does not intercept these functions. Their errors are not findings, because a
# program may expect them, as when it releases a NULL handle.
PASS_THROUGH_FUNCTIONS = """clRetainDevice clReleaseDevice clRetainContext clReleaseContext
clRetainSampler clReleaseSampler clRetainEvent clReleaseEvent clUnloadCompiler
clUnloadPlatformCompiler""".split()

# Beignet validates these calls like any other driver, so an error from the backend is reported as
# Beignet's error.
CHECKED_BY_BACKEND = """clCreateProgramWithSource clCreateKernelsInProgram clSetEventCallback
clSetMemObjectDestructorCallback clSetUserEventStatus clWaitForEvents clEnqueueMigrateMemObjects
clEnqueueUnmapMemObject clEnqueueSVMFree clEnqueueMarker""".split()

# Beignet implements these functions, but no backend can emulate them. Calls to them fail, and the
# run is reported as incomplete.
UNTESTABLE_FUNCTIONS = ["clCreateProgramWithBuiltInKernels", "clGetKernelSubGroupInfoKHR"]

# For each prefix of a function's name, the checks that fail if the function's result is missing.
# "no-context" stands for any call that returns CL_INVALID_CONTEXT.
_CHECKS_OF_RESULTS = {
    "clCreateContext": "no-context",
    "clCreateImage": "null-image argument-no-memory no-memory",
    "clCreatePipe": "null-pipe argument-no-memory",
    "clCreateBuffer": "argument-no-memory no-memory",
    "clCreateSubBuffer": "argument-no-memory no-memory",
    "clCreateSampler": "argument-no-sampler",
    "clSVMAlloc": "no-pointer stray-pointer not-svm",
    "clCreateProgram": "no-kernel no-kernels",
    "clBuildProgram": "no-kernel no-kernels",
    "clCompileProgram": "no-kernel no-kernels",
    "clLinkProgram": "no-kernel no-kernels",
    "clCreateKernel": "no-kernel",
    "clSetKernelArg": "unset-argument",
    "clEnqueue": "malformed-wait-list failed-event",
    "clEnqueueMap": "no-pointer",
}

# Name prefixes of the queries that the backend answers. These queries describe the backend's
# objects or the output of its compiler.
BACKEND_QUERY_PREFIXES = tuple(
    """CL_CONTEXT_ CL_QUEUE_ CL_MEM_ CL_IMAGE_ CL_PIPE_ CL_SAMPLER_ CL_PROGRAM_ CL_EVENT_
    CL_PROFILING_ CL_KERNEL_ARG_ CL_KERNEL_FUNCTION_NAME CL_KERNEL_NUM_ARGS
    CL_KERNEL_REFERENCE_COUNT CL_KERNEL_CONTEXT CL_KERNEL_PROGRAM CL_KERNEL_ATTRIBUTES
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE CL_KERNEL_PRIVATE_MEM_SIZE CL_DEVICE_PLATFORM
    CL_KERNEL_GLOBAL_WORK_SIZE """.split()
)

# clGetExtensionFunctionAddress finds these functions in the ICD loader, with any driver.
LOADER_FUNCTIONS = (
    "clGetICDLoaderInfoOCLICD clIcdGetPlatformIDsKHR clGetKernelSubGroupInfoKHR "
    "clGetGLContextInfoKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT "
    "clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR "
    "clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR"
).split()


def checks_that_may_follow(function: str) -> set[str]:
    """Returns the checks that a correct program may fail once the backend has failed `function`."""
    # The backend validates every other kind of handle, and reports it as INVALID_CALL.
    return {INVALID_CALL}.union(
        *(
            names.split()
            for start, names in _CHECKS_OF_RESULTS.items()
            if function.startswith(start)
        )
    )
