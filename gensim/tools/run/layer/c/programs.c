// OpenCL programs: sources, binaries and builds. A build must pass Beignet's compiler before it
// goes to the backend's compiler.
#include "layer.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

typedef void (*program_notify)(cl_program, void *);

static void replace_text(char **slot, const char *text) {
  free(*slot);
  *slot = text ? duplicate_bytes(text, strlen(text) + 1) : NULL;
}

static const char *backend_extensions(void) {
  static char names[16384];
  cl_device_id device = backend_device();
  LOCKED;
  if (!*names)
    backend.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof names - 1, names, NULL);
  return names;
}

cl_program layer_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                           const size_t *lengths, cl_int *errcode_ret) {
  MESSAGE(text);
  cl_int status = count && strings ? CL_SUCCESS : CL_INVALID_VALUE;
  bool has_seen_nul = false, loses_strings = false;
  for (cl_uint n = 0; !status && n < count; n++) {
    if (!strings[n]) {
      status = CL_INVALID_VALUE;
    } else if (has_seen_nul) {
      loses_strings |= *strings[n] != 0;
    } else {
      size_t length = lengths && lengths[n] ? lengths[n] : strlen(strings[n]);
      append(&text, strings[n], strnlen(strings[n], length));
      has_seen_nul = strnlen(strings[n], length) < length;
    }
  }
  if (status)
    return with_error_code(NULL, report_backend_error("clCreateProgramWithSource", status, 0),
                           errcode_ret);
  append(&text, "", 1);
  ANSWER answer = ASK(NewSource, .text = text.data, .backend_extensions = backend_extensions(),
                      .loses_strings = loses_strings);
  cl_program program = backend.clCreateProgramWithSource(
      context, 1, (const char *[]){answer->backend_source.text}, NULL, &status);
  if (program)
    replace_text(&new_object(program, answer->backend_source.token)->source, text.data);
  return with_error_code(program, report_backend_error("clCreateProgramWithSource", status, 0),
                         errcode_ret);
}

cl_program layer_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const size_t *lengths,
                                           const unsigned char **binaries, cl_int *statuses,
                                           cl_int *errcode_ret) {
  const char *function = "clCreateProgramWithBinary";
  if (count != 1 || !lengths || !binaries || !*binaries || !*lengths)
    return with_error_code(NULL, report_backend_error(function, CL_INVALID_VALUE, 0), errcode_ret);
  ANSWER answer =
      ASK(LoadBinary, .binary = {*binaries, *lengths}, .backend_extensions = backend_extensions());
  if (answer->status)
    return with_error_code(NULL, answer->status, errcode_ret);
  size_t backend_size = answer->backend_binary.size;
  cl_int status;
  cl_program program = backend.clCreateProgramWithBinary(context, count, devices, &backend_size,
                                                         binaries, statuses, &status);
  if (program)
    new_object(program, answer->backend_binary.token);
  return with_error_code(program, report_backend_error(function, status, 0), errcode_ret);
}

cl_program layer_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                   const cl_device_id *devices, const char *names,
                                                   cl_int *errcode_ret) {
  (void)context, (void)count, (void)devices, (void)names;
  return with_error_code(NULL, CHECK_FUNCTION("clCreateProgramWithBuiltInKernels"), errcode_ret);
}

cl_int layer_clRetainProgram(cl_program program) {
  add_reference(object_of(program));
  return backend.clRetainProgram(program);
}

cl_int layer_clReleaseProgram(cl_program program) {
  drop_reference(object_of(program), "clReleaseProgram");
  return backend.clReleaseProgram(program);
}

// Reports the result of the backend's build to gensim. The answer may ask for another attempt.
static const Answer *report_backend_build(const char *function, cl_program program, int64_t token,
                                          cl_int status) {
  size_t size = 0;
  if (status && program)
    backend.clGetProgramBuildInfo(program, backend_device(), CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = checked_calloc(size + 1);
  if (size)
    backend.clGetProgramBuildInfo(program, backend_device(), CL_PROGRAM_BUILD_LOG, size, log, NULL);
  const Answer *answer =
      ASK(BackendReturned, .function = function, .status = status, .program = token, .log = log);
  // Only the backend's log explains the failure, so show it to the program.
  if (status && program && !answer->backend_build.is_attempted)
    replace_text(&object_of(program)->log, log);
  free(log);
  return answer;
}

// Evaluates `call`, a backend build that uses `backend_options`, and repeats it for as long as
// gensim answers with other options.
#define BACKEND_BUILD(call)                                                                        \
  ({                                                                                               \
    cl_int status;                                                                                 \
    int64_t token = answer->backend_build.token;                                                   \
    do {                                                                                           \
      const char *backend_options = answer->backend_build.options;                                 \
      status = call;                                                                               \
      release_answer(&answer);                                                                     \
      answer = report_backend_build(function, program, token, status);                             \
    } while (answer->backend_build.is_attempted);                                                  \
    status;                                                                                        \
  })

static void store_build_result(object *program, const Answer *answer) {
  program->is_rejected = answer->status != CL_SUCCESS;
  replace_text(&program->log, answer->backend_build.log);
}

// Asks gensim to build the program with Beignet's compiler, and stores the options and the log.
static const Answer *ask_compiler(Build call, cl_program program) {
  char folder[PATH_MAX];
  object *record = object_of(program);
  MESSAGE(variables);
  for (char **variable = environ; variable && *variable; variable++)
    if (!strncmp(*variable, "OCL_", 4))
      append_text(&variables, *variable);
  call.program = record->token;
  call.references = record->references;
  struct sigaction sigchld_action;
  sigaction(SIGCHLD, NULL, &sigchld_action);
  call.ignores_children =
      sigchld_action.sa_handler == SIG_IGN || sigchld_action.sa_flags & SA_NOCLDWAIT;
  call.folder = getcwd(folder, sizeof folder);
  call.variables = span_of(&variables);
  MESSAGE(request);
  begin_call(&request, INDEX_OF_Build);
  put_Build(&request, &call);
  const Answer *answer = ask(&request);
  if (!answer->backend_build.is_attempted) // The call was refused, so the program is unchanged.
    return answer;
  record->builds++;
  replace_text(&record->options, call.options ? call.options : "");
  store_build_result(record, answer);
  return answer;
}

// Calls the program's callback after a successful build. As in Beignet, a failed build skips it.
static cl_int notify_on_success(cl_int status, cl_program program, program_notify notify,
                                void *data) {
  if (!status && notify)
    notify(program, data);
  return status;
}

cl_int layer_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_notify notify, void *data) {
  const char *function = "clBuildProgram";
  ANSWER answer = ask_compiler((Build){.function = function, .options = options}, program);
  if (answer->status)
    return answer->status;
  cl_int status = BACKEND_BUILD(
      backend.clBuildProgram(program, count, devices, backend_options, NULL, notify ? NULL : data));
  return notify_on_success(status, program, notify, data);
}

