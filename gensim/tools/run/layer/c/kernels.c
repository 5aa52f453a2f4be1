// Kernels and their arguments. The layer stores the arguments so that it can set them again on a
// replay's kernel (see launches.c).
#include "layer.h"

// Reports a kernel that the backend created, or failed to create, to gensim. Releases the kernel if
// gensim refuses it.
static cl_int register_kernel(cl_kernel kernel, cl_int backend_status, cl_program program,
                              const char *name) {
  size_t required[3] = {0};
  cl_ulong local_bytes = 0;
  cl_uint count = 0;
  if (kernel) {
    backend.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    backend.clGetKernelWorkGroupInfo(kernel, backend_device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                     sizeof required, required, NULL);
    backend.clGetKernelWorkGroupInfo(kernel, backend_device(), CL_KERNEL_LOCAL_MEM_SIZE,
                                     sizeof local_bytes, &local_bytes, NULL);
  }
  object *program_record = object_of(program);
  ANSWER answer = ASK(NewKernel, .program = program_record->token, .builds = program_record->builds,
                      .name = name, .backend_status = backend_status,
                      .required_local = {required, sizeof required}, .local_bytes = local_bytes);
  if (kernel && answer->status) {
    backend.clReleaseKernel(kernel);
  } else if (kernel) {
    object *kernel_record = new_object(kernel, answer->kernel_token.token);
    kernel_record->arguments = checked_calloc(count * sizeof(argument));
    kernel_record->argument_count = count;
    kernel_record->creator_pid =
        0; // No release is reported, as gensim drops a kernel with its program.
    kernel_record->parent = retain_dependency(program_record);
    backend.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof kernel_record->context,
                            &kernel_record->context, NULL);
    span uses = answer->kernel_token.arguments;
    for (cl_uint n = 0; n < count; n++)
      kernel_record->arguments[n].use = n < uses.size / sizeof(ArgumentUse)
                                            ? ((const ArgumentUse *)uses.data)[n]
                                            : answer->kernel_token.other_arguments;
  }
  return answer->status;
}

cl_kernel layer_clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret) {
  cl_int status;
  cl_kernel kernel = backend.clCreateKernel(program, name, &status);
  status = register_kernel(kernel, status, program, name);
  return with_error_code(status ? NULL : kernel, status, errcode_ret);
}

// Asks gensim for the names of a program's kernels, in Beignet's order.
const Answer *list_kernels(const char *function, cl_program program) {
  size_t count = 0, size = 0;
  backend.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
  // NVIDIA's driver crashes if asked for the kernel names of a program that has no kernels.
  if (count)
    backend.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  char *names = checked_calloc(size + 1);
  if (size)
    backend.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
  const object *record = object_of(program);
  const Answer *answer = ASK(ListKernels, .function = function, .program = record->token,
                             .builds = record->builds, .backend_names = names);
  free(names);
  return answer;
}

cl_int layer_clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                      cl_uint *count_out) {
  const char *function = "clCreateKernelsInProgram";
  if (!program)
    return report_backend_error(function, CL_INVALID_PROGRAM, 0);
  ANSWER answer = list_kernels(function, program);
  const KernelNames *kernel_list = &answer->kernel_names;
  if (answer->status)
    return answer->status;
  if (kernels && capacity < kernel_list->number)
    return report_backend_error(function, CL_INVALID_VALUE, 0);
  cl_int status = CL_SUCCESS;
  const char *name = kernel_list->names.data;
  for (cl_uint n = 0; kernels && !status && n < kernel_list->number; n++, name += strlen(name) + 1)
    kernels[n] = layer_clCreateKernel(program, name, &status);
  if (count_out)
    *count_out = kernel_list->number;
  return status;
}

cl_int layer_clRetainKernel(cl_kernel kernel) {
  add_reference(object_of(kernel));
  return backend.clRetainKernel(kernel);
}

cl_int layer_clReleaseKernel(cl_kernel kernel) {
  drop_reference(object_of(kernel), "clReleaseKernel");
  return backend.clReleaseKernel(kernel);
}

// Classifies the value of a kernel argument, as one of the values of Holding in arguments.py.
static const char *classify_argument(const object *kernel, size_t size, const void *value) {
  const void *handle = NULL;
  if (!value)
    return "no-value";
  if (size != sizeof handle)
    return "bytes";
  memcpy(&handle, value, sizeof handle);
  if (!handle)
    return "zeros";
  const object *record = find_object(handle);
  const char *kind = record ? record->kind : NULL;
  if (kind && record->context && record->context != kernel->context)
    return "foreign-memory";
  return kind ? kind : "bytes";
}

void release_argument(argument *stored, const char *function) {
  if (stored->memory && !stored->is_svm)
    release_dependency(stored->memory, function);
}

static object *memory_of_argument(const argument *arg) {
  const void *handle = arg->has_value && arg->size == sizeof handle ? *(void **)arg->value : 0;
  if (arg->is_svm)
    return find_svm_allocation(handle);
  object *record = handle && arg->use.may_be_memory ? find_object(handle) : NULL;
  return record && record->kind && record->token ? record : NULL;
}

static void store_argument(object *kernel, cl_uint position, size_t size, const void *value,
                           bool is_svm) {
  if (position >= kernel->argument_count)
    return;
  argument *stored = &kernel->arguments[position], previous = *stored;
  if (size != stored->size || !value != !stored->has_value ||
      (value && memcmp(stored->value, value, size)))
    kernel->argument_changes++;
  if (value && size > stored->capacity) {
    free(stored->value);
    stored->value = checked_calloc(size);
    stored->capacity = size;
  }
  if (value)
    memcpy(stored->value, value, size);
  stored->size = size;
  stored->is_set = true;
  stored->is_svm = is_svm;
  stored->has_value = value != NULL;
  stored->memory = memory_of_argument(stored);
  if (stored->memory == previous.memory)
    return;
  if (stored->memory && !is_svm)
    retain_dependency(stored->memory);
  release_argument(&previous, "clSetKernelArg");
}

cl_int layer_clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
  object *record = object_of(kernel);
  ANSWER answer = ASK(SetArgument, .kernel = record->token, .position = position, .size = size,
                      .holds = classify_argument(record, size, value));
  cl_int status = answer->status;
  size_t backend_size =
      answer->backend_argument.size ? (size_t)answer->backend_argument.size : size;
  if (!status)
    status = report_backend_error("clSetKernelArg",
                                  backend.clSetKernelArg(kernel, position, backend_size, value),
                                  record->token);
  if (!status)
    store_argument(record, position, size, value, false);
  if (!status && position < record->argument_count)
    record->arguments[position].backend_size = backend_size;
  return status;
}

cl_int layer_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint position, const void *pointer) {
  const char *function = "clSetKernelArgSVMPointer";
  object *record = object_of(kernel);
  cl_int status = ERROR_CODE_OF(SetArgument, .kernel = record->token, .position = position,
                                .size = sizeof pointer,
                                .holds = find_svm_allocation(pointer) ? "svm" : "stray-pointer");
  if (!status)
    status = report_backend_error(
        function, backend.clSetKernelArgSVMPointer(kernel, position, pointer), record->token);
  if (!status)
    store_argument(record, position, sizeof pointer, &pointer, true);
  return status;
}

cl_int layer_clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                                 const void *value) {
  const char *function = "clSetKernelExecInfo";
  cl_int status = CHECK_FUNCTION(function);
  return status ? status
                : report_backend_error(function,
                                       backend.clSetKernelExecInfo(kernel, name, size, value), 0);
}
