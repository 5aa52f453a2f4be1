// Programs: their sources and binaries, and their builds, which Beignet's compiler has to pass
// before the host's.
#include "layer.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

typedef void (*program_notify)(cl_program, void *);

static void replace_text(char **place, const char *text) {
  free(*place);
  *place = text ? copy_of(text, strlen(text) + 1) : NULL;
}

static const char *backend_extensions(void) {
  static char names[16384];
  cl_device_id device = the_device();
  LOCKED;
  if (!*names)
    backend.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof names - 1, names, NULL);
  return names;
}

cl_program layer_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                           const size_t *lengths, cl_int *errcode_ret) {
  MESSAGE(text);
  cl_int status = count && strings ? CL_SUCCESS : CL_INVALID_VALUE;
  bool has_ended = false, loses_strings = false;
  for (cl_uint n = 0; !status && n < count; n++) {
    if (!strings[n]) {
      status = CL_INVALID_VALUE;
    } else if (has_ended) {
      loses_strings |= *strings[n] != 0;
    } else {
      size_t given = lengths && lengths[n] ? lengths[n] : strlen(strings[n]);
      append(&text, strings[n], strnlen(strings[n], given));
      has_ended = strnlen(strings[n], given) < given;
    }
  }
  if (status)
    return with_status(NULL, backend_returned("clCreateProgramWithSource", status, 0), errcode_ret);
  append(&text, "", 1);
  ANSWER answer = ASK(NewSource, .text = text.data, .backend_extensions = backend_extensions(),
                      .loses_strings = loses_strings);
  cl_program program = backend.clCreateProgramWithSource(
      context, 1, (const char *[]){answer->backend_source.text}, NULL, &status);
  if (program)
    replace_text(&new_object(program, answer->backend_source.token)->source, text.data);
  return with_status(program, backend_returned("clCreateProgramWithSource", status, 0),
                     errcode_ret);
}

cl_program layer_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const size_t *lengths,
                                           const unsigned char **binaries, cl_int *statuses,
                                           cl_int *errcode_ret) {
  const char *function = "clCreateProgramWithBinary";
  if (count != 1 || !lengths || !binaries || !*binaries || !*lengths)
    return with_status(NULL, backend_returned(function, CL_INVALID_VALUE, 0), errcode_ret);
  ANSWER answer =
      ASK(LoadBinary, .binary = {*binaries, *lengths}, .backend_extensions = backend_extensions());
  size_t backend_size = answer->backend_binary.size;
  cl_int status;
  cl_program program = backend.clCreateProgramWithBinary(context, count, devices, &backend_size,
                                                         binaries, statuses, &status);
  if (program)
    new_object(program, answer->backend_binary.token);
  return with_status(program, backend_returned(function, status, 0), errcode_ret);
}

cl_program layer_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                   const cl_device_id *devices, const char *names,
                                                   cl_int *errcode_ret) {
  (void)context, (void)count, (void)devices, (void)names;
  return with_status(NULL, ENTER("clCreateProgramWithBuiltInKernels"), errcode_ret);
}

cl_int layer_clRetainProgram(cl_program program) {
  add_reference(object_of(program));
  return backend.clRetainProgram(program);
}

cl_int layer_clReleaseProgram(cl_program program) {
  drop_reference(object_of(program), "clReleaseProgram");
  return backend.clReleaseProgram(program);
}

