#include "probe.h"

// Launches `groups` work-groups. The test identifies each launch by this number.
void launch(size_t groups) {
  OK(clEnqueueNDRangeKernel(Q, K, 1, 0, &groups, &(size_t){1}, 0, 0, 0));
}

// Enqueues launch 104 after the queue's worker thread has taken 102 and 103, while 102 is running.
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
