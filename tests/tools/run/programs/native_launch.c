// Native code that launches a kernel on pyopencl's queue, as CLBlast's Python binding does.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

int launch(cl_command_queue queue, cl_kernel kernel, size_t size) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
}
