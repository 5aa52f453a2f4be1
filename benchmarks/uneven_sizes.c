// Launches argv[1] distinct global sizes with a local size of 64, which divides none of them.
// Checks that each work-item ran exactly once per launch.
#include "counting.h"

#define FIRST_SIZE 1025
#define MAX_ITEMS 2048

int main(int argc, char **argv) {
  cl_int sizes = atoi(argv[1]), counts[MAX_ITEMS] = {0};
  size_t local = 64;
  counting_setup setup = set_up_counting(counts, sizeof counts);
  for (size_t size = FIRST_SIZE; size < FIRST_SIZE + sizes; size++)
    clEnqueueNDRangeKernel(setup.queue, setup.kernel, 1, NULL, &size, &local, 0, NULL, NULL);
  clEnqueueReadBuffer(setup.queue, setup.buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  for (int item = 0; item < FIRST_SIZE + sizes; item++)
    if (counts[item] != (item < FIRST_SIZE ? sizes : FIRST_SIZE + sizes - 1 - item))
      return 1;
  return 0;
}
