// Launches. Each goes to the host as gensim says: as it is, or as a replay that runs what the
// walkers would.
#include "layer.h"

typedef struct {
  size_t dimensions, offset[3], global[3], local[3];
} host_launch;

typedef struct replay {
  struct replay *next;
  int64_t token;
  cl_context context;
  cl_program program;
} replay;

static const char *after(const char *text) {
  return text + strlen(text) + 1;
}

static cl_program built_replay(int64_t token, cl_context context) {
  ANSWER answer = ASK(GetReplay, .replay = token);
  const char *end = (const char *)answer->texts.data + answer->texts.size;
  MESSAGE(parts);
  for (const char *source = answer->texts.data; source < end; source = after(after(source))) {
    cl_program part = host.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (!parts.size && after(after(source)) == end) {
      host.clBuildProgram(part, 0, NULL, after(source), NULL, NULL);
      return part;
    }
    host.clCompileProgram(part, 0, NULL, after(source), 0, NULL, NULL, NULL, NULL);
    append(&parts, &part, sizeof part);
  }
  cl_device_id device = the_device();
  cl_program *each = (cl_program *)parts.data;
  cl_uint count = parts.size / sizeof *each;
  cl_program program = host.clLinkProgram(context, 1, &device, NULL, count, each, NULL, NULL, NULL);
  for (cl_uint n = 0; n < count; n++)
    host.clReleaseProgram(each[n]);
  return program;
}

// Each is built once, and kept. Two threads may both build one, which only costs time.
static cl_program replay_program(int64_t token, cl_context context) {
  static replay *kept;
  for (replay *it = __atomic_load_n(&kept, __ATOMIC_ACQUIRE); it; it = it->next)
    if (it->token == token && it->context == context)
      return it->program;
  replay *it = copy_of(&(replay){NULL, token, context, built_replay(token, context)}, sizeof *it);
  PUSH(&kept, it);
  return it->program;
}

// The same kernel and arguments, from the replay's program.
static cl_kernel stand_in(cl_kernel original, int64_t token, cl_int *status) {
  char name[4096] = "";
  cl_context context = NULL;
  host.clGetKernelInfo(original, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
  host.clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
  cl_kernel kernel = host.clCreateKernel(replay_program(token, context), name, status);
  if (*status)
    *status = CL_BUILD_PROGRAM_FAILURE;
  const object *it = object_of(original);
  for (cl_uint n = 0; !*status && n < it->argument_count; n++) {
    const argument *each = &it->arguments[n];
    if (each->is_svm)
      *status = host.clSetKernelArgSVMPointer(kernel, n, *(void **)each->value);
    else
      *status = host.clSetKernelArg(kernel, n, each->size, each->has_value ? each->value : NULL);
  }
  return kernel;
}

// Each launch waits for the one before, so that the last one's event stands for all, in any kind of
// queue.
static cl_int enqueue_all(cl_command_queue queue, cl_kernel kernel, span launches,
                          cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  const host_launch *end = (const host_launch *)launches.data + launches.size / sizeof *end;
  cl_int status = CL_SUCCESS;
  cl_event previous = NULL;
  for (const host_launch *each = launches.data; !status && each < end; each++) {
    cl_event own = NULL;
    status = host.clEnqueueNDRangeKernel(
        queue, kernel, each->dimensions, each->offset, each->global,
        each->local[0] ? each->local : NULL, previous ? 1 : wait_count,
        previous ? &previous : wait_list, each + 1 < end ? &own : event);
    if (previous)
      host.clReleaseEvent(previous);
    previous = own;
  }
  return status;
}

static span sizes_of(const size_t *sizes, cl_uint dimensions) {
  return (span){sizes, sizes && dimensions <= 3 ? dimensions * sizeof *sizes : 0};
}

static void append_if_watched(message *watched, uint64_t position, const argument *it) {
  if (!it->memory)
    return;
  uint64_t offset = it->is_svm ? *(char **)it->value - (char *)it->memory->handle : 0;
  if (offset || it->memory->is_watched)
    append(watched, (uint64_t[]){position, it->memory->token, offset}, 3 * sizeof offset);
}

cl_int layer_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t *offset, const size_t *global, const size_t *local,
                                    cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event) {
  const char *function = "clEnqueueNDRangeKernel";
  object *it = object_of(kernel);
  if (!queue)
    return host_returned(function, CL_INVALID_COMMAND_QUEUE, it->token);
  COMMAND(own, function, queue, wait_count, wait_list, event);
  MESSAGE(valueless);
  MESSAGE(unset);
  MESSAGE(watched);
  for (uint64_t n = 0; n < it->argument_count; n++) {
    const argument *each = &it->arguments[n];
    if (!each->is_set)
      append_number(&unset, n);
    else if (!each->has_value)
      append(&valueless, (uint64_t[]){n, each->size}, 2 * sizeof n);
    uses(&own, each->memory);
    append_if_watched(&watched, n, each);
  }
  ANSWER answer =
      ASK(Enqueue, .kernel = it->token, .dimensions = dimensions,
          .global_size = sizes_of(global, dimensions), .local_size = sizes_of(local, dimensions),
          .offset = sizes_of(offset, dimensions), .valueless = span_of(&valueless),
          .unset = span_of(&unset), .wait_list = own.wait_list, .passed = span_of(&own.passed));
  cl_int status = answer->status;
  if (status)
    return status;
  if (watched.size && !answer->is_empty)
    STATUS_OF(UseMemory, .kernel = it->token, .arguments = span_of(&watched));
  it->local_bytes = answer->local_bytes;

  cl_kernel other = answer->token ? stand_in(kernel, answer->token, &status) : NULL;
  if (answer->is_empty)
    status = host.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  else if (!status)
    status =
        enqueue_all(queue, other ? other : kernel, answer->numbers, wait_count, wait_list, event);
  if (other)
    host.clReleaseKernel(other);
  if (!status)
    note_enqueued(&own, answer, false);
  return host_returned(function, status, it->token);
}

cl_int layer_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event) {
  size_t one = 1;
  return layer_clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list,
                                      event);
}
