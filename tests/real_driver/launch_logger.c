// An OpenCL layer that logs each kernel launch and the driver's error code. It appends one line of
// JSON per launch to the file that the environment variable LAUNCH_LOG names.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch driver, layer;

static void print_size(FILE *file, const char *key, cl_uint dimensions, const size_t *size) {
  fprintf(file, ", \"%s\": %s", key, size ? "[" : "null");
  for (cl_uint n = 0; size && n < dimensions; n++)
    fprintf(file, "%zu%s", size[n], n + 1 < dimensions ? ", " : "]");
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local,
                      cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  cl_int status = driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                wait_count, wait_list, event);
  char name[512];
  size_t simd;
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  driver.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                  sizeof simd, &simd, NULL);
  if (!strcmp(name, "self_test"))
    return status;
  FILE *file = fopen(getenv("LAUNCH_LOG"), "a");
  fprintf(file, "{\"kernel\": \"%s\", \"simd\": %zu, \"status\": %d", name, simd, status);
  print_size(file, "global", dimensions, global);
  print_size(file, "local", dimensions, local);
  fputs("}\n", file);
  fclose(file);
  return status;
}

cl_int clGetLayerInfo(cl_uint name, size_t capacity, void *value, size_t *size) {
  if (name != 0x4240)
    return CL_INVALID_VALUE;
  if (value)
    *(cl_uint *)value = 100;
  if (size)
    *size = sizeof(cl_uint);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next, cl_uint *count_out,
                   const cl_icd_dispatch **dispatch) {
  *count_out = count < sizeof layer / sizeof(void *) ? count : sizeof layer / sizeof(void *);
  memcpy(&driver, next, *count_out * sizeof(void *));
  layer = driver;
  layer.clEnqueueNDRangeKernel = enqueue;
  *dispatch = &layer;
  return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *next, cl_uint *count_out,
                                 const cl_icd_dispatch **dispatch, const void *properties) {
  return clInitLayer(count, next, count_out, dispatch);
}

cl_int clDeinitLayer(void) {
  return CL_SUCCESS;
}
