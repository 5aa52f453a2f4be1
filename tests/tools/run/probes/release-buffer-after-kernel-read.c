#include "probe.h"

void probe(void) {
  // Releases a buffer while a non-blocking read of it is queued behind a kernel. Uses no events.
  int in[4] = {1, 2, 3, 4}, out[4] = {0};
  cl_mem b = NEW(clCreateBuffer(C, CL_MEM_COPY_HOST_PTR, 16, in, &e));
  RUN(Q, K, 0, 0, 0);
  OK(clEnqueueReadBuffer(Q, b, 0, 0, 16, out, 0, 0, 0));
  OK(clReleaseMemObject(b));
  OK(clFinish(Q));
  SHOW(out[3]);
}
