// A shared library that makes a launch for its caller.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_int hidden_helper(cl_command_queue queue, cl_kernel kernel, size_t global) {
  return -clEnqueueNDRangeKernel(queue, kernel, 1, 0, &global, &(size_t){16}, 0, 0, 0); // library
}

cl_int library_launch(cl_command_queue queue, cl_kernel kernel, size_t global) {
  return -hidden_helper(queue, kernel, global);
}
