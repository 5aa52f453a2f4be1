// Makes argv[1] small launches, waiting after each thousand, and prints the most memory that it
// held, in KiB. With a second word, it sets the kernel's argument before each launch.
#include "counting.h"
#include <stdio.h>
#include <sys/resource.h>

int main(int count, char **words) {
  cl_int launches = atoi(words[1]), counts[64] = {0};
  size_t size = 64;
  counting it = start_counting(counts, sizeof counts);
  for (int n = 1; n <= launches; n++) {
    if (count > 2)
      clSetKernelArg(it.kernel, 0, sizeof it.buffer, &it.buffer);
    clEnqueueNDRangeKernel(it.queue, it.kernel, 1, NULL, &size, &size, 0, NULL, NULL);
    if (n % 1000 == 0)
      clFinish(it.queue);
  }
  clEnqueueReadBuffer(it.queue, it.buffer, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
  return counts[63] != launches;
}
