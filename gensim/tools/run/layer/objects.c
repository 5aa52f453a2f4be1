// Remembers the program's handles, and its ranges of shared virtual memory.
#include "layer.h"

#include <stddef.h>
#include <unistd.h>

enum { BUCKETS = 65521 };

typedef struct range {
  struct range *next;
  object *memory;
} range;

// Entries are only ever added, so they can be looked up without the lock.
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
    it->whole = it;
    object **bucket = &buckets[(uintptr_t)handle % BUCKETS];
    PUSH(bucket, it);
  }
  return it;
}

static void clear(object *it) {
  for (cl_uint n = 0; n < it->argument_count; n++)
    free(it->arguments[n].value);
  free(it->arguments);
  free(it->source);
  free(it->options);
  free(it->log);
  memset(&it->kind, 0, sizeof *it - offsetof(object, kind));
  it->whole = it;
}

object *renewed(const void *handle, int64_t token) {
  object *it = object_of(handle);
  clear(it);
  it->token = token;
  it->references = 1;
  it->maker = token ? getpid() : 0;
  return it;
}

void forget(object *it) {
  if (it->maker == getpid())
    STATUS_OF(Released, .token = it->token);
  clear(it);
}

// This comes before the host's release, after which another thread may get the same address.
void drop_reference(object *it) {
  if (it->references <= 0 || __atomic_sub_fetch(&it->references, 1, __ATOMIC_ACQ_REL))
    return;
  object *whole = it->whole;
  if (whole == it) {
    forget(it);
  } else { // gensim forgets a kernel with its program.
    clear(it);
    drop_reference(whole);
  }
}

static void forget_memory(cl_mem memory, void *data) {
  (void)data;
  forget(object_of(memory));
}

void note_memory(cl_mem memory, const char *kind, const Answer *answer, cl_mem parent) {
  if (!memory)
    return;
  object *it = renewed(memory, answer->token);
  it->kind = kind;
  it->is_watched = answer->is_watched;
  if (parent)
    it->whole = object_of(parent)->whole;
  host.clSetMemObjectDestructorCallback(memory, forget_memory, NULL);
}

void note_svm(const void *start, size_t size, const Answer *answer) {
  range *it = copy_of(&(range){.memory = renewed(start, answer->token)}, sizeof *it);
  it->memory->is_watched = answer->is_watched;
  it->memory->svm_bytes = size;
  LOCKED;
  it->next = ranges;
  ranges = it;
}

void forget_svm(const void *start) {
  range *gone = NULL;
  {
    LOCKED;
    range **place = &ranges;
    while (*place && (*place)->memory->handle != start)
      place = &(*place)->next;
    if ((gone = *place))
      *place = gone->next;
  }
  if (gone)
    forget(gone->memory);
  free(gone);
}

object *svm_around(const void *pointer) {
  if (!__atomic_load_n(&ranges, __ATOMIC_RELAXED))
    return NULL;
  LOCKED;
  for (range *it = ranges; it; it = it->next)
    if ((uintptr_t)pointer - (uintptr_t)it->memory->handle < it->memory->svm_bytes)
      return it->memory;
  return NULL;
}

// Appends the two numbers that `Pointer` in memory.py has.
void append_pointer(message *numbers, const void *pointer) {
  const object *svm = svm_around(pointer);
  append_number(numbers, svm ? svm->token : 0);
  append_number(numbers, svm ? (uintptr_t)pointer - (uintptr_t)svm->handle : pointer != NULL);
}
