// Repeats a launch without waiting. The variable CHANGE says what differs between the launches.
#include "probe.h"

void probe(void) {
  const char *change = getenv("CHANGE");
  cl_kernel kernel =
      kern(built("kernel void k(global int *o, int n) { o[0] = 2 * o[0] + n; }", ""));
  for (size_t n = 0; n < 20; n++) {
    cl_int value = strcmp(change, "argument") ? 0 : n;
    size_t offset = strcmp(change, "offset") ? 0 : n;
    ARG(kernel, 0, B);
    ARG(kernel, 1, value);
    OK(clEnqueueNDRangeKernel(Q, kernel, 1, &offset, &N, &N, 0, 0, 0));
  }
  OK(clFinish(Q));
}
