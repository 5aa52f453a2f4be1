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
extern cl_icd_dispatch backend;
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
cl_int backend_returned(const char *function, cl_int status, int64_t kernel);

// timeline.c
typedef struct step step;

// A queue's commands in time. Each mark is the serial of a command, and holds up to that one.
typedef struct {
  QueueBehaviour manner;
  uint64_t last;
  uint64_t last_listed; // The last that may have gone to Beignet's own list of commands.
  uint64_t finished;    // They have all ended.
  uint64_t submitted;   // The GPU has been given those that are its own.
  uint64_t gpu_ended;   // Those that the GPU had been given have ended.
  step *barrier;
  step *first_waiting, *last_waiting; // A list of those that wait for events, or for the CPU.
  bool is_busy;
} timeline;

// A command in time, or a user event. It lasts for as long as anything holds it.
struct step {
  int holders;
  timeline *queue; // A user event has none.
  uint64_t serial; // It rises with each command.
  int64_t place;   // gensim's number for its call, if a later one could clash with it.
  span awaited;    // The steps that it waits for, and that had not ended when it came.
  uint64_t chain;  // How many events lead up to it, each waiting for the one before.
  bool is_on_cpu, is_blocking, is_barrier, waits_for_all, skips_queue; // As in BackendCommand.
  bool is_async_transfer_without_event; // It uses the host's memory, and the program has no event
                                        // for it.
  bool was_queued, has_ended;
  span pattern; // The program's own memory, which Beignet reads only when it carries it out.
  void *pattern_as_given;
  step *next;      // In its queue's list.
  uint64_t search; // The last one that has reached it.
};

step *new_step(step described, span events, message *clashes);
step *new_user_event(void);
void end_user_event(step *event);
step *kept_step(step *command);
void drop_step(step *command);
bool is_queued(const step *command);
bool has_ended(const step *command);
bool may_overtake(const step *later, const step *earlier);
bool has_held_command(const timeline *queue);
bool has_unsubmitted_command(const timeline *queue);
void see_end(step *command, message *clashes);
void see_flush(timeline *queue, uint64_t serial, message *clashes);
void see_finish(timeline *queue, uint64_t serial, message *clashes);

// objects.c: what is known of each handle. An entry is cleared when the last reference to a
// program, a kernel or memory goes, and any other when its address is used again.
typedef struct object object;
typedef struct use use;

typedef struct {
  ArgumentUse use;
  bool is_set, is_svm, has_value;
  size_t size, backend_size, room;
  void *value;
  object *memory; // The kernel holds it, unless it is SVM.
} argument;

struct object {
  object *next;
  const void *handle;
  const char *kind; // Of a live memory object or sampler, as SetArgument names it.
  int64_t token;
  int maker;          // The process, as a fork must not release what its parent still has.
  int references;     // As Beignet counts them, so with those of the objects that hold it.
  object *parent;     // A kernel's program, or the buffer that memory is made over. It is held.
  object *whole;      // The memory that this is a part of, or else itself.
  cl_context context; // Of a kernel, or of memory.

  // A program's, as it gave them, and the log of its last build.
  char *source, *options, *log;
  bool is_rejected; // By Beignet's compiler.
  int builds;
  cl_uint argument_count;
  argument *arguments;
  int64_t local_bytes; // Of a kernel's last launch.

  MemoryTraits traits;
  bool has_destructor;
  use *uses; // Of whole memory and of its parts, the newest first.

  timeline *timeline; // A queue's.
  step *step;         // An event's.
  bool was_awaited;
};

object *found_object(const void *handle);
object *object_of(const void *handle);
object *new_object(const void *handle, int64_t token);
void add_reference(object *retained);
void drop_reference(object *released, const char *function);
object *held(object *needed);
void let_go(object *needed, const char *function);
void note_memory(cl_mem memory, const char *kind, const NewMemory *reply, cl_mem parent);
void note_svm(const void *start, const NewMemory *reply);
void forget_svm(const void *start);
object *svm_around(const void *pointer);
Pointer address_of(const void *pointer);

// kernels.c
void let_go_of_argument(argument *kept, const char *function);
const Answer *listed_kernels(const char *function, cl_program program);

// clashes.c. A message of clashes has them as structs, to be told of once the lock is free.
typedef struct {
  object *memory; // NULL stands for the host's.
  MemoryUse how;
} used_bytes;

void add_clash(message *clashes, Clash clash);
void tell_of_clashes(const message *clashes, const char *function, int64_t kernel);
int64_t place_of_call(const char *function, int64_t kernel);
bool note_use(step *command, object *memory, MemoryUse how, message *clashes);
void forget_uses(object *memory);
void check_freed(object *memory, const char *function);
void check_pattern(step *command, message *clashes);

// events.c
cl_int backend_waited(const char *function, cl_int status);
void see_events(const char *function, cl_uint count, const cl_event *events);
void flush_backend_queue_of(cl_event event);

// callbacks.c
extern uint64_t calls_made;
void check_callback(const timeline *queue, const char *kind, message *clashes);
void run_callbacks_of_ended(bool may_block);

// A command on its way into a queue: what its call gave, and what has become of it so far.
typedef struct {
  const char *function;
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event;

  const char *wait_list_state; // As WaitList in queues.py names it.
  int64_t kernel;              // The token of a launch's.
  message memories;            // Pointers to the objects that it uses.
  const void *host_pointer;
  span pattern; // Of a fill of SVM.
  bool is_blocking;
  BackendCommand reply;
  step *step;
  bool is_refused; // By gensim, so that the host never had it.
  cl_int status;
} enqueuing;

// enqueuing.c
void begin_command(enqueuing *command, const char *function, cl_command_queue queue,
                   cl_uint wait_count, const cl_event *wait_list, cl_event *event);
void place_in_time(enqueuing *command, span uses);
void note_enqueued(enqueuing *command);
void end_command(enqueuing *command);
// Declares a command, with the arguments of begin_command.
#define COMMAND(name, ...)                                                                         \
  __attribute__((cleanup(end_command))) enqueuing name;                                            \
  begin_command(&name, __VA_ARGS__)

// commands.c
int64_t used_memory(enqueuing *command, cl_mem memory);
Pointer used_pointer(enqueuing *command, const void *pointer);
span triple_span(const size_t *triple);
bool is_for_backend(enqueuing *command, const Transfer *transfer);
cl_int final_status(enqueuing *command);

// python_stack.c
void append_python_stack(message *frames);

// devices.c
cl_device_id the_device(void);
span pairs_of(const void *properties);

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
