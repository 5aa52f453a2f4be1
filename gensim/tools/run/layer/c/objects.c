// Tracks the program's OpenCL handles and its allocations of shared virtual memory (SVM).
#include "layer.h"

#include <stddef.h>
#include <unistd.h>

enum { BUCKETS = 65521 };

typedef struct svm_range {
  struct svm_range *next;
  object *memory;
} svm_range;

// Entries are only ever added, so they can be looked up without the lock.
static object *buckets[BUCKETS];
static svm_range *svm_ranges;

// Returns a handle's record, or NULL if the address has never been a handle.
object *find_object(const void *handle) {
  object *found = __atomic_load_n(&buckets[(uintptr_t)handle % BUCKETS], __ATOMIC_ACQUIRE);
  while (found && found->handle != handle)
    found = found->next;
  return found;
}

// Returns a handle's record, and creates an empty record if the handle is unknown.
object *object_of(const void *handle) {
  object *found = find_object(handle);
  if (!found) {
    found = duplicate_bytes(&(object){.handle = handle}, sizeof *found);
    found->whole = found;
    object **bucket = &buckets[(uintptr_t)handle % BUCKETS];
    PUSH(bucket, found);
  }
  return found;
}

static void clear_record(object *entry, const char *function) {
  for (cl_uint n = 0; n < entry->argument_count; n++) {
    release_argument(&entry->arguments[n], function);
    free(entry->arguments[n].value);
  }
  free(entry->arguments);
  free(entry->source);
  free(entry->options);
  free(entry->log);
  memset(&entry->kind, 0, sizeof *entry - offsetof(object, kind));
  entry->whole = entry;
}

// Returns the record for a handle that the backend has just created. Clears anything left from an
// earlier object at the same address.
object *new_object(const void *handle, int64_t token) {
  object *entry = object_of(handle);
  clear_record(entry, "");
  entry->token = token;
  entry->references = 1;
  entry->creator_pid = token ? getpid() : 0;
  return entry;
}

static void discard_object(object *released, const char *function) {
  if (released->creator_pid == getpid() && released->kind) {
    MESSAGE(request);
    begin_call(&request, INDEX_OF_MemoryReleased);
    put_MemoryReleased(&request, &(MemoryReleased){released->token});
    send_without_answer(span_of(&request));
  } else if (released->creator_pid == getpid()) {
    ERROR_CODE_OF(Released, .token = released->token);
  }
  clear_record(released, function);
}

void add_reference(object *retained) {
  if (retained->references > 0)
    __atomic_add_fetch(&retained->references, 1, __ATOMIC_RELAXED);
}

// Drops one reference, and clears the record after the last. Call this before the backend's
// release, after which another thread may get a new object at the same address.
void drop_reference(object *released, const char *function) {
  if (released->references <= 0 || __atomic_sub_fetch(&released->references, 1, __ATOMIC_ACQ_REL))
    return;
  object *parent = released->parent;
  if (released->kind && released->token)
    RECORD(Freed, .site = call_site(function, 0), .memory = released->token,
           .is_shared = released->traits.is_shared,
           .owns_host_memory = released->traits.owns_host_memory,
           .has_destructor = released->has_destructor, CALLBACK_FIELDS);
  discard_object(released, function);
  if (parent)
    release_dependency(parent, function);
}

// Retains a program or memory object on behalf of an object that refers to it, as Beignet does. A
// backend might not retain it, and could then reuse its address for a new object.
object *retain_dependency(object *dependency) {
  add_reference(dependency);
  if (dependency->kind)
    backend.clRetainMemObject((cl_mem)dependency->handle);
  else
    backend.clRetainProgram((cl_program)dependency->handle);
  return dependency;
}

void release_dependency(object *dependency, const char *function) {
  bool is_memory = dependency->kind != NULL;
  drop_reference(dependency, function);
  if (is_memory)
    backend.clReleaseMemObject((cl_mem)dependency->handle);
  else
    backend.clReleaseProgram((cl_program)dependency->handle);
}

void register_memory(cl_mem memory, const char *kind, const NewMemory *reply, cl_mem parent) {
  if (!memory)
    return;
  object *entry = new_object(memory, reply->token);
  entry->kind = kind;
  entry->traits = reply->traits;
  backend.clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof entry->context, &entry->context, NULL);
  if (parent) {
    entry->parent = retain_dependency(object_of(parent));
    entry->whole = entry->parent->whole;
  }
}

void register_svm(const void *start, const NewMemory *reply) {
  svm_range *entry =
      duplicate_bytes(&(svm_range){.memory = new_object(start, reply->token)}, sizeof *entry);
  entry->memory->traits = reply->traits;
  LOCKED;
  entry->next = svm_ranges;
  svm_ranges = entry;
}

void unregister_svm(const void *start) {
  svm_range *removed = NULL;
  {
    LOCKED;
    svm_range **link = &svm_ranges;
    while (*link && (*link)->memory->handle != start)
      link = &(*link)->next;
    if ((removed = *link))
      *link = removed->next;
  }
  if (removed)
    discard_object(removed->memory, "clSVMFree");
  free(removed);
}

// Returns the SVM allocation that contains a pointer, or NULL.
object *find_svm_allocation(const void *pointer) {
  if (!__atomic_load_n(&svm_ranges, __ATOMIC_RELAXED))
    return NULL;
  LOCKED;
  for (svm_range *range = svm_ranges; range; range = range->next)
    if ((uintptr_t)pointer - (uintptr_t)range->memory->handle <
        (uintptr_t)range->memory->traits.end)
      return range->memory;
  return NULL;
}

Pointer describe_pointer(const void *pointer) {
  const object *svm = find_svm_allocation(pointer);
  if (!svm)
    return (Pointer){.is_given = pointer != NULL};
  return (Pointer){.is_given = true,
                   .svm = svm->token,
                   .svm_offset = (uintptr_t)pointer - (uintptr_t)svm->handle};
}
