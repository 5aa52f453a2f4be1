#include "probe.h"

// On the real driver, the stand-in keeps the driver's copy of the __constant arguments; elsewhere
// the kernel's output tells.
int seen(cl_mem o) {
  char *c = dlsym(RTLD_DEFAULT, "last_constants");
  int v;
  OK(clEnqueueReadBuffer(Q, o, 1, 0, 4, &v, 0, 0, 0));
  return c ? *(int *)(c + 65536 - 4) : v;
}
void probe(void) {
  // The usual loop: non-blocking write of the parameters, then the kernel. In-order queue, no
  // events.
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
  SHOW(seen(B));
}
