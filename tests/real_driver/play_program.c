// Runs a short program of tests/driver/queues many times, with random pauses between its calls.
// After each run it prints the first word of each buffer, and then the word that each call read.
//
// Each argument is a call: a letter, a queue, two buffers, a blocking flag and a bit mask of the
// calls to wait for. A kernel computes first = second * 3 + its own index.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RUNS = 40, BUFFERS = 4, MAX_CALLS = 32 };

static void play(cl_context context, cl_command_queue *queues, cl_kernel kernel, int count,
                 char **calls) {
  void (*compute_next)(int, int, int) = dlsym(RTLD_DEFAULT, "gpu_next");
  cl_mem buffers[BUFFERS];
  cl_event events[MAX_CALLS], awaited[MAX_CALLS];
  cl_uint data[MAX_CALLS] = {0}, written[MAX_CALLS];
  for (cl_uint n = 0; n < BUFFERS; n++)
    buffers[n] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &n, NULL);
  for (int n = 0; n < count; n++) {
    char letter;
    int queue_index, first, second, is_blocking, mask, waits = 0;
    sscanf(calls[n], "%c %d %d %d %d %d", &letter, &queue_index, &first, &second, &is_blocking,
           &mask);
    for (int other = 0; other < n; other++)
      if (mask >> other & 1)
        awaited[waits++] = events[other];
    cl_command_queue queue = queues[queue_index];
    const cl_event *list = waits ? awaited : NULL;
    written[n] = 100 + n;
    if (letter == 'k') {
      clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[first]);
      clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[second]);
      compute_next(1, n, 1);
      clEnqueueTask(queue, kernel, waits, list, &events[n]);
    } else if (letter == 'r') {
      clEnqueueReadBuffer(queue, buffers[first], is_blocking, 0, 4, &data[n], waits, list,
                          &events[n]);
    } else if (letter == 'w') {
      clEnqueueWriteBuffer(queue, buffers[first], is_blocking, 0, 4, &written[n], waits, list,
                           &events[n]);
    } else if (letter == 'b') {
      clEnqueueBarrierWithWaitList(queue, waits, list, &events[n]);
    } else if (letter == 'e') {
      clWaitForEvents(waits, list);
    } else {
      clFlush(queue);
    }
    if (rand() % 3 == 0)
      usleep(rand() % 400);
  }
  clFinish(queues[0]);
  clFinish(queues[1]);
  for (int n = 0; n < BUFFERS; n++) {
    cl_uint word;
    clEnqueueReadBuffer(queues[0], buffers[n], CL_TRUE, 0, 4, &word, 0, NULL, NULL);
    printf("%u ", word);
  }
  for (int n = 0; n < count; n++)
    printf("%u ", data[n]);
  puts("");
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const char *source = "kernel void k(global uint *o, global uint *a) { o[0] = a[0]; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  cl_command_queue_properties properties = getenv("OUT_OF_ORDER") ? 1 : 0;
  cl_command_queue queues[] = {clCreateCommandQueue(context, device, properties, NULL),
                               clCreateCommandQueue(context, device, properties, NULL)};
  for (int run = 0; run < RUNS; run++)
    play(context, queues, kernel, argc - 1, argv + 1);
}
