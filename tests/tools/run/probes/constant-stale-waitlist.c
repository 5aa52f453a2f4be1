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
  cl_kernel k = kern(built("kernel void k(constant int *c, global int *o) { o[0] = c[0]; }", ""));
  int old = 111, new = 222;
  cl_mem c = NEW(clCreateBuffer(C, CL_MEM_COPY_HOST_PTR, 4, &old, &e));
  ARG(k, 0, c);
  ARG(k, 1, B);
  cl_event g = gate(), w;
  OK(clEnqueueWriteBuffer(Q, c, 0, 0, 4, &new, 1, &g, &w));
  RUN(Q, k, 1, &w, 0);
  OK(clSetUserEventStatus(g, 0));
  OK(clFinish(Q));
  SHOW(constant_received(B));
}
