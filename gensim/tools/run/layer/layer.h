// What the files of the layer share. The layer carries a program's calls to gensim, and does as the
// answers say. It holds no rule. protocol.h is made from calls.py and answers.py when the layer is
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
  size_t size, room;
  size_t taken; // How many of its bytes have been read.
  _Alignas(8) char small[512];
} message;

_Noreturn void give_up(const char *why);
void *allocated(size_t size);
void *copy_of(const void *data, size_t size);
void start_message(message *empty);
void end_message(message *used);
void append(message *outgoing, const void *data, size_t size);
void append_text(message *outgoing, const char *text);
void begin_call(message *outgoing, int place);
void put_number(message *outgoing, int64_t number);
void put_text(message *outgoing, const char *text);
void put_span(message *outgoing, span field);
int64_t take_number(message *incoming);
void take_triple(message *incoming, size_t (*triple)[3]);
const char *take_text(message *incoming);
span take_span(message *incoming);

#include "protocol.h"

// What the layer has in place of each of OpenCL's functions.
#define EXPORTED __attribute__((visibility("default")))
#define DECLARE_OWN(name) __typeof__(name) layer_##name;
OWN_FUNCTIONS(DECLARE_OWN)

// Goes through a span of structs, with a pointer to each in turn.
#define FOR_EACH(type, name, items)                                                                \
  for (type *name = (type *)(items).data;                                                          \
       name < (type *)(items).data + (items).size / sizeof *name; name++)

// These two declare a variable that is cleaned up at the end of its block.
#define MESSAGE(name)                                                                              \
  __attribute__((cleanup(end_message))) message name;                                              \
  start_message(&name)
#define ANSWER __attribute__((cleanup(release))) const Answer *

// Asks a call of calls.py, given by its fields. The result is for an ANSWER variable.
#define ASK(Call, ...)                                                                             \
  ({                                                                                               \
    MESSAGE(question);                                                                             \
    begin_call(&question, PLACE_OF_##Call);                                                        \
    put_##Call(&question, &(Call){__VA_ARGS__});                                                   \
    ask(&question);                                                                                \
  })
// The same, where only the status matters.
#define STATUS_OF(Call, ...)                                                                       \
  ({                                                                                               \
    ANSWER asked = ASK(Call, __VA_ARGS__);                                                         \
    (cl_int) asked->status;                                                                        \
  })

// Asks about a function whose arguments do not matter.
#define ENTER(name) STATUS_OF(Enter, .function = name)

// process.c
enum { PATH_ROOM = 256 };
extern const char *session_folder;
void join_session(const char *folder);
void register_process(void);
void count_busy_queues(int more);
void report_trouble(const char *name);
void wake_other_loaders(void);
void lock(void);
void unlock(void *unused);
// Holds the lock on all that threads share until the end of the block.
#define LOCKED __attribute__((cleanup(unlock))) char locked = (lock(), 0)

// connections.c
span round_trip(span question);

// asking.c
void map_repeats(void);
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
  bool is_unordered, is_user_event, was_awaited;
};

object *found_object(const void *handle);
object *object_of(const void *handle);
object *new_object(const void *handle, int64_t token);
void forget(object *gone);
void drop_reference(object *released);
void note_memory(cl_mem memory, const char *kind, const NewMemory *reply, cl_mem parent);
void note_svm(const void *start, size_t size, const NewMemory *reply);
void forget_svm(const void *start);
object *svm_around(const void *pointer);
Address address_of(const void *pointer);

// A command on its way into a queue: what its call gave, and what has become of it so far.
typedef struct {
  const char *function;
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event;

  const char *wait_list_state; // As WaitList in queues.py names it.
  step step;
  message memories; // Pointers to the objects that it uses.
  message passed;   // As in calls.py.
  bool is_blocking;
  HostCommand reply;
  bool is_refused; // By gensim, so that the host never had it.
  cl_int status;
} enqueuing;

// order.c
void begin_command(enqueuing *command, const char *function, cl_command_queue queue,
                   cl_uint wait_count, const cl_event *wait_list, cl_event *event);
void note_use(enqueuing *command, object *memory);
void note_enqueued(enqueuing *command);
void end_command(enqueuing *command);
// Declares a command, with the arguments of begin_command.
#define COMMAND(name, ...)                                                                         \
  __attribute__((cleanup(end_command))) enqueuing name;                                            \
  begin_command(&name, __VA_ARGS__)
void note_pause(void);
bool is_held(cl_command_queue queue);

// commands.c
int64_t used_memory(enqueuing *command, cl_mem memory);
Address used_pointer(enqueuing *command, const void *pointer);
span triple_span(const size_t *triple);
bool is_for_host(enqueuing *command, const Transfer *transfer);
cl_int final_status(enqueuing *command);

// python_stack.c
void append_python_stack(message *frames);

// devices.c
cl_device_id the_device(void);
span pairs_of(const void *properties);
void tell_if_held(const char *function, cl_command_queue queue);

// queries.c
cl_int give_value(span answer, size_t room, void *value, size_t *size_out);

// Puts an entry at the head of a list that other threads may be reading or adding to.
#define PUSH(head, entry)                                                                          \
  while (!__atomic_compare_exchange_n(head, &(entry)->next, entry, true, __ATOMIC_RELEASE,         \
                                      __ATOMIC_RELAXED))                                           \
  continue

static inline span text_span(const char *text) {
  return (span){text, strlen(text) + 1};
}

static inline span span_of(const message *items) {
  return (span){items->data, items->size};
}

static inline void append_number(message *outgoing, uint64_t number) {
  append(outgoing, &number, sizeof number);
}

// For a call that makes an object: hands the status to the program, and returns the object.
static inline void *with_status(void *object, cl_int status, cl_int *errcode_ret) {
  if (errcode_ret)
    *errcode_ret = status;
  return object;
}

#endif
