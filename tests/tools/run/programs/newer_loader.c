// Stands in for a loader that knows more functions than OpenCL 3.0 has, and calls the last.
#include <dlfcn.h>
#include <stdlib.h>

static int hosts_function(void) {
  return 0;
}

int main(void) {
  int (*hosts[200])(void), (**layers)(void);
  unsigned count;
  for (int n = 0; n < 200; n++)
    hosts[n] = hosts_function;
  int (*start)(unsigned, void *, unsigned *, void *) =
      dlsym(dlopen(getenv("GENSIM_LAYER"), RTLD_NOW), "clInitLayer");
  start(200, hosts, &count, &layers);
  return (count == 200 ? layers : hosts)[199]();
}
