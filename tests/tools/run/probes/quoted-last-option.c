#include "probe.h"

// Beignet's option parser aborts unless something follows the closing quote.
void probe(void) {
  built(PLAIN, getenv("OPTIONS"));
}
