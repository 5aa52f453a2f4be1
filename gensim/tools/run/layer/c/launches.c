// Launches. Each goes to the host as gensim says: as it is, or as a replay that runs what the
// walkers would.
#include "layer.h"

// A replay's program, as the host has built it.
typedef struct replay {
  struct replay *next;
  int64_t number;
  cl_context context;
  cl_program program;
} replay;

static const char *next_text(const char *text) {
  return text + strlen(text) + 1;
}

static cl_program built_replay(int64_t number, cl_context context) {
  ANSWER answer = ASK(GetReplay, .replay = number);
  span sources = answer->replay_sources.sources;
  const char *source = sources.data, *options = answer->replay_sources.options.data;
  const char *end = source + sources.size;
  if (next_text(source) == end) {
    cl_program only = backend.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    backend.clBuildProgram(only, 0, NULL, options, NULL, NULL);
    return only;
  }
  MESSAGE(parts);
  for (; source < end; source = next_text(source), options = next_text(options)) {
    cl_program part = backend.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    backend.clCompileProgram(part, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
    append(&parts, &part, sizeof part);
  }
  cl_device_id device = the_device();
  cl_program *each = (cl_program *)parts.data;
  cl_uint count = parts.size / sizeof *each;
  cl_program program =
      backend.clLinkProgram(context, 1, &device, NULL, count, each, NULL, NULL, NULL);
  for (cl_uint n = 0; n < count; n++)
    backend.clReleaseProgram(each[n]);
  return program;
}

// Each is built once, and kept. Two threads may both build one, which only costs time.
static cl_program replay_program(int64_t number, cl_context context) {
  static replay *kept;
  for (replay *each = __atomic_load_n(&kept, __ATOMIC_ACQUIRE); each; each = each->next)
    if (each->number == number && each->context == context)
      return each->program;
  backend.clRetainContext(context); // Or a new one could get its address.
  replay *fresh =
      copy_of(&(replay){NULL, number, context, built_replay(number, context)}, sizeof *fresh);
  PUSH(&kept, fresh);
  return fresh->program;
}

// The same kernel and arguments, from the replay's program.
static cl_kernel replay_kernel(cl_kernel original, int64_t number, cl_int *status) {
  char name[4096] = "";
  cl_context context = NULL;
  backend.clGetKernelInfo(original, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
  backend.clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
  cl_kernel kernel = backend.clCreateKernel(replay_program(number, context), name, status);
  if (*status)
    *status = CL_BUILD_PROGRAM_FAILURE;
  const object *known = object_of(original);
  for (cl_uint n = 0; !*status && n < known->argument_count; n++) {
    const argument *each = &known->arguments[n];
    if (each->is_svm)
      *status = backend.clSetKernelArgSVMPointer(kernel, n, *(void **)each->value);
    else
      *status = backend.clSetKernelArg(kernel, n, each->backend_size,
                                       each->has_value ? each->value : NULL);
  }
  return kernel;
}

// Each launch waits for the one before, so that the last one's event stands for all, in any kind of
// queue.
static cl_int enqueue_all(const enqueuing *command, cl_kernel kernel, span launches) {
  size_t left = launches.size / sizeof(BackendLaunch);
  cl_event previous = NULL;
  FOR_EACH(const BackendLaunch, launch, launches) {
    cl_event own = NULL;
    cl_int status = backend.clEnqueueNDRangeKernel(
        command->queue, kernel, launch->dimensions, launch->offset, launch->global_size,
        launch->local_size[0] ? launch->local_size : NULL, previous ? 1 : command->wait_count,
        previous ? &previous : command->wait_list, --left ? &own : command->event);
    if (previous)
      backend.clReleaseEvent(previous);
    if (status)
      return status;
    previous = own;
  }
  return CL_SUCCESS;
}

static cl_int launch_on_backend(const enqueuing *command, cl_kernel kernel,
                                const BackendLaunches *reply) {
  if (!reply->launches.size)
    return backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                               command->wait_list, command->event);
  if (!reply->replay)
    return enqueue_all(command, kernel, reply->launches);
  cl_int status;
  cl_kernel stand_in = replay_kernel(kernel, reply->replay, &status);
  if (!status)
    status = enqueue_all(command, stand_in, reply->launches);
  if (stand_in)
    backend.clReleaseKernel(stand_in);
  return status;
}

static span sizes_of(const size_t *sizes, cl_uint dimensions) {
  return (span){sizes, sizes && dimensions <= 3 ? dimensions * sizeof *sizes : 0};
}

static void append_if_watched(message *watched, cl_uint position, const argument *given) {
  if (!given->memory)
    return;
  MemoryArgument used = {.position = position, .memory = given->memory->token};
  if (given->is_svm)
    used.svm_offset = *(char **)given->value - (char *)given->memory->handle;
  if (used.svm_offset || given->memory->traits.is_watched)
    append(watched, &used, sizeof used);
}

static void append_use(message *uses, const argument *given) {
  const MemoryTraits *traits = &given->memory->traits;
  used_bytes used = {given->memory,
                     {.start = traits->start,
                      .end = traits->end,
                      .writes = given->use.writes && !traits->is_read_only,
                      .is_copied = given->use.is_copied}};
  append(uses, &used, sizeof used);
}

cl_int layer_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t *offset, const size_t *global, const size_t *local,
                                    cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event) {
  const char *function = "clEnqueueNDRangeKernel";
  object *known = object_of(kernel);
  if (!queue)
    return backend_returned(function, CL_INVALID_COMMAND_QUEUE, known->token);
  COMMAND(command, function, queue, wait_count, wait_list, event);
  MESSAGE(valueless);
  MESSAGE(unset);
  MESSAGE(watched);
  MESSAGE(null_pointers);
  MESSAGE(uses);
  for (cl_uint position = 0; position < known->argument_count; position++) {
    const argument *given = &known->arguments[position];
    SizedArgument sized = {.position = position, .size = given->size};
    if (!given->is_set)
      append_number(&unset, position);
    else if (!given->has_value)
      append(&valueless, &sized, sizeof sized);
    if (given->memory && given->use.is_used)
      append_use(&uses, given);
    else if (given->use.is_pointer && given->use.is_used)
      append_number(&null_pointers, position);
    append_if_watched(&watched, position, given);
  }
  ANSWER answer =
      ASK(Enqueue, .kernel = known->token, .dimensions = dimensions,
          .global_size = sizes_of(global, dimensions), .local_size = sizes_of(local, dimensions),
          .offset = sizes_of(offset, dimensions), .valueless = span_of(&valueless),
          .unset = span_of(&unset), .wait_list = command.wait_list_state,
          .null_pointers = span_of(&null_pointers));
  if (answer->status)
    return answer->status;
  const BackendLaunches *reply = &answer->backend_launches;
  if (watched.size && reply->launches.size)
    STATUS_OF(UseMemory, .kernel = known->token, .arguments = span_of(&watched));
  known->local_bytes = reply->local_bytes;

  command.kernel = known->token;
  place_in_time(&command, span_of(&uses));
  cl_int status = launch_on_backend(&command, kernel, reply);
  if (!status)
    note_enqueued(&command);
  return backend_returned(function, status, known->token);
}

cl_int layer_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event) {
  size_t one = 1;
  return layer_clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list,
                                      event);
}
