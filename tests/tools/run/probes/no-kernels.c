#include "probe.h"

void probe(void) {
  cl_program p = built("int f(int x){return x;}", "");
  cl_uint n = 9;
  SHOW(clCreateKernelsInProgram(p, 0, 0, &n));
}
