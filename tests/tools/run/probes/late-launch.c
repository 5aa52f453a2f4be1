#include "probe.h"

// Each launch is known by its number of groups.
void launch(size_t groups) {
  OK(clEnqueueNDRangeKernel(Q, K, 1, 0, &groups, &(size_t){1}, 0, 0, 0));
}

// The last launch comes while the queue's thread has taken the two before it, and runs the first.
void probe(void) {
  int (*waits)(void) = dlsym(RTLD_DEFAULT, "batches_awaited"), before = waits();
  launch(101);
  while (waits() < before + 1)
    usleep(100);
  launch(102);
  launch(103);
  while (waits() < before + 2)
    usleep(100);
  launch(104);
  OK(clFinish(Q));
}
