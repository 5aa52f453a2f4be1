// Reads the calling thread's machine stack. Unwinding takes microseconds, so each stack is unwound
// once, and is then recognised by its return addresses.
#include "layer.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <unwind.h>

enum { MAX_FRAMES = 512, BUCKETS = 1021, MAX_KNOWN_STACKS = 1 << 14 };

typedef struct {
  uintptr_t return_address;
  const uintptr_t *slot; // Where a call instruction leaves the return address.
} frame;

typedef struct stack {
  struct stack *next;
  const void *top;
  int64_t location;
  int depth;
  frame frames[MAX_FRAMES];
} stack;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
  stack *found = data;
  frame next = {_Unwind_GetIP(context), (uintptr_t *)_Unwind_GetCFA(context) - 1};
  // The frames above `top` belong to this file, and are gone by the time that they are compared.
  if (next.return_address && (const void *)next.slot > found->top)
    found->frames[found->depth++] = next;
  return found->depth < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Each return address that matches fixes the size of the next frame, so the next slot is valid too.
static bool is_current(const stack *known) {
  for (int n = 0; n < known->depth; n++)
    if (*known->frames[n].slot != known->frames[n].return_address)
      return false;
  return true;
}

// Appends a frame in the form that native_frames.py reads, unless it is in the layer or a loader.
static void append_frame(message *frames, uintptr_t return_address) {
  Dl_info found, own;
  struct link_map *file;
  uintptr_t call = return_address - 1;
  if (!dladdr1((void *)call, &found, (void **)&file, RTLD_DL_LINKMAP) || !dladdr(&backend, &own) ||
      found.dli_fbase == own.dli_fbase || is_loader(file->l_name))
    return;
  bool is_program = !*file->l_name;
  char *path = realpath(is_program ? "/proc/self/exe" : file->l_name, NULL), *text;
  if (asprintf(&text, "%d %" PRIxPTR " %s %s", is_program, call - file->l_addr,
               found.dli_sname ? found.dli_sname : "", path ? path : found.dli_fname) < 0)
    fatal_error("ran out of memory");
  append_text(frames, text);
  free(text);
  free(path);
}

static int64_t register_stack(const stack *current) {
  MESSAGE(frames);
  for (int n = 0; n < current->depth; n++)
    append_frame(&frames, current->frames[n].return_address);
  ANSWER answer = ASK(RegisterLocation, .frames = span_of(&frames), .is_native = true);
  return answer->assigned_number.number;
}

__attribute__((noinline)) int64_t native_location(void) {
  static stack *buckets[BUCKETS];
  static int count;
  const void *top = __builtin_frame_address(0);
  stack **bucket = &buckets[(uintptr_t)top % BUCKETS];
  for (stack *known = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); known; known = known->next)
    if (known->top == top && is_current(known))
      return known->location;

  stack current = {.top = top};
  _Unwind_Backtrace(add_frame, &current);
  current.location = register_stack(&current);
  if (is_current(&current) && __atomic_load_n(&count, __ATOMIC_RELAXED) < MAX_KNOWN_STACKS) {
    __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    stack *entry =
        duplicate_bytes(&current, (char *)&current.frames[current.depth] - (char *)&current);
    PUSH(bucket, entry);
  }
  return current.location;
}
