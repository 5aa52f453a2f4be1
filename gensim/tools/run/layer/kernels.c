// Kernels and their arguments, which are kept so that a replay can be given the same ones.
#include "layer.h"

// Tells gensim of the host's kernel, or of its failure to make one. A kernel that is refused is
// released.
static cl_int introduce_kernel(cl_kernel kernel, cl_int hosts_status, cl_program program,
                               const char *name) {
  size_t required[3] = {0};
  cl_ulong local_bytes = 0;
  cl_uint count = 0;
  if (kernel) {
    host.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    host.clGetKernelWorkGroupInfo(kernel, the_device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                  sizeof required, required, NULL);
    host.clGetKernelWorkGroupInfo(kernel, the_device(), CL_KERNEL_LOCAL_MEM_SIZE,
                                  sizeof local_bytes, &local_bytes, NULL);
  }
  object *whole = object_of(program);
  ANSWER answer = ASK(NewKernel, .program = whole->token, .builds = whole->builds, .name = name,
                      .hosts_status = hosts_status, .required_local = {required, sizeof required},
                      .local_bytes = local_bytes);
  if (kernel && answer->status) {
    host.clReleaseKernel(kernel);
  } else if (kernel) {
    object *fresh = new_object(kernel, answer->known_kernel.token);
    fresh->arguments = allocated(count * sizeof(argument));
    fresh->argument_count = count;
    fresh->whole = whole;
    __atomic_add_fetch(&whole->references, 1, __ATOMIC_RELAXED);
  }
  return answer->status;
}

cl_kernel layer_clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret) {
  cl_int status;
  cl_kernel kernel = host.clCreateKernel(program, name, &status);
  status = introduce_kernel(kernel, status, program, name);
  return with_status(status ? NULL : kernel, status, errcode_ret);
}

cl_int layer_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                      cl_uint *count_out) {
  cl_uint count = 0;
  cl_uint kept = 0;
  cl_int status = host.clCreateKernelsInProgram(program, room, kernels, &count);
  for (cl_uint n = 0; !status && kernels && n < count; n++) {
    char name[4096] = "";
    host.clGetKernelInfo(kernels[n], CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (!introduce_kernel(kernels[n], CL_SUCCESS, program, name))
      kernels[kept++] = kernels[n];
  }
  if (count_out)
    *count_out = kernels ? kept : count;
  // After a failed build, the failure is known already.
  return object_of(program)->log ? status : host_returned("clCreateKernelsInProgram", status, 0);
}

cl_int layer_clRetainKernel(cl_kernel kernel) {
  __atomic_add_fetch(&object_of(kernel)->references, kernel != NULL, __ATOMIC_RELAXED);
  return host.clRetainKernel(kernel);
}

cl_int layer_clReleaseKernel(cl_kernel kernel) {
  drop_reference(object_of(kernel));
  return host.clReleaseKernel(kernel);
}

// Says what an argument is given, as Holding in arguments.py names it.
static const char *holding(size_t size, const void *value) {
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
  return kind ? kind : "bytes";
}

static void keep_argument(object *kernel, cl_uint position, size_t size, const void *value,
                          bool is_svm) {
  if (position >= kernel->argument_count)
    return;
  argument *kept = &kernel->arguments[position];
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
  const void *handle = value && size == sizeof handle ? *(void **)kept->value : NULL;
  kept->memory = is_svm ? svm_around(handle) : handle ? found_object(handle) : NULL;
  if (kept->memory && !is_svm && !(kept->memory->kind && kept->memory->token))
    kept->memory = NULL;
}

cl_int layer_clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
  object *known = object_of(kernel);
  cl_int status = STATUS_OF(SetArgument, .kernel = known->token, .position = position, .size = size,
                            .holds = holding(size, value));
  if (!status)
    status = host_returned("clSetKernelArg", host.clSetKernelArg(kernel, position, size, value),
                           known->token);
  if (!status)
    keep_argument(known, position, size, value, false);
  return status;
}

cl_int layer_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint position, const void *pointer) {
  const char *function = "clSetKernelArgSVMPointer";
  object *known = object_of(kernel);
  cl_int status =
      STATUS_OF(SetArgument, .kernel = known->token, .position = position, .size = sizeof pointer,
                .holds = svm_around(pointer) ? "svm" : "stray-pointer");
  if (!status)
    status = host_returned(function, host.clSetKernelArgSVMPointer(kernel, position, pointer),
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
                : host_returned(function, host.clSetKernelExecInfo(kernel, name, size, value), 0);
}
