#include "probe.h"
void probe(void) {
  cl_kernel k = kern(built(PLAIN, "-cl-std=CL2.0"));
  ARG(k, 0, B);
  RUN(Q, k, 0, 0, 0);
  OK(clFinish(Q));
}
