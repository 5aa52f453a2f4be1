// What the files of the layer share. The layer carries a program's calls to gensim, and does as the
// answers say. It holds no rule. protocol.h is made from the table in calls.py when the layer is
// compiled.
#ifndef GENSIM_LAYER_H
#define GENSIM_LAYER_H
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// entry.c: the next layer's functions, or else the loader's.
extern cl_icd_dispatch host;
extern int gensim_is_initialised; // By how many loaders. probe.py reads it too.

// messages.c
typedef struct {
  const void *data;
  size_t size;
} span;

// It starts in its own `small`, so that a call whose answer is remembered allocates nothing.
typedef struct {
  char *data;
  size_t size, room, at;
  _Alignas(8) char small[512];
} message;

_Noreturn void give_up(const char *why);
void *allocated(size_t size);
void *copy_of(const void *data, size_t size);
void start_message(message *m);
void end_message(message *m);
void append(message *m, const void *data, size_t size);
void begin_call(message *m, int place);
void put_number(message *m, int64_t number);
void put_text(message *m, const char *text);
void put_span(message *m, span field);
int64_t take_number(message *m);
const char *take_text(message *m);
span take_span(message *m);

#include "protocol.h"

// What the layer has in place of each of OpenCL's functions. The forwarded ones share a signature.
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word, word, word, word, word, word, word,
                          word, word);
#define EXPORTED __attribute__((visibility("default")))
#define DECLARE_OWN(name) __typeof__(name) layer_##name;
#define DECLARE_FORWARDED(name, ...) any_function layer_##name;
#define DECLARE_ANSWERED(name) cl_int layer_##name(void);
OWN_FUNCTIONS(DECLARE_OWN)
FORWARDED_FUNCTIONS(DECLARE_FORWARDED)
ANSWERED_FUNCTIONS(DECLARE_ANSWERED)

// These two declare a variable that is cleaned up at the end of its block.
#define MESSAGE(name)                                                                              \
  __attribute__((cleanup(end_message))) message name;                                              \
  start_message(&name)
#define ANSWER __attribute__((cleanup(release))) const Answer *

#define ASK(Call, ...)                                                                             \
  ({                                                                                               \
    MESSAGE(question);                                                                             \
    put_##Call(&question, &(Call){__VA_ARGS__});                                                   \
    ask(&question);                                                                                \
  })
#define STATUS_OF(Call, ...)                                                                       \
  ({                                                                                               \
    ANSWER asked = ASK(Call, __VA_ARGS__);                                                         \
    (cl_int) asked->status;                                                                        \
  })

// Asks about a function whose arguments do not matter.
#define ENTER(name) STATUS_OF(Command, .function = name, .wait_list = "sound")

// process.c
extern const char *session_folder;
void join_session(const char *folder);
void leave_sign(void);
void leave_mark(const char *name);
void wake_other_loaders(void);
void lock(void);
void unlock(void *unused);
// Holds the lock on all that threads share until the end of the block.
#define LOCKED __attribute__((cleanup(unlock))) char locked = (lock(), 0)

// asking.c
void open_line(void);
const Answer *ask(const message *question);
void release(const Answer **answer);
cl_int host_returned(const char *function, cl_int status, int64_t kernel);

// objects.c: what is known of each handle. An entry lasts until its address is used again.
typedef struct object object;

typedef struct {
  bool is_set, is_svm, has_value;
  size_t size, room;
  void *value;
  object *memory;
} argument;

// A command's place among all commands, and what it has to wait for.
typedef struct {
  const char *function;
  object *queue;   // A user event is its own queue.
  uint64_t serial; // It rises with each command.
  uint64_t latest; // Of the unfinished commands of its own queue that it waits for.
  uint64_t gates;  // Bits for the user events and the other queues that it waits for.
} step;

struct object {
  object *next;
  const void *handle;
  const char *kind; // Of a live memory object or sampler, as SetArgument names it.
  int64_t token;
  int maker;      // The process, as a fork must not release what its parent still has.
  object *whole;  // A kernel's program, or the memory that this is a part of, or else itself.
  int references; // To a kernel or a program. A kernel is one of its program's.

  // A program's, as it gave them, and the log if Beignet's compiler rejected it.
  char *source, *options, *log;
  int builds;
  cl_uint argument_count;
  argument *arguments;
  int64_t local_bytes; // Of a kernel's last launch.

  size_t svm_bytes;
  bool is_watched; // gensim wants to hear of each launch that uses this memory.

  step step; // An event's own, a memory's last that had to wait, or all of a queue's together.
  uint64_t finished, fenced; // A queue's last command that has ended, and its last barrier.
  bool is_unordered, was_awaited;
};

object *found_object(const void *handle);
object *object_of(const void *handle);
object *renewed(const void *handle, int64_t token);
void forget(object *it);
void drop_reference(object *it);
void note_memory(cl_mem memory, const char *kind, const Answer *answer, cl_mem parent);
void note_svm(const void *start, size_t size, const Answer *answer);
void forget_svm(const void *start);
object *svm_around(const void *pointer);
void append_pointer(message *numbers, const void *pointer);

// order.c
typedef struct {
  step step;
  const char *wait_list; // Its state, as queues.py names it.
  cl_event *event;
  message memories, passed;
} command;
void begin_command(command *it, const char *function, cl_command_queue queue, cl_uint count,
                   const cl_event *wait_list, cl_event *event);
void uses(command *it, object *memory);
void note_enqueued(command *it, const Answer *answer, bool is_blocking);
void end_command(command *it);
#define COMMAND(name, ...)                                                                         \
  __attribute__((cleanup(end_command))) command name;                                              \
  begin_command(&name, __VA_ARGS__)
void note_pause(void);
bool is_held(cl_command_queue queue);

// mappings.c
void note_mapping(cl_mem memory, void *pointer, int64_t token);
int64_t mapping_token(cl_mem memory, const void *pointer);
void *map_image_as(span layout, const word *arguments, cl_int *status);
cl_int unmap(const word *arguments);

// python_stack.c
void append_python_stack(message *frames);

// devices.c
cl_device_id the_device(void);
span pairs_of(const void *properties);
void tell_if_held(const char *function, cl_command_queue queue);

// queries.c
cl_int reply(span answer, size_t room, void *value, size_t *size_out);

// Puts an entry at the head of a list that other threads may be reading or adding to.
#define PUSH(head, entry)                                                                          \
  while (!__atomic_compare_exchange_n(head, &(entry)->next, entry, true, __ATOMIC_RELEASE,         \
                                      __ATOMIC_RELAXED))                                           \
  continue

static inline span text_span(const char *text) {
  return (span){text, strlen(text) + 1};
}

static inline span span_of(const message *m) {
  return (span){m->data, m->size};
}

static inline void append_number(message *m, uint64_t number) {
  append(m, &number, sizeof number);
}

// For a call that makes an object: hands the status to the program, and returns the object.
static inline void *made(void *object, cl_int status, cl_int *errcode_ret) {
  if (errcode_ret)
    *errcode_ret = status;
  return object;
}

#endif
