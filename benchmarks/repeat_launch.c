// Repeats one small command argv[1] times. Prints the peak memory use in KiB, and the time that the
// repeats took in seconds.
//
// argv[2] selects the command: "launch"; "set" for a launch after clSetKernelArg; "transfer" for a
// read and a write; or "build" to build and release a program of 200 KB.
#include "counting.h"
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void build(cl_kernel kernel) {
  static char text[200000] = "kernel void k() {} //";
  memset(text + strlen(text), 'x', sizeof text - 1 - strlen(text));
  cl_context context;
  clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
    exit(1);
  clReleaseProgram(program);
}

int main(int argc, char **argv) {
  cl_int repeats = atoi(argv[1]), launches = 0, counts[64] = {0};
  char mode = argc > 2 ? *argv[2] : 'l';
  size_t size = 64;
  counting_setup setup = set_up_counting(counts, sizeof counts);
  double start = 0;
  for (int n = 0; n <= repeats; n++) {
    if (mode == 's')
      clSetKernelArg(setup.kernel, 0, sizeof setup.buffer, &setup.buffer);
    if (!n || mode == 's' || mode == 'l') {
      clEnqueueNDRangeKernel(setup.queue, setup.kernel, 1, NULL, &size, &size, 0, NULL, NULL);
      launches++;
    } else if (mode == 't') {
      clEnqueueReadBuffer(setup.queue, setup.buffer, CL_FALSE, 0, sizeof counts, counts, 0, NULL,
                          NULL);
      clEnqueueWriteBuffer(setup.queue, setup.buffer, CL_FALSE, 0, sizeof counts, counts, 0, NULL,
                           NULL);
    } else {
      build(setup.kernel);
    }
    if (n % 1000 == 0)
      clFinish(setup.queue);
    if (!n) // The first launch counts as start-up, and is not timed.
      start = now();
  }
  clEnqueueReadBuffer(setup.queue, setup.buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld %f\n", usage.ru_maxrss, now() - start);
  return counts[63] != launches;
}
