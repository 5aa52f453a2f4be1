#include "probe.h"

void probe(void) {
  // Like an autotuner, build and fetch the binary, then rebuild with new options and fetch again.
  cl_program p = built("kernel void NAME(global int *o) { o[0] = 1; }", "-DNAME=first");
  reloaded(p);
  OK(clBuildProgram(p, 0, 0, "-DNAME=second", 0, 0));
  cl_program r = reloaded(p);
  OK(clBuildProgram(r, 0, 0, "", 0, 0));
  char names[99];
  OK(clGetProgramInfo(r, CL_PROGRAM_KERNEL_NAMES, 99, names, 0));
  puts(names);
}
