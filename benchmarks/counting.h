// Shared setup for the benchmark programs: a kernel in which each work-item counts how often it
// runs.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

typedef struct {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem buffer;
} counting_setup;

static counting_setup set_up_counting(cl_int *counts, size_t bytes) {
  const char *source = "kernel void count(global int *counts) { counts[get_global_id(0)]++; }";
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    exit(1);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "count", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, counts, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  return (counting_setup){queue, kernel, buffer};
}
