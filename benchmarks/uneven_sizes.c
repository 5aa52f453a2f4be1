// Launches argv[1] distinct global sizes in groups of 64, which divides none, and checks that each
// item ran once.
#include "counting.h"

#define FIRST_SIZE 1025
#define MAX_ITEMS 2048

int main(int count, char **words) {
  cl_int sizes = atoi(words[1]), counts[MAX_ITEMS] = {0};
  size_t local = 64;
  counting it = start_counting(counts, sizeof counts);
  for (size_t size = FIRST_SIZE; size < FIRST_SIZE + sizes; size++)
    clEnqueueNDRangeKernel(it.queue, it.kernel, 1, NULL, &size, &local, 0, NULL, NULL);
  clEnqueueReadBuffer(it.queue, it.buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  for (int item = 0; item < FIRST_SIZE + sizes; item++)
    if (counts[item] != (item < FIRST_SIZE ? sizes : FIRST_SIZE + sizes - 1 - item))
      return 1;
  return 0;
}
