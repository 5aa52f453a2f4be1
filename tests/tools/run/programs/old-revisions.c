/* Makes OpenCL calls that caused problems for Beignet's users. MODE selects the calls.
 * Usage: cc old-revisions.c -o old-revisions -lOpenCL; ./old-revisions MODE
 */
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>
#define MODE(m) (argc > 1 && !strcmp(argv[1], m))
#define SEE(what)                                                                                  \
  do {                                                                                             \
    if (e) {                                                                                       \
      printf("%s failed: %d\n", what, e);                                                          \
      return 1;                                                                                    \
    }                                                                                              \
  } while (0)
int main(int argc, char **argv) {
  const char *text = "kernel void fill(global int *v) { v[get_global_id(0)] = 7; }";
  cl_platform_id p;
  cl_device_id d;
  cl_int e;
  int tag = 0, out[64];
  size_t n = 64;
  clGetPlatformIDs(1, &p, NULL);
  clGetDeviceIDs(p, CL_DEVICE_TYPE_ALL, 1, &d, NULL);
  cl_context c = clCreateContext(NULL, 1, &d, NULL, MODE("user-data") ? &tag : NULL, &e);
  SEE("clCreateContext");
  cl_command_queue q = MODE("new-queue")
                           ? clCreateCommandQueueWithProperties(c, d, NULL, &e)
                           : clCreateCommandQueue(c, d, CL_QUEUE_PROFILING_ENABLE, &e);
  SEE("queue");
  if (MODE("argb")) {
    cl_image_format f = {CL_ARGB, CL_UNORM_INT8};
    cl_image_desc s = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 64};
    clCreateImage(c, CL_MEM_READ_WRITE, &f, &s, NULL, &e);
    SEE("clCreateImage");
  }
  cl_program g = clCreateProgramWithSource(c, 1, &text, NULL, &e);
  e = clBuildProgram(g, 0, NULL, "", NULL, NULL);
  SEE("clBuildProgram");
  cl_kernel k = clCreateKernel(g, "fill", &e);
  cl_mem b = clCreateBuffer(c, CL_MEM_READ_WRITE, sizeof out, NULL, &e);
  clSetKernelArg(k, 0, sizeof b, &b);
  cl_event ran, copied = NULL;
  e = clEnqueueNDRangeKernel(q, k, 1, NULL, &n, NULL, 0, NULL, &ran);
  SEE("launch");
  if (MODE("stale-event"))
    copied = ran; /* The output event variable still contains an event from the wait list. */
  if (MODE("same-slot"))
    e = clEnqueueReadBuffer(q, b, CL_TRUE, 0, sizeof out, out, 1, &ran, &ran);
  else if (!MODE("profile"))
    e = clEnqueueReadBuffer(q, b, CL_TRUE, 0, sizeof out, out, 1, &ran, &copied);
  SEE("clEnqueueReadBuffer");
  clFinish(q);
  if (MODE("profile")) { /* Query after clFinish, without waiting for the event itself. */
    cl_ulong t;
    e = clGetEventProfilingInfo(ran, CL_PROFILING_COMMAND_END, sizeof t, &t, NULL);
    SEE("clGetEventProfilingInfo");
  }
  puts("done");
  return 0;
}
