// Preload before the stand-in: waiting for a batch takes 200 ms, as a real kernel takes time.
#include <unistd.h>

static volatile int count;

int batches_awaited(void) {
  return count;
}

void drm_intel_bo_wait_rendering(void *bo) {
  count++;
  usleep(200000);
}
