#include "probe.h"

// Launches a kernel with 200 input buffers and an output buffer.
void probe(void) {
  static char text[9000] = "kernel void k(global float *o";
  for (int n = 0; n < 200; n++)
    sprintf(text + strlen(text), ", global float *a%d", n);
  strcat(text, ") { o[0] = 0");
  for (int n = 0; n < 200; n++)
    sprintf(text + strlen(text), " + a%d[0]", n);
  cl_kernel k = kern(built(strcat(text, "; }"), ""));
  ARG(k, 0, B);
  for (int n = 1; n <= 200; n++) {
    cl_mem b = buf(64);
    ARG(k, n, b);
  }
  RUN(Q, k, 0, 0, 0);
  OK(clFinish(Q));
}
