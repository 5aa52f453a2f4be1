// Watches the patterns of SVM fills, and records when the program overwrites or frees one.
#include "layer.h"

#include <sys/uio.h>
#include <unistd.h>

typedef struct pattern {
  struct pattern *next;
  cl_command_queue queue;
  span address;
  char original[128];
} pattern;

static pattern *watched;

void watch_pattern(cl_command_queue queue, span address) {
  pattern *entry = duplicate_bytes(&(pattern){.queue = queue, .address = address}, sizeof *entry);
  memcpy(entry->original, address.data, address.size);
  LOCKED;
  for (pattern *other = watched; other; other = other->next)
    if (other->address.data == address.data && other->queue == queue) {
      free(entry);
      return;
    }
  entry->next = watched;
  watched = entry;
}

static bool has_changed(const pattern *entry) {
  // The program may have freed the pattern. This way of reading it then fails without a crash.
  char now[sizeof entry->original];
  size_t size = entry->address.size;
  struct iovec here = {now, size}, there = {(void *)entry->address.data, size};
  return process_vm_readv(getpid(), &here, 1, &there, 1, 0) != (ssize_t)size ||
         memcmp(now, entry->original, size);
}

// Records each changed pattern. Stops watching those, and all the patterns of a finished queue.
void check_patterns(int64_t site, cl_command_queue finished) {
  if (!__atomic_load_n(&watched, __ATOMIC_RELAXED))
    return;
  MESSAGE(changed);
  {
    LOCKED;
    for (pattern **link = &watched, *entry; (entry = *link);) {
      bool is_changed = has_changed(entry);
      if (is_changed)
        append_number(&changed, (uintptr_t)entry->address.data);
      if (is_changed || entry->queue == finished) {
        *link = entry->next;
        free(entry);
      } else {
        link = &entry->next;
      }
    }
  }
  FOR_EACH(const int64_t, address, span_of(&changed)) {
    RECORD(PatternChanged, .site = site, .pattern = *address);
  }
}
