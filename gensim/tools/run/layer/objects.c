// Remembers the program's handles, and its ranges of shared virtual memory.
#include "layer.h"

enum { BUCKETS = 65521 };

typedef struct range {
  struct range *next;
  const char *start;
  size_t size; // 0 once it has been freed, and the entry can be used again.
} range;

// Entries are only ever added, so threads and forks need no lock.
static object *buckets[BUCKETS];
static range *ranges;

object *found_object(const void *handle) {
  object *it = __atomic_load_n(&buckets[(uintptr_t)handle % BUCKETS], __ATOMIC_ACQUIRE);
  while (it && it->handle != handle)
    it = it->next;
  return it;
}

object *object_of(const void *handle) {
  object *it = found_object(handle);
  if (!it) {
    it = copy_of(&(object){.handle = handle}, sizeof *it);
    object **bucket = &buckets[(uintptr_t)handle % BUCKETS];
    PUSH(bucket, it);
  }
  return it;
}

object *renewed(const void *handle, int64_t token) {
  object *it = object_of(handle);
  for (cl_uint n = 0; n < it->argument_count; n++)
    free(it->arguments[n].value);
  free(it->arguments);
  free(it->source);
  free(it->options);
  free(it->log);
  it->kind = NULL;
  it->token = token;
  it->source = it->options = it->log = NULL;
  it->argument_count = 0;
  it->arguments = NULL;
  return it;
}

static void forget_memory(cl_mem memory, void *data) {
  (void)data;
  object_of(memory)->kind = NULL;
}

void note_memory(cl_mem memory, const char *kind) {
  if (memory) {
    renewed(memory, 0)->kind = kind;
    host.clSetMemObjectDestructorCallback(memory, forget_memory, NULL);
  }
}

void note_svm(const void *start, size_t size) {
  for (range *it = __atomic_load_n(&ranges, __ATOMIC_ACQUIRE); it; it = it->next) {
    const char *none = NULL;
    if (__atomic_compare_exchange_n(&it->start, &none, start, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_RELAXED)) {
      it->size = size;
      return;
    }
  }
  range *it = copy_of(&(range){.start = start, .size = size}, sizeof *it);
  PUSH(&ranges, it);
}

void forget_svm(const void *start) {
  for (range *it = __atomic_load_n(&ranges, __ATOMIC_ACQUIRE); it; it = it->next) {
    if (start && it->start == start) {
      it->size = 0;
      __atomic_store_n(&it->start, NULL, __ATOMIC_RELEASE);
    }
  }
}

bool is_svm(const void *pointer) {
  for (range *it = __atomic_load_n(&ranges, __ATOMIC_ACQUIRE); it; it = it->next)
    if ((uintptr_t)pointer - (uintptr_t)it->start < it->size)
      return true;
  return false;
}