cl_int layer_clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, program_notify notify, void *data) {
  const char *function = "clCompileProgram";
  MESSAGE(all_names);
  MESSAGE(tokens);
  for (cl_uint n = 0; headers && names && n < header_count && names[n]; n++) {
    append_text(&all_names, names[n]);
    append_number(&tokens, object_of(headers[n])->token);
  }
  Build call = {.function = function,
                .options = options,
                .header_names = span_of(&all_names),
                .headers = span_of(&tokens)};
  ANSWER answer = ask_compiler(call, program);
  if (answer->status)
    return answer->status;
  cl_int status =
      BACKEND_BUILD(backend.clCompileProgram(program, count, devices, backend_options, header_count,
                                             headers, names, NULL, notify ? NULL : data));
  return notify_on_success(status, program, notify, data);
}

cl_program layer_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               program_notify notify, void *data, cl_int *errcode_ret) {
  MESSAGE(tokens);
  for (cl_uint n = 0; inputs && n < input_count; n++)
    append_number(&tokens, object_of(inputs[n])->token);
  ANSWER answer = ASK(LinkPrograms, .options = options, .programs = span_of(&tokens));
  const BackendBuild *reply = &answer->backend_build;
  if (!reply->is_attempted)
    return with_error_code(NULL, answer->status, errcode_ret);
  // Beignet treats an empty device list as all devices, but some backends do not.
  cl_device_id device = backend_device();
  bool uses_all_devices = !count && !devices;
  // Link on the backend even if Beignet's link failed, because the log needs a program object.
  cl_int status;
  cl_program program = backend.clLinkProgram(context, uses_all_devices ? 1 : count,
                                             uses_all_devices ? &device : devices, reply->options,
                                             input_count, inputs, NULL, NULL, &status);
  if (program)
    store_build_result(new_object(program, reply->token), answer);
  if (answer->status) {
    status = answer->status;
  } else {
    ANSWER unused = report_backend_build("clLinkProgram", program, reply->token, status);
  }
  if (notify)
    notify(program, data);
  return with_error_code(program, status, errcode_ret);
}

cl_int layer_clGetProgramBuildInfo(cl_program program, cl_device_id device,
                                   cl_program_build_info name, size_t capacity, void *value,
                                   size_t *size_out) {
  const object *record = object_of(program);
  cl_build_status failed = CL_BUILD_ERROR;
  cl_int status = ERROR_CODE_OF(Query, .function = "clGetProgramBuildInfo", .code = name);
  if (status)
    return status;
  if (record->log && name == CL_PROGRAM_BUILD_LOG)
    return copy_query_result(text_span(record->log), capacity, value, size_out);
  if (record->is_rejected && name == CL_PROGRAM_BUILD_STATUS)
    return copy_query_result((span){&failed, sizeof failed}, capacity, value, size_out);
  if (record->options && name == CL_PROGRAM_BUILD_OPTIONS)
    return copy_query_result(text_span(record->options), capacity, value, size_out);
  return backend.clGetProgramBuildInfo(program, device, name, capacity, value, size_out);
}

cl_int layer_clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity,
                              void *value, size_t *size_out) {
  const object *record = object_of(program);
  cl_int status = ERROR_CODE_OF(Query, .function = "clGetProgramInfo", .code = name);
  if (status)
    return status;
  if (record->source && name == CL_PROGRAM_SOURCE)
    return copy_query_result(text_span(record->source), capacity, value, size_out);
  if (record->builds && name == CL_PROGRAM_KERNEL_NAMES) {
    ANSWER answer = list_kernels("clGetProgramInfo", program);
    return copy_query_result(text_span(answer->kernel_names.joined), capacity, value, size_out);
  }
  status = backend.clGetProgramInfo(program, name, capacity, value, size_out);
  if (status || !value || (name != CL_PROGRAM_BINARIES && name != CL_PROGRAM_BINARY_SIZES))
    return status;
  size_t size = 0;
  backend.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  ANSWER answer = ASK(GetBinaryTrailer, .program = record->token);
  span trailer = answer->binary_trailer.content;
  if (size && name == CL_PROGRAM_BINARY_SIZES)
    *(size_t *)value += trailer.size;
  else if (size && *(char **)value)
    memcpy(*(char **)value + size, trailer.data, trailer.size);
  return status;
}
