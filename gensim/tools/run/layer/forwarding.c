// The functions that need no code of their own: those that hosts_part.py leaves to the host, and
// those that gensim only has to answer. Every argument of OpenCL's fits a word and is passed as
// one, so a single signature serves all.
#include "layer.h"

#define WORDS                                                                                      \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m, word n

typedef struct {
  const char *name;
  int argument_count;
  const char *makes;
  int size_at, region_at;
} forwarding;

const char *state_of_wait_list(cl_uint count, const cl_event *wait_list, const cl_event *event) {
  const char *state = "sound";
  if (!count != !wait_list)
    return "malformed";
  for (cl_uint n = 0; n < count; n++) {
    cl_int progress = CL_COMPLETE;
    if (host.clGetEventInfo(wait_list[n], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                            &progress, NULL))
      return "malformed";
    if (event == &wait_list[n])
      return "has-own-event";
    if (progress < CL_COMPLETE)
      state = "has-failed-event";
  }
  return state;
}

static bool is_for_no_bytes(forwarding it, const word *w) {
  const size_t *region = it.region_at >= 0 ? (const size_t *)w[it.region_at] : NULL;
  return region ? !(region[0] && region[1] && region[2]) : it.size_at >= 0 && !w[it.size_at];
}

static word forwarded(forwarding it, any_function *hosts, word *w) {
  // A function that makes something ends with its status. Before that, a command ends with its wait
  // list and event.
  int end = it.argument_count - (*it.makes != '\0');
  cl_int *errcode_ret = *it.makes ? (cl_int *)w[end] : NULL;
  bool is_command = !strncmp(it.name, "clEnqueue", strlen("clEnqueue")) && end >= 4;
  cl_uint wait_count = is_command ? w[end - 3] : 0;
  const cl_event *wait_list = is_command ? (const cl_event *)w[end - 2] : NULL;
  cl_event *event = is_command ? (cl_event *)w[end - 1] : NULL;

  ANSWER answer =
      ASK(Enter, .function = it.name, .wait_list = state_of_wait_list(wait_count, wait_list, event),
          .is_for_no_bytes = is_for_no_bytes(it, w));
  cl_int status = answer->status;
  if (status)
    return *it.makes ? (word)made(NULL, status, errcode_ret) : (word)status;
  if (answer->is_empty)
    return host_returned(
        it.name,
        host.clEnqueueMarkerWithWaitList((cl_command_queue)w[0], wait_count, wait_list, event), 0);
  if (*it.makes)
    w[end] = (word)&status;
  word result =
      hosts(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]);
  if (!*it.makes)
    return host_returned(it.name, (cl_int)result, 0);
  if (result && (!strcmp(it.makes, "sampler") || !strcmp(it.makes, "pipe")))
    renewed((void *)result, 0)->kind = it.makes;
  return (word)made((void *)result, host_returned(it.name, status, 0), errcode_ret);
}

#define DEFINE_FORWARDED(name, argument_count, makes, size_at, region_at)                          \
  word layer_##name(WORDS) {                                                                       \
    word words[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};                                     \
    return forwarded((forwarding){#name, argument_count, makes, size_at, region_at},               \
                     (any_function *)(void *)host.name, words);                                    \
  }
FORWARDED_FUNCTIONS(DEFINE_FORWARDED)

#define DEFINE_ANSWERED(name)                                                                      \
  cl_int layer_##name(void) {                                                                      \
    return STATUS_OF(Enter, .function = #name, .wait_list = "sound");                              \
  }
ANSWERED_FUNCTIONS(DEFINE_ANSWERED)

// Beignet simply waits. PoCL would end the program.
cl_int layer_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  return queue ? host.clWaitForEvents(count, events) : CL_INVALID_COMMAND_QUEUE;
}
