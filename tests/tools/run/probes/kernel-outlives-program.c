#include "probe.h"

void probe(void) {
  cl_program program = built(PLAIN, "");
  cl_kernel kernel = kern(program);
  OK(clReleaseProgram(program));
  cl_mem buffer = buf(4096);
  OK(clReleaseKernel(kernel));
  ARG(K, 0, buffer);
  RUN(Q, K, 0, 0, 0);
  OK(clFinish(Q));
}
