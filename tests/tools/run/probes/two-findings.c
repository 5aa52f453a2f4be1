// One launch that reads the wrong constants and also aborts Beignet.
#include "probe.h"

static cl_mem part(size_t origin, size_t size) {
  cl_buffer_region region = {origin, size};
  return NEW(clCreateSubBuffer(buf(4096), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &e));
}

void probe(void) {
  cl_kernel k = kern(built("kernel void k(constant int *c, global int *o) { *o = *c; }", ""));
  cl_mem constants = part(1024, 64), output = part(0, 66);
  ARG(k, 0, constants);
  ARG(k, 1, output);
  RUN(Q, k, 0, 0, 0);
}
