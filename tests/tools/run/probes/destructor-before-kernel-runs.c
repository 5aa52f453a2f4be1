#include "probe.h"
volatile int gone;
void cb(cl_mem m, void *d) {
  gone = 1;
}
void probe(void) {
  // In OpenCL, the destructor callback signals that the application may free the host memory.
  void *h = aligned_alloc(4096, 4096);
  cl_mem b = NEW(clCreateBuffer(C, CL_MEM_USE_HOST_PTR, 4096, h, &e));
  OK(clSetMemObjectDestructorCallback(b, cb, 0));
  cl_event g = gate();
  ARG(K, 0, b);
  RUN(Q, K, 1, &g, 0);
  ARG(K, 0, B);
  OK(clReleaseMemObject(b));
  usleep(100000);
  printf("destructor called before the kernel ran: %d\n", gone);
  OK(clSetUserEventStatus(g, 0));
  OK(clFinish(Q));
}
