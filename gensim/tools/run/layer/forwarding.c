// The functions that need no code of their own: those that hosts_part.py leaves to the host, and
// those that gensim only has to answer. Every argument of OpenCL's fits a word and is passed as
// one, so a single signature serves all.
#include "layer.h"

#define WORDS                                                                                      \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m, word n

typedef struct {
  const char *name;
  const char *kinds; // A letter of ARGUMENT_KINDS for each argument.
  const char *makes;
  any_function *hosts;
} forwarding;

static void append_memory(command *it, message *numbers, word handle) {
  object *memory = handle ? object_of((void *)handle) : NULL;
  append_number(numbers, memory && memory->kind ? memory->token : 0);
  uses(it, memory);
}

static void append_arguments(command *it, message *numbers, const char *kinds, const word *w) {
  for (; *kinds && *kinds != 'w'; kinds++, w++) {
    if (*kinds == 'n')
      append_number(numbers, *w);
    if (*kinds == 'u' || *kinds == 'b')
      append_number(numbers, *kinds == 'b' ? (cl_bool)*w != 0 : (cl_uint)*w);
    if (*kinds == 'g')
      append_number(numbers, *w != 0);
    if (*kinds == 'm')
      append_memory(it, numbers, *w);
    if (*kinds == 'a')
      append_number(numbers, mapping_token((cl_mem)w[-1], (void *)*w));
    if (*kinds == 'p') {
      append_pointer(numbers, (void *)*w);
      uses(it, svm_around((void *)*w));
    }
    for (int axis = 0; *kinds == 't' && axis < 3; axis++)
      append_number(numbers, *w ? ((const size_t *)*w)[axis] : SIZE_MAX);
    if (*kinds == 'v')
      append(numbers, (void *)*w, pairs_of((void *)*w).size);
    for (cl_uint n = 0; *kinds == 'l' && *w && n < (cl_uint)w[-1]; n++)
      append_memory(it, numbers, ((const word *)*w)[n]);
  }
}

static word by_host(forwarding it, const Answer *answer, const word *w, cl_int *status) {
  if (!strcmp(it.name, "clEnqueueUnmapMemObject"))
    return unmap(w);
  if (answer->numbers.size)
    return (word)map_image_as(answer->numbers, w, status);
  if (!strcmp(it.name, "clEnqueueSVMFree") && w[2] && !w[3])
    for (cl_uint n = 0; n < (cl_uint)w[1]; n++)
      forget_svm(((void **)w[2])[n]);
  return it.hosts(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                  w[13]);
}

static word forwarded(forwarding it, word *w) {
  const char *waits = strchr(it.kinds, 'w'), *blocks = strchr(it.kinds, 'b');
  const word *events = waits ? w + (waits - it.kinds) : (word[3]){0};
  cl_command_queue queue = waits ? (cl_command_queue)w[0] : NULL;
  COMMAND(own, it.name, queue, events[0], (cl_event *)events[1], (cl_event *)events[2]);
  MESSAGE(numbers);
  append_arguments(&own, &numbers, it.kinds, w);
  ANSWER answer = ASK(Command, .function = it.name, .arguments = span_of(&numbers),
                      .wait_list = own.wait_list, .passed = span_of(&own.passed),
                      .has_wait_list = (cl_uint)events[0] != 0, .has_event = events[2] != 0);

  // A function that makes something ends with its status.
  word *last = w + strlen(it.kinds) - 1 + (waits ? 2 : 0);
  cl_int *errcode_ret = *it.makes ? (cl_int *)*last : NULL;
  cl_int status = answer->status;
  if (status)
    return *it.makes ? (word)made(NULL, status, errcode_ret) : (word)status;
  if (*it.makes)
    *last = (word)&status;
  word result = answer->is_empty ? (word)host.clEnqueueMarkerWithWaitList(
                                       queue, events[0], (cl_event *)events[1], own.event)
                                 : by_host(it, answer, w, &status);
  status = host_returned(it.name, *it.makes ? status : (cl_int)result, 0);
  if (!status && waits)
    note_enqueued(&own, answer, blocks && (cl_bool)w[blocks - it.kinds]);
  if (!*it.makes)
    return status;
  if (result && strcmp(it.makes, "mapping"))
    renewed((void *)result, 0)->kind = it.makes;
  else if (result && !answer->numbers.size)
    note_mapping((cl_mem)w[1], (void *)result, answer->token);
  return (word)made((void *)result, status, errcode_ret);
}

#define DEFINE_FORWARDED(name, kinds, makes)                                                       \
  word layer_##name(WORDS) {                                                                       \
    word words[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};                                     \
    return forwarded((forwarding){#name, kinds, makes, (any_function *)(void *)host.name}, words); \
  }
FORWARDED_FUNCTIONS(DEFINE_FORWARDED)

#define DEFINE_ANSWERED(name)                                                                      \
  cl_int layer_##name(void) {                                                                      \
    return ENTER(#name);                                                                           \
  }
ANSWERED_FUNCTIONS(DEFINE_ANSWERED)

// Not every host has these three of OpenCL 1.1, so it gets their successors.
static cl_int as_successor(const char *name, void *successor, cl_command_queue queue, cl_uint count,
                           const cl_event *wait_list, cl_event *event) {
  word words[14] = {(word)queue, count, (word)wait_list, (word)event};
  return forwarded((forwarding){name, "qw", "", successor}, words);
}

cl_int layer_clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  return as_successor("clEnqueueMarker", host.clEnqueueMarkerWithWaitList, queue, 0, NULL, event);
}

cl_int layer_clEnqueueBarrier(cl_command_queue queue) {
  return as_successor("clEnqueueBarrier", host.clEnqueueBarrierWithWaitList, queue, 0, NULL, NULL);
}

cl_int layer_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  const char *name = "clEnqueueWaitForEvents";
  cl_int status = as_successor(name, host.clEnqueueBarrierWithWaitList, queue, count, events, NULL);
  tell_if_held(name, queue);
  return status;
}
