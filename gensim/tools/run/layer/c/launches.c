// Kernel launches. gensim decides whether the backend runs a launch unchanged or as a replay. A
// replay is a version of the program that runs exactly the work-items that the GPU's walker
// commands would run.
#include "layer.h"

// A replay's program, built by the backend for one context.
typedef struct replay {
  struct replay *next;
  int64_t number;
  cl_context context;
  cl_program program;
} replay;

static const char *next_text(const char *text) {
  return text + strlen(text) + 1;
}

static cl_program build_replay(int64_t number, cl_context context) {
  ANSWER answer = ASK(GetReplay, .replay = number);
  span sources = answer->replay_sources.sources;
  const char *source = sources.data, *options = answer->replay_sources.options.data;
  const char *end = source + sources.size;
  if (next_text(source) == end) {
    cl_program program = backend.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    backend.clBuildProgram(program, 0, NULL, options, NULL, NULL);
    return program;
  }
  MESSAGE(parts);
  for (; source < end; source = next_text(source), options = next_text(options)) {
    cl_program part = backend.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    backend.clCompileProgram(part, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
    append(&parts, &part, sizeof part);
  }
  cl_device_id device = backend_device();
  cl_program *programs = (cl_program *)parts.data;
  cl_uint count = parts.size / sizeof *programs;
  cl_program program =
      backend.clLinkProgram(context, 1, &device, NULL, count, programs, NULL, NULL, NULL);
  for (cl_uint n = 0; n < count; n++)
    backend.clReleaseProgram(programs[n]);
  return program;
}

// Returns a replay's program, which is built on first use and then cached. Two threads may build
// the same replay, which only wastes time.
static cl_program replay_program(int64_t number, cl_context context) {
  static replay *cache;
  for (replay *cached = __atomic_load_n(&cache, __ATOMIC_ACQUIRE); cached; cached = cached->next)
    if (cached->number == number && cached->context == context)
      return cached->program;
  backend.clRetainContext(context); // Otherwise a new context could reuse the address.
  replay *entry = duplicate_bytes(&(replay){NULL, number, context, build_replay(number, context)},
                                  sizeof *entry);
  PUSH(&cache, entry);
  return entry->program;
}

// Creates the same kernel from the replay's program, and copies the original's arguments to it.
static cl_kernel replay_kernel(cl_kernel original, int64_t number, cl_int *status) {
  char name[4096] = "";
  cl_context context = NULL;
  backend.clGetKernelInfo(original, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
  backend.clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
  cl_kernel kernel = backend.clCreateKernel(replay_program(number, context), name, status);
  if (*status)
    *status = CL_BUILD_PROGRAM_FAILURE;
  const object *record = object_of(original);
  for (cl_uint n = 0; !*status && n < record->argument_count; n++) {
    const argument *arg = &record->arguments[n];
    if (arg->is_svm)
      *status = backend.clSetKernelArgSVMPointer(kernel, n, *(void **)arg->value);
    else
      *status =
          backend.clSetKernelArg(kernel, n, arg->backend_size, arg->has_value ? arg->value : NULL);
  }
  return kernel;
}

// Enqueues the launches so that each waits for the previous one. The last launch's event then
// covers them all, even in an out-of-order queue.
static cl_int enqueue_all(const pending_command *command, cl_kernel kernel, span launches) {
  size_t remaining = launches.size / sizeof(BackendLaunch);
  cl_event previous = NULL;
  FOR_EACH(const BackendLaunch, launch, launches) {
    cl_event launch_event = NULL;
    cl_int status = backend.clEnqueueNDRangeKernel(
        command->queue, kernel, launch->dimensions, launch->offset, launch->global_size,
        launch->local_size[0] ? launch->local_size : NULL, previous ? 1 : command->wait_count,
        previous ? &previous : command->wait_list, --remaining ? &launch_event : command->event);
    if (previous)
      backend.clReleaseEvent(previous);
    if (status)
      return status;
    previous = launch_event;
  }
  return CL_SUCCESS;
}

static cl_int launch_on_backend(const pending_command *command, cl_kernel kernel,
                                const BackendLaunches *reply) {
  if (!reply->launches.size)
    return backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                               command->wait_list, command->event);
  if (!reply->replay)
    return enqueue_all(command, kernel, reply->launches);
  cl_int status;
  cl_kernel replacement = replay_kernel(kernel, reply->replay, &status);
  if (!status)
    status = enqueue_all(command, replacement, reply->launches);
  if (replacement)
    backend.clReleaseKernel(replacement);
  return status;
}

static span sizes_of(const size_t *sizes, cl_uint dimensions) {
  return (span){sizes, sizes && dimensions <= 3 ? dimensions * sizeof *sizes : 0};
}

static void append_if_needs_check(message *to_check, cl_uint position, const argument *arg) {
  if (!arg->memory)
    return;
  MemoryArgument used = {.position = position, .memory = arg->memory->token};
  if (arg->is_svm)
    used.svm_offset = *(char **)arg->value - (char *)arg->memory->handle;
  if (used.svm_offset || arg->memory->traits.needs_launch_check)
    append(to_check, &used, sizeof used);
}

static void append_access(message *accesses, cl_uint position, const argument *arg) {
  const MemoryTraits *traits = &arg->memory->traits;
  MemoryAccess access = {.memory = arg->memory->token,
                         .buffer = arg->memory->whole->token,
                         .start = traits->start,
                         .end = traits->end,
                         .writes = arg->use.writes && !traits->is_read_only,
                         .is_copied = arg->use.is_copied,
                         .argument = position + 1};
  append(accesses, &access, sizeof access);
}

cl_int layer_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t *offset, const size_t *global, const size_t *local,
                                    cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event) {
  const char *function = "clEnqueueNDRangeKernel";
  object *record = object_of(kernel);
  if (!queue)
    return report_backend_error(function, CL_INVALID_COMMAND_QUEUE, record->token);
  COMMAND(command, function, queue, wait_count, wait_list, event);
  MESSAGE(valueless);
  MESSAGE(unset);
  MESSAGE(to_check);
  MESSAGE(null_pointers);
  for (cl_uint position = 0; position < record->argument_count; position++) {
    const argument *arg = &record->arguments[position];
    SizeOnlyArgument sized = {.position = position, .size = arg->size};
    if (!arg->is_set)
      append_number(&unset, position);
    else if (!arg->has_value)
      append(&valueless, &sized, sizeof sized);
    if (arg->memory && arg->use.is_used)
      append_access(&command.accesses, position, arg);
    else if (arg->use.is_pointer && arg->use.is_used)
      append_number(&null_pointers, position);
    append_if_needs_check(&to_check, position, arg);
  }
  ANSWER answer =
      ASK(Enqueue, .kernel = record->token, .dimensions = dimensions,
          .global_size = sizes_of(global, dimensions), .local_size = sizes_of(local, dimensions),
          .offset = sizes_of(offset, dimensions), .valueless = span_of(&valueless),
          .unset = span_of(&unset), .wait_list = command.wait_list_state,
          .null_pointers = span_of(&null_pointers));
  if (answer->status)
    return answer->status;
  const BackendLaunches *reply = &answer->backend_launches;
  if (to_check.size && reply->launches.size)
    ERROR_CODE_OF(UseMemory, .kernel = record->token, .arguments = span_of(&to_check));
  record->local_bytes = reply->local_bytes;

  command.launch = (launch_identity){record->token, record->argument_changes, answer->counter};
  flush_awaited_queues(&command);
  cl_int status = launch_on_backend(&command, kernel, reply);
  if (!status)
    record_enqueued(&command);
  return report_backend_error(function, status, record->token);
}

cl_int layer_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event) {
  size_t one = 1;
  return layer_clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list,
                                      event);
}
