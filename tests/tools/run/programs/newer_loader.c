// Imitates a loader whose dispatch table is longer than in OpenCL 3.0, and calls the last entry.
#include <dlfcn.h>
#include <stdlib.h>

static int backend_function(void) {
  return 0;
}

int main(void) {
  int (*backend[200])(void), (**layer)(void);
  unsigned count;
  for (int n = 0; n < 200; n++)
    backend[n] = backend_function;
  int (*start)(unsigned, void *, unsigned *, void *) =
      dlsym(dlopen(getenv("GENSIM_LAYER"), RTLD_NOW), "clInitLayer");
  start(200, backend, &count, &layer);
  return (count == 200 ? layer : backend)[199]();
}