// Tells gensim how the host's own build ended. Its answer may ask for another try.
static const Answer *backend_built(const char *function, cl_program program, int64_t token,
                                   cl_int status) {
  size_t size = 0;
  if (status && program)
    backend.clGetProgramBuildInfo(program, the_device(), CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = allocated(size + 1);
  if (size)
    backend.clGetProgramBuildInfo(program, the_device(), CL_PROGRAM_BUILD_LOG, size, log, NULL);
  const Answer *answer =
      ASK(BackendReturned, .function = function, .status = status, .program = token, .log = log);
  if (status && program && !answer->backend_build.is_attempted) // Only this log tells why.
    replace_text(&object_of(program)->log, log);
  free(log);
  return answer;
}

// Makes the host's `call`, which takes `backend_options`, for as long as gensim gives other
// options.
#define BACKEND_BUILD(call)                                                                        \
  ({                                                                                               \
    cl_int status;                                                                                 \
    int64_t token = answer->backend_build.token;                                                   \
    do {                                                                                           \
      const char *backend_options = answer->backend_build.options;                                 \
      status = call;                                                                               \
      release(&answer);                                                                            \
      answer = backend_built(function, program, token, status);                                    \
    } while (answer->backend_build.is_attempted);                                                  \
    status;                                                                                        \
  })

static void keep_verdict(object *program, const Answer *answer) {
  program->is_rejected = answer->status != CL_SUCCESS;
  replace_text(&program->log, answer->backend_build.log);
}

// Lets Beignet's compiler try a build, and keeps the program's options and its log.
static const Answer *ask_compiler(Build call, cl_program program) {
  char folder[PATH_MAX];
  object *known = object_of(program);
  MESSAGE(variables);
  for (char **each = environ; each && *each; each++)
    if (!strncmp(*each, "OCL_", 4))
      append_text(&variables, *each);
  call.program = known->token;
  call.references = known->references;
  struct sigaction children;
  sigaction(SIGCHLD, NULL, &children);
  call.ignores_children = children.sa_handler == SIG_IGN || children.sa_flags & SA_NOCLDWAIT;
  call.folder = getcwd(folder, sizeof folder);
  call.variables = span_of(&variables);
  MESSAGE(question);
  begin_call(&question, PLACE_OF_Build);
  put_Build(&question, &call);
  const Answer *answer = ask(&question);
  if (!answer->backend_build.is_attempted) // The call was refused, and the program is as it was.
    return answer;
  known->builds++;
  replace_text(&known->options, call.options ? call.options : "");
  keep_verdict(known, answer);
  return answer;
}

// A failure returns before the callback, as in Beignet.
static cl_int after_callback(cl_int status, cl_program program, program_notify notify, void *data) {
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
  return after_callback(status, program, notify, data);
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
  return after_callback(status, program, notify, data);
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
    return with_status(NULL, answer->status, errcode_ret);
  // Beignet takes no devices for all of them, which some hosts do not.
  cl_device_id device = the_device();
  bool is_for_all = !count && !devices;
  // The host links it either way, as the log needs a program to belong to.
  cl_int status;
  cl_program program =
      backend.clLinkProgram(context, is_for_all ? 1 : count, is_for_all ? &device : devices,
                            reply->options, input_count, inputs, NULL, NULL, &status);
  if (program)
    keep_verdict(new_object(program, reply->token), answer);
  if (answer->status) {
    status = answer->status;
  } else {
    ANSWER told = backend_built("clLinkProgram", program, reply->token, status);
  }
  if (notify)
    notify(program, data);
  return with_status(program, status, errcode_ret);
}

cl_int layer_clGetProgramBuildInfo(cl_program program, cl_device_id device,
                                   cl_program_build_info name, size_t room, void *value,
                                   size_t *size_out) {
  const object *known = object_of(program);
  cl_build_status failed = CL_BUILD_ERROR;
  cl_int status = STATUS_OF(Query, .function = "clGetProgramBuildInfo", .code = name);
  if (status)
    return status;
  if (known->log && name == CL_PROGRAM_BUILD_LOG)
    return give_value(text_span(known->log), room, value, size_out);
  if (known->is_rejected && name == CL_PROGRAM_BUILD_STATUS)
    return give_value((span){&failed, sizeof failed}, room, value, size_out);
  if (known->options && name == CL_PROGRAM_BUILD_OPTIONS)
    return give_value(text_span(known->options), room, value, size_out);
  return backend.clGetProgramBuildInfo(program, device, name, room, value, size_out);
}

cl_int layer_clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                              size_t *size_out) {
  const object *known = object_of(program);
  cl_int status = STATUS_OF(Query, .function = "clGetProgramInfo", .code = name);
  if (status)
    return status;
  if (known->source && name == CL_PROGRAM_SOURCE)
    return give_value(text_span(known->source), room, value, size_out);
  if (known->builds && name == CL_PROGRAM_KERNEL_NAMES) {
    ANSWER answer = listed_kernels("clGetProgramInfo", program);
    return give_value(text_span(answer->kernel_names.joined), room, value, size_out);
  }
  status = backend.clGetProgramInfo(program, name, room, value, size_out);
  if (status || !value || (name != CL_PROGRAM_BINARIES && name != CL_PROGRAM_BINARY_SIZES))
    return status;
  size_t size = 0;
  backend.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  ANSWER answer = ASK(GiveBinary, .program = known->token);
  span trailer = answer->binary_trailer.content;
  if (size && name == CL_PROGRAM_BINARY_SIZES)
    *(size_t *)value += trailer.size;
  else if (size && *(char **)value)
    memcpy(*(char **)value + size, trailer.data, trailer.size);
  return status;
}
