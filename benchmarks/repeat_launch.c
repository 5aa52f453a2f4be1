// Repeats one small command argv[1] times, and prints the most memory that it held, in KiB, and the
// seconds that the repeats took. argv[2] is "launch"; "set" for a launch after clSetKernelArg;
// "transfer" for a write and a read; or "build" for a program of 200 KB that is built and released.
#include "counting.h"
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static double now(void) {
  struct timespec it;
  clock_gettime(CLOCK_MONOTONIC, &it);
  return it.tv_sec + it.tv_nsec / 1e9;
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

int main(int count, char **words) {
  cl_int repeats = atoi(words[1]), launches = 0, counts[64] = {0};
  char mode = count > 2 ? *words[2] : 'l';
  size_t size = 64;
  counting it = start_counting(counts, sizeof counts);
  double start = 0;
  for (int n = 0; n <= repeats; n++) {
    if (mode == 's')
      clSetKernelArg(it.kernel, 0, sizeof it.buffer, &it.buffer);
    if (!n || mode == 's' || mode == 'l') {
      clEnqueueNDRangeKernel(it.queue, it.kernel, 1, NULL, &size, &size, 0, NULL, NULL);
      launches++;
    } else if (mode == 't') {
      clEnqueueReadBuffer(it.queue, it.buffer, CL_FALSE, 0, sizeof counts, counts, 0, NULL, NULL);
      clEnqueueWriteBuffer(it.queue, it.buffer, CL_FALSE, 0, sizeof counts, counts, 0, NULL, NULL);
    } else {
      build(it.kernel);
    }
    if (n % 1000 == 0)
      clFinish(it.queue);
    if (!n) // The first launch is part of the start-up.
      start = now();
  }
  clEnqueueReadBuffer(it.queue, it.buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld %f\n", usage.ru_maxrss, now() - start);
  return counts[63] != launches;
}
