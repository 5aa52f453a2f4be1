// Preload before the stand-in: waiting for a batch takes 20 ms, as a real kernel takes time.
#include <unistd.h>
void drm_intel_bo_wait_rendering(void *bo) {
  usleep(20000);
}
