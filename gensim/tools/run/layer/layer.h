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

// asking.c
extern const char *session_folder;
void join_session(const char *folder);
const Answer *ask(const message *question);
void release(const Answer **answer);
cl_int host_returned(const char *function, cl_int status, int64_t kernel);

// objects.c: what is known of each handle. An entry lasts until its address is used again.
typedef struct {
  bool is_set, is_svm, has_value;
  size_t size, room;
  void *value;
} argument;

typedef struct object {
  struct object *next;
  const void *handle;
  const char *kind; // Of a live memory object or sampler, as SetArgument names it.
  int64_t token;
  char *source, *options,
      *log; // A program's, as it gave them, and the log if Beignet's compiler rejected it.
  cl_uint argument_count;
  argument *arguments;
} object;

object *found_object(const void *handle);
object *object_of(const void *handle);
object *renewed(const void *handle, int64_t token);
void note_memory(cl_mem memory, const char *kind);
void note_svm(const void *start, size_t size);
void forget_svm(const void *start);
bool is_svm(const void *pointer);

// python_stack.c
void append_python_stack(message *frames);

// devices.c
cl_device_id the_device(void);

// queries.c
cl_int reply(span answer, size_t room, void *value, size_t *size_out);

// forwarding.c
const char *state_of_wait_list(cl_uint count, const cl_event *wait_list, const cl_event *event);

// Puts an entry at the head of a list that other threads may be reading or adding to.
#define PUSH(head, entry)                                                                          \
  while (!__atomic_compare_exchange_n(head, &(entry)->next, entry, true, __ATOMIC_RELEASE,         \
                                      __ATOMIC_RELAXED))                                           \
  continue

static inline span text_span(const char *text) {
  return (span){text, strlen(text) + 1};
}

// For a call that makes an object: hands the status to the program, and returns the object.
static inline void *made(void *object, cl_int status, cl_int *errcode_ret) {
  if (errcode_ret)
    *errcode_ret = status;
  return object;
}

#endif
