#include "probe.h"

void probe(void) {
  cl_context c = NEW(clCreateContext(0, 1, &D, 0, 0, &e));
  cl_mem b = NEW(clCreateBuffer(c, 0, 64, 0, &e));
  ARG(K, 0, b);
  RUN(Q, K, 0, 0, 0);
  OK(clFinish(Q));
}
