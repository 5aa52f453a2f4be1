"""The one list of what is left to the host.

Every other entry point and query is answered as Beignet answers it.
"""

# The layer does not see these. Their errors are answers that a program may expect, such as that a
# handle is NULL.
SILENT_FUNCTIONS = """clRetainDevice clReleaseDevice clRetainContext clReleaseContext
clRetainSampler clReleaseSampler clRetainEvent clReleaseEvent clUnloadCompiler
clUnloadPlatformCompiler""".split()

# Beignet checks these as any driver does, so the host's refusal stands for Beignet's.
CHECKED_BY_BACKEND = """clCreateProgramWithSource clCreateKernelsInProgram clSetEventCallback
clSetMemObjectDestructorCallback clSetUserEventStatus clWaitForEvents clEnqueueMigrateMemObjects
clEnqueueUnmapMemObject clEnqueueSVMFree clEnqueueMarker""".split()

# Beignet has these, but no host can stand in for it. They fail, and the run is incomplete.
UNTESTABLE_FUNCTIONS = ["clCreateProgramWithBuiltInKernels", "clGetKernelSubGroupInfoKHR"]

# By the start of their names. They tell of the host's own objects, or of its own compiler's work.
QUERIES = tuple(
    """CL_CONTEXT_ CL_QUEUE_ CL_MEM_ CL_IMAGE_ CL_PIPE_ CL_SAMPLER_ CL_PROGRAM_ CL_EVENT_
    CL_PROFILING_ CL_KERNEL_ARG_ CL_KERNEL_FUNCTION_NAME CL_KERNEL_NUM_ARGS
    CL_KERNEL_REFERENCE_COUNT CL_KERNEL_CONTEXT CL_KERNEL_PROGRAM CL_KERNEL_ATTRIBUTES
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE CL_KERNEL_PRIVATE_MEM_SIZE CL_DEVICE_PLATFORM
    CL_KERNEL_GLOBAL_WORK_SIZE """.split()
)

# clGetExtensionFunctionAddress finds these in the loader, whatever the driver.
LOADER_FUNCTIONS = (
    "clGetICDLoaderInfoOCLICD clIcdGetPlatformIDsKHR clGetKernelSubGroupInfoKHR "
    "clGetGLContextInfoKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT "
    "clCreateEventFromGLsyncKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR "
    "clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR"
).split()
