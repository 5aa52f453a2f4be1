#include "probe.h"

void probe(void) {
  cl_program p = built(
      "kernel void scale(global int *o) { o[0] = 1; } kernel void add(global int *o) { o[0] = 2; }",
      "");
  cl_kernel k[2];
  char s[99];
  OK(clCreateKernelsInProgram(p, 2, k, 0));
  OK(clGetKernelInfo(k[0], CL_KERNEL_FUNCTION_NAME, 99, s, 0));
  printf("kernels[0] = %s\n", s);
}
