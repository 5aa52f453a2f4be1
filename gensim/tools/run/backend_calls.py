"""Lists the OpenCL functions and queries that gensim leaves to the backend.

The backend is the real OpenCL driver that computes the results. Every other function and query is
answered as Beignet answers it.
"""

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

# These checks fail when a call is given an object that does not exist. Once the backend has failed
# a call that Beignet accepts, that may be why the object is missing.
MISSING_OBJECT_CHECKS = """null-image null-pipe argument-no-memory argument-no-sampler no-memory
no-kernel no-kernels unset-argument no-pointer stray-pointer not-svm malformed-wait-list
failed-event host-checked""".split()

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
