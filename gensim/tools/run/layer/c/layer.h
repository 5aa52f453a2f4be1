// Declarations shared by the layer's files. The layer forwards a program's OpenCL calls to gensim's
// Python session and acts on the answers. It contains none of Beignet's rules.
//
// The backend is the OpenCL driver that does the computing. A token is the number that identifies
// an object between the layer and Python. protocol.h is generated from calls.py and answers.py when
// the layer is compiled.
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

// entry.c: the backend's functions, reached through the next layer or else the loader.
extern cl_icd_dispatch backend;
// The number of loaders that have initialised the layer. probe.py reads this variable too.
extern int gensim_is_initialised;

// messages.c
typedef struct {
  const void *data;
  size_t size;
} span;

// A growable byte buffer. It starts in `inline_storage`, so a call with a cached answer allocates
// nothing.
typedef struct {
  char *data;
  size_t size, capacity;
  size_t bytes_read;
  _Alignas(8) char inline_storage[512];
} message;

_Noreturn void fatal_error(const char *reason);
void *checked_calloc(size_t size);
void *duplicate_bytes(const void *data, size_t size);
void init_message(message *buffer);
void free_message(message *buffer);
void append(message *outgoing, const void *data, size_t size);
void append_text(message *outgoing, const char *text);
void begin_call(message *outgoing, int call_index);
void put_number(message *outgoing, int64_t number);
void put_text(message *outgoing, const char *text);
void put_span(message *outgoing, span field);
int64_t take_number(message *incoming);
void take_triple(message *incoming, size_t (*triple)[3]);
const char *take_text(message *incoming);
span take_span(message *incoming);

#include "protocol.h"

#define EXPORTED __attribute__((visibility("default")))

// Declares layer_NAME, the layer's replacement for each OpenCL function that it implements.
#define DECLARE_IMPLEMENTED(name) __typeof__(name) layer_##name;
IMPLEMENTED_FUNCTIONS(DECLARE_IMPLEMENTED)

// Loops over a span of structs, with `name` pointing to each struct in turn.
#define FOR_EACH(type, name, items)                                                                \
  for (type *name = (type *)(items).data;                                                          \
       name < (type *)(items).data + (items).size / sizeof *name; name++)

// MESSAGE and ANSWER declare a variable that is freed at the end of its block.
#define MESSAGE(name)                                                                              \
  __attribute__((cleanup(free_message))) message name;                                             \
  init_message(&name)
#define ANSWER __attribute__((cleanup(release_answer))) const Answer *

