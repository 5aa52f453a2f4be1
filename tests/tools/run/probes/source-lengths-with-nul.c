#include "probe.h"

void probe(void) {
  const char a[] = "int f(void) { return 1; }\n", b[] = PLAIN; // sizeof includes the final NUL.
  cl_program p = NEW(
      clCreateProgramWithSource(C, 2, (const char *[]){a, b}, (size_t[]){sizeof a, sizeof b}, &e));
  OK(clBuildProgram(p, 0, 0, "", 0, 0));
  kern(p);
}
