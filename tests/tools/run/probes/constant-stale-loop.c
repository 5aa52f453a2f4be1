#include "probe.h"

// Returns the __constant value that the kernel received. Real Beignet runs no kernels here, so
// read its copy from the fake libdrm. With any other driver, read the kernel's output.
int constant_received(cl_mem o) {
  char *c = dlsym(RTLD_DEFAULT, "last_constants");
  int v;
  OK(clEnqueueReadBuffer(Q, o, 1, 0, 4, &v, 0, 0, 0));
  return c ? *(int *)(c + 65536 - 4) : v;
}
void probe(void) {
  // A common loop: write the parameters without blocking, then launch the kernel. The queue is
  // in order, so the loop uses no events.
  cl_kernel k = kern(built("kernel void k(constant int *c, global int *o) { o[0] = c[0]; }", ""));
  static int step[3] = {100, 200, 300};
  cl_mem c = buf(4);
  ARG(k, 0, c);
  ARG(k, 1, B);
  for (int i = 0; i < 3; i++) {
    OK(clEnqueueWriteBuffer(Q, c, 0, 0, 4, &step[i], 0, 0, 0));
    RUN(Q, k, 0, 0, 0);
  }
  OK(clFinish(Q));
  SHOW(constant_received(B));
}