// Sends gensim a call from calls.py, built from the given fields. Store the result in an ANSWER
// variable.
#define ASK(Call, ...)                                                                             \
  ({                                                                                               \
    MESSAGE(request);                                                                              \
    begin_call(&request, INDEX_OF_##Call);                                                         \
    put_##Call(&request, &(Call){__VA_ARGS__});                                                    \
    ask(&request);                                                                                 \
  })
// Sends a call as ASK does, but returns only the answer's error code.
#define ERROR_CODE_OF(Call, ...)                                                                   \
  ({                                                                                               \
    ANSWER answer_received = ASK(Call, __VA_ARGS__);                                               \
    (cl_int) answer_received->status;                                                              \
  })

// Checks a call by the function's name alone, and returns the error code.
#define CHECK_FUNCTION(name) ERROR_CODE_OF(CheckFunction, .function = name)

// process.c
enum { PATH_CAPACITY = 256 };
extern const char *session_folder;
void join_session(const char *folder);
void register_process(void);
void create_problem_marker(const char *name);
bool is_loader(const char *path);
void initialise_other_loaders(void);
void lock(void);
void unlock(void *unused);
// Holds the lock that protects all state shared between threads, until the end of the block.
#define LOCKED __attribute__((cleanup(unlock))) char locked = (lock(), 0)

// connections.c
span round_trip(span request);
void send_without_answer(span request);

// asking.c
void map_repeat_counters(void);
const Answer *ask(const message *request);
int64_t current_location(void);
void release_answer(const Answer **answer);
cl_int report_backend_error(const char *function, cl_int status, int64_t kernel);

// trace.c
void start_tracing(void);
void append_record(message *record);
uint64_t trace_position(void);
uint64_t mark_trace_position(void);
bool has_waited_for(cl_event event);
int64_t call_site(const char *function, int64_t kernel);
// Appends a record from trace.py to the trace, built from the given fields.
#define RECORD(Record, ...)                                                                        \
  ({                                                                                               \
    MESSAGE(encoded);                                                                              \
    put_number(&encoded, 0); /* append_record fills in the size. */                                \
    put_number(&encoded, INDEX_OF_##Record);                                                       \
    put_##Record(&encoded, &(Record){__VA_ARGS__});                                                \
    append_record(&encoded);                                                                       \
  })

// objects.c: the layer's record of each OpenCL handle. The record of a program, kernel or memory
// object is cleared when its last reference is released. Any other record is cleared when its
// address is reused.
typedef struct object object;
typedef struct callback callback;

typedef struct {
  ArgumentUse use;
  bool is_set, is_svm, has_value;
  size_t size, backend_size, capacity;
  void *value;
  object *memory; // The kernel retains this memory object, unless it is an SVM allocation.
} argument;

struct object {
  object *next;
  const void *handle;
  // The pending callbacks of a queue or user event, and the process whose thread is running them.
  callback *callbacks, **end_of_callbacks;
  int calling_back_pid;
  const char *kind; // The kind of a live memory object or sampler, as sent in SetArgument.
  int64_t token;
  // The creating process. A forked child must not release an object that its parent still uses.
  int creator_pid;
  int references;     // Beignet's reference count, which includes references from other objects.
  object *parent;     // The retained program of a kernel, or parent buffer of a memory object.
  object *whole;      // The outermost parent buffer of a memory object, or else the object itself.
  cl_context context; // The context of a kernel, memory object, queue or event.

  // A program's source and options as the application passed them, and the log of its last build.
  char *source, *options, *log;
  bool is_rejected; // Whether Beignet's compiler rejected the program.
  int builds;
  cl_uint argument_count;
  argument *arguments;
  int64_t argument_changes;
  int64_t local_bytes; // The total size of the __local arguments in a kernel's last launch.

  MemoryTraits traits;
  bool has_destructor;

  bool is_in_order; // Set only for a command queue.
  object *queue;    // Set only for a command's event.
  bool is_user_event, was_awaited, was_queried, has_callback, has_called_back;
  int unfinished_callbacks;
};

object *find_object(const void *handle);
object *object_of(const void *handle);
object *new_object(const void *handle, int64_t token);
void add_reference(object *retained);
void drop_reference(object *released, const char *function);
object *retain_dependency(object *dependency);
void release_dependency(object *dependency, const char *function);
void register_memory(cl_mem memory, const char *kind, const NewMemory *reply, cl_mem parent);
void register_svm(const void *start, const NewMemory *reply);
void unregister_svm(const void *start);
object *find_svm_allocation(const void *pointer);
Pointer describe_pointer(const void *pointer);

// kernels.c
void release_argument(argument *stored, const char *function);
const Answer *list_kernels(const char *function, cl_program program);

// events.c
cl_int report_wait_error(const char *function, cl_int status);
bool has_unset_user_event(void);
cl_int execution_status_of(cl_event event);
void record_wait(const char *function, cl_uint count, const cl_event *events);
void flush_backend_queue_of(cl_event event);

// callbacks.c
typedef void (*event_notify)(cl_event, cl_int, void *);
typedef struct {
  cl_event event;
  bool is_early; // Whether the callback was set for a status before completion.
} callback_context;
extern __thread callback_context calling_back; // The outermost callback that this thread is in.
// The fields of a trace record that identify the callback that made the call.
#define CALLBACK_FIELDS                                                                            \
  .callback = (uintptr_t)calling_back.event, .is_early_callback = calling_back.is_early
void await_callbacks_of(object *event);
void finish_callbacks(object *queue, uint64_t position);
void run_user_event_callbacks(object *event);

// patterns.c
void watch_pattern(cl_command_queue queue, span address);
void check_patterns(int64_t site, cl_command_queue finished);

// Two launches with equal identities have the same kernel, arguments and sizes.
typedef struct {
  int64_t kernel; // The kernel's token, or 0 if the command is not a launch.
  int64_t argument_changes, counter;
} launch_identity;

// A command that is being enqueued: the arguments of its call, and its state so far.
typedef struct {
  const char *function;
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event;

  const char *wait_list_state; // One of the values of WaitList in queues.py.
  launch_identity launch;
  message accesses; // The MemoryAccess structs for the trace.
  const void *host_pointer, *host_source;
  span pattern; // The fill pattern, if the command is clEnqueueSVMMemFill.
  bool is_blocking;
  BackendCommand reply;
  bool is_refused; // Whether gensim refused the command, so that it never reached the backend.
  cl_int status;
} pending_command;

// enqueuing.c
void begin_command(pending_command *command, const char *function, cl_command_queue queue,
                   cl_uint wait_count, const cl_event *wait_list, cl_event *event);
void flush_awaited_queues(const pending_command *command);
void record_enqueued(pending_command *command);
void end_command(pending_command *command);
// Declares a pending_command that is cleaned up at the end of its block. The remaining arguments go
// to begin_command.
#define COMMAND(name, ...)                                                                         \
  __attribute__((cleanup(end_command))) pending_command name;                                      \
  begin_command(&name, __VA_ARGS__)

// commands.c
int64_t token_of(cl_mem memory);
Pointer track_pointer(pending_command *command, const void *pointer);
span triple_span(const size_t *triple);
bool should_forward(pending_command *command, const Transfer *transfer);
cl_int finish_enqueue(pending_command *command);

// python_stack.c
void append_python_stack(message *frames);

// native_stack.c
int64_t native_location(void);

// devices.c
cl_device_id backend_device(void);
span property_pairs(const void *properties);

// queries.c
cl_int copy_query_result(span answer, size_t capacity, void *value, size_t *size_out);

// Atomically adds an entry to the head of a list that other threads may be reading or extending.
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

// Stores the error code in errcode_ret, if the program passed one, and returns the new object.
static inline void *with_error_code(void *object, cl_int status, cl_int *errcode_ret) {
  if (errcode_ret)
    *errcode_ret = status;
  return object;
}

#endif
