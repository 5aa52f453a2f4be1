// Makes the same failing launch from several places. Two have the same depth and innermost frames.
#include "probe.h"

cl_int library_launch(cl_command_queue queue, cl_kernel kernel, size_t global);

void probe(void) {
  size_t global = 40;
  for (int n = 0; n < 3; n++) {
    OK(clEnqueueNDRangeKernel(Q, K, 1, 0, &global, &N, 0, 0, 0)); // direct
    OK(library_launch(Q, K, global));                             // first
    OK(library_launch(Q, K, global));                             // second
    RUN(Q, K, 0, 0, 0);
  }
  OK(clFinish(Q));
}
