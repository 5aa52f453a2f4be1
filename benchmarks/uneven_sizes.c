// Launches argv[1] distinct global sizes in groups of 64, which divides none, and checks that each item ran once.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

#define FIRST_SIZE 1025
#define MOST_ITEMS 2048

int main(int count, char **words) {
  const char *source = "kernel void count(global int *counts) { counts[get_global_id(0)]++; }";
  cl_int sizes = atoi(words[1]), counts[MOST_ITEMS] = {0};
  size_t local = 64;
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "count", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof counts, counts, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  for (size_t size = FIRST_SIZE; size < FIRST_SIZE + sizes; size++)
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &local, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  for (int item = 0; item < FIRST_SIZE + sizes; item++)
    if (counts[item] != (item < FIRST_SIZE ? sizes : FIRST_SIZE + sizes - 1 - item))
      return 1;
  return 0;
}
