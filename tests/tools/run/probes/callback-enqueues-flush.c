#include "probe.h"
// The OpenCL specification requires a callback that enqueues commands to flush the queue.
volatile int n;
static int h;
void cb(cl_event v, cl_int s, void *d) {
  RUN(Q, K, 0, 0, 0);
  OK(clEnqueueReadBuffer(Q, B, 0, 0, 4, &h, 0, 0, 0));
  OK(clFlush(Q));
  n++;
}
void probe(void) {
  cl_event g = gate(), v;
  RUN(Q, K, 1, &g, &v);
  OK(clSetEventCallback(v, CL_COMPLETE, cb, 0));
  OK(clSetUserEventStatus(g, 0));
  OK(clFlush(Q));
  while (!n)
    usleep(1000);
  OK(clFinish(Q));
  SHOW(n);
}
