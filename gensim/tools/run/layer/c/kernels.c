// Kernels and their arguments, which are kept so that a replay can be given the same ones.
#include "layer.h"

// Tells gensim of the host's kernel, or of its failure to make one. A kernel that is refused is
// released.
static cl_int introduce_kernel(cl_kernel kernel, cl_int backend_status, cl_program program,
                               const char *name) {
  size_t required[3] = {0};
  cl_ulong local_bytes = 0;
  cl_uint count = 0;
  if (kernel) {
    backend.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    backend.clGetKernelWorkGroupInfo(kernel, the_device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                     sizeof required, required, NULL);
    backend.clGetKernelWorkGroupInfo(kernel, the_device(), CL_KERNEL_LOCAL_MEM_SIZE,
                                     sizeof local_bytes, &local_bytes, NULL);
  }
  object *whole = object_of(program);
  ANSWER answer = ASK(NewKernel, .program = whole->token, .builds = whole->builds, .name = name,
                      .backend_status = backend_status,
                      .required_local = {required, sizeof required}, .local_bytes = local_bytes);
  if (kernel && answer->status) {
    backend.clReleaseKernel(kernel);
  } else if (kernel) {
    object *fresh = new_object(kernel, answer->known_kernel.token);
    fresh->arguments = allocated(count * sizeof(argument));
    fresh->argument_count = count;
    fresh->maker = 0; // gensim forgets a kernel with its program.
    fresh->parent = held(whole);
    backend.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof fresh->context, &fresh->context,
                            NULL);
    span uses = answer->known_kernel.arguments;
    for (cl_uint n = 0; n < count; n++)
      fresh->arguments[n].use = n < uses.size / sizeof(ArgumentUse)
                                    ? ((const ArgumentUse *)uses.data)[n]
                                    : answer->known_kernel.other_arguments;
  }
  return answer->status;
}

cl_kernel layer_clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret) {
  cl_int status;
  cl_kernel kernel = backend.clCreateKernel(program, name, &status);
  status = introduce_kernel(kernel, status, program, name);
  return with_status(status ? NULL : kernel, status, errcode_ret);
}

// Asks which kernels a program has, and in which order.
const Answer *listed_kernels(const char *function, cl_program program) {
  size_t count = 0, size = 0;
  backend.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
  if (count) // NVIDIA's driver crashes if it is asked for the names of no kernels.
    backend.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  char *names = allocated(size + 1);
  if (size)
    backend.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
  const object *known = object_of(program);
  const Answer *answer = ASK(ListKernels, .function = function, .program = known->token,
                             .builds = known->builds, .backend_names = names);
  free(names);
  return answer;
}

cl_int layer_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                      cl_uint *count_out) {
  const char *function = "clCreateKernelsInProgram";
  if (!program)
    return backend_returned(function, CL_INVALID_PROGRAM, 0);
  ANSWER answer = listed_kernels(function, program);
  const KernelNames *listed = &answer->kernel_names;
  if (answer->status)
    return answer->status;
  if (kernels && room < listed->number)
    return backend_returned(function, CL_INVALID_VALUE, 0);
  cl_int status = CL_SUCCESS;
  const char *name = listed->names.data;
  for (cl_uint n = 0; kernels && !status && n < listed->number; n++, name += strlen(name) + 1)
    kernels[n] = layer_clCreateKernel(program, name, &status);
  if (count_out)
    *count_out = listed->number;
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

// Says what an argument is given, as Holding in arguments.py names it.
static const char *holding(const object *kernel, size_t size, const void *value) {
  const void *handle = NULL;
  if (!value)
    return "no-value";
  if (size != sizeof handle)
    return "bytes";
  memcpy(&handle, value, sizeof handle);
  if (!handle)
    return "zeros";
  const object *known = found_object(handle);
  const char *kind = known ? known->kind : NULL;
  if (kind && known->context && known->context != kernel->context)
    return "foreign-memory";
  return kind ? kind : "bytes";
}

void let_go_of_argument(argument *kept, const char *function) {
  if (kept->memory && !kept->is_svm)
    let_go(kept->memory, function);
}

static object *memory_in(const argument *given) {
  const void *handle =
      given->has_value && given->size == sizeof handle ? *(void **)given->value : 0;
  if (given->is_svm)
    return svm_around(handle);
  object *known = handle && given->use.may_be_memory ? found_object(handle) : NULL;
  return known && known->kind && known->token ? known : NULL;
}

static void keep_argument(object *kernel, cl_uint position, size_t size, const void *value,
                          bool is_svm) {
  if (position >= kernel->argument_count)
    return;
  argument *kept = &kernel->arguments[position], before = *kept;
  if (value && size > kept->room) {
    free(kept->value);
    kept->value = allocated(size);
    kept->room = size;
  }
  if (value)
    memcpy(kept->value, value, size);
  kept->size = size;
  kept->is_set = true;
  kept->is_svm = is_svm;
  kept->has_value = value != NULL;
  kept->memory = memory_in(kept);
  if (kept->memory == before.memory)
    return;
  if (kept->memory && !is_svm)
    held(kept->memory);
  let_go_of_argument(&before, "clSetKernelArg");
}

cl_int layer_clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
  object *known = object_of(kernel);
  ANSWER answer = ASK(SetArgument, .kernel = known->token, .position = position, .size = size,
                      .holds = holding(known, size, value));
  cl_int status = answer->status;
  size_t backend_size =
      answer->backend_argument.size ? (size_t)answer->backend_argument.size : size;
  if (!status)
    status = backend_returned("clSetKernelArg",
                              backend.clSetKernelArg(kernel, position, backend_size, value),
                              known->token);
  if (!status)
    keep_argument(known, position, size, value, false);
  if (!status && position < known->argument_count)
    known->arguments[position].backend_size = backend_size;
  return status;
}

cl_int layer_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint position, const void *pointer) {
  const char *function = "clSetKernelArgSVMPointer";
  object *known = object_of(kernel);
  cl_int status =
      STATUS_OF(SetArgument, .kernel = known->token, .position = position, .size = sizeof pointer,
                .holds = svm_around(pointer) ? "svm" : "stray-pointer");
  if (!status)
    status = backend_returned(function, backend.clSetKernelArgSVMPointer(kernel, position, pointer),
                              known->token);
  if (!status)
    keep_argument(known, position, sizeof pointer, &pointer, true);
  return status;
}

cl_int layer_clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                                 const void *value) {
  const char *function = "clSetKernelExecInfo";
  cl_int status = ENTER(function);
  return status ? status
                : backend_returned(function, backend.clSetKernelExecInfo(kernel, name, size, value),
                                   0);
}
