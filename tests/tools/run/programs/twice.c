// Launches a kernel twice, to add 1 to 20 elements and then 10 to 22 elements. Prints the buffer.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
  const char *source =
      "kernel void add(global int *sums, int step) { sums[get_global_id(0)] += step; }";
  cl_int sums[24] = {0};
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "add", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sums, sums, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  size_t extent = 20, local = 8;
  for (cl_int step = 1; step <= 10; step += 9, extent += 2) {
    clSetKernelArg(kernel, 1, sizeof step, &step);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &extent, &local, 0, NULL, NULL);
  }
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL);
  for (int n = 0; n < 24; n++)
    printf("%d ", sums[n]);
  puts("");
}
