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

// Gives NULL for an address that has never been a handle.
object *found_object(const void *handle) {
  object *found = __atomic_load_n(&buckets[(uintptr_t)handle % BUCKETS], __ATOMIC_ACQUIRE);
  while (found && found->handle != handle)
    found = found->next;
  return found;
}

// Gives an empty entry for a handle that is not known.
object *object_of(const void *handle) {
  object *found = found_object(handle);
  if (!found) {
    found = copy_of(&(object){.handle = handle}, sizeof *found);
    found->whole = found;
    object **bucket = &buckets[(uintptr_t)handle % BUCKETS];
    PUSH(bucket, found);
  }
  return found;
}

static void clear(object *entry, const char *function) {
  for (cl_uint n = 0; n < entry->argument_count; n++) {
    let_go_of_argument(&entry->arguments[n], function);
    free(entry->arguments[n].value);
  }
  free(entry->arguments);
  free(entry->source);
  free(entry->options);
  free(entry->log);
  if (entry->uses)
    forget_uses(entry);
  if (entry->step) {
    LOCKED;
    drop_step(entry->step);
  }
  memset(&entry->kind, 0, sizeof *entry - offsetof(object, kind));
  entry->whole = entry;
}

// Gives the entry of a handle that the host has just made, cleared of the address's former object.
object *new_object(const void *handle, int64_t token) {
  object *fresh = object_of(handle);
  clear(fresh, "");
  fresh->token = token;
  fresh->references = 1;
  fresh->maker = token ? getpid() : 0;
  return fresh;
}

static void forget(object *gone, const char *function) {
  if (gone->maker == getpid())
    STATUS_OF(Released, .token = gone->token);
  clear(gone, function);
}

void add_reference(object *retained) {
  if (retained->references > 0)
    __atomic_add_fetch(&retained->references, 1, __ATOMIC_RELAXED);
}

// This comes before the host's release, after which another thread may get the same address.
void drop_reference(object *released, const char *function) {
  if (released->references <= 0 || __atomic_sub_fetch(&released->references, 1, __ATOMIC_ACQ_REL))
    return;
  object *parent = released->parent;
  if (released->kind)
    check_freed(released, function);
  forget(released, function);
  if (parent)
    let_go(parent, function);
}

// Keeps a program or a memory object for another that refers to it, as Beignet does. A host need
// not, and could give its address to a new object.
object *held(object *needed) {
  add_reference(needed);
  if (needed->kind)
    backend.clRetainMemObject((cl_mem)needed->handle);
  else
    backend.clRetainProgram((cl_program)needed->handle);
  return needed;
}

void let_go(object *needed, const char *function) {
  bool is_memory = needed->kind != NULL;
  drop_reference(needed, function);
  if (is_memory)
    backend.clReleaseMemObject((cl_mem)needed->handle);
  else
    backend.clReleaseProgram((cl_program)needed->handle);
}

void note_memory(cl_mem memory, const char *kind, const NewMemory *reply, cl_mem parent) {
  if (!memory)
    return;
  object *fresh = new_object(memory, reply->token);
  fresh->kind = kind;
  fresh->traits = reply->traits;
  backend.clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof fresh->context, &fresh->context, NULL);
  if (parent) {
    fresh->parent = held(object_of(parent));
    fresh->whole = fresh->parent->whole;
  }
}

void note_svm(const void *start, const NewMemory *reply) {
  range *fresh = copy_of(&(range){.memory = new_object(start, reply->token)}, sizeof *fresh);
  fresh->memory->traits = reply->traits;
  LOCKED;
  fresh->next = ranges;
  ranges = fresh;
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
    forget(gone->memory, "clSVMFree");
  free(gone);
}

// Finds the allocation of shared virtual memory that a pointer points into.
object *svm_around(const void *pointer) {
  if (!__atomic_load_n(&ranges, __ATOMIC_RELAXED))
    return NULL;
  LOCKED;
  for (range *each = ranges; each; each = each->next)
    if ((uintptr_t)pointer - (uintptr_t)each->memory->handle < (uintptr_t)each->memory->traits.end)
      return each->memory;
  return NULL;
}

Pointer address_of(const void *pointer) {
  const object *svm = svm_around(pointer);
  if (!svm)
    return (Pointer){.is_given = pointer != NULL};
  return (Pointer){.is_given = true,
                   .svm = svm->token,
                   .svm_offset = (uintptr_t)pointer - (uintptr_t)svm->handle};
}
