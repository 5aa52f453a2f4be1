#include "probe.h"

void probe(void) {
  cl_device_id d[2] = {D, D};
  NEW(clCreateContext(0, 2, d, 0, 0, &e)); // OpenCL specifies that duplicates are ignored.
}
