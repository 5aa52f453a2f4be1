// Preload this before the fake libdrm to simulate a slow GPU, on which each batch takes 200 ms.
#include <unistd.h>

static volatile int count;

int batches_awaited(void) {
  return count;
}

void drm_intel_bo_wait_rendering(void *bo) {
  count++;
  usleep(200000);
}
