// Kernels and their arguments, which are kept so that a replay can be given the same ones.
#include "layer.h"

// Tells gensim of the host's kernel, or of its failure to make one. A kernel that is refused is
// released.
static cl_int introduced(cl_kernel kernel, cl_int hosts_status, cl_program program,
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
    object *it = renewed(kernel, answer->token);
    it->arguments = allocated(count * sizeof(argument));
    it->argument_count = count;
    it->whole = whole;
    __atomic_add_fetch(&whole->references, 1, __ATOMIC_RELAXED);
  }
  return answer->status;
}

cl_kernel layer_clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret) {
  cl_int status;
  cl_kernel kernel = host.clCreateKernel(program, name, &status);
  status = introduced(kernel, status, program, name);
  return made(status ? NULL : kernel, status, errcode_ret);
}

cl_int layer_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                      cl_uint *count_out) {
  cl_uint count = 0;
  cl_uint kept = 0;
  cl_int status = host.clCreateKernelsInProgram(program, room, kernels, &count);
  for (cl_uint n = 0; !status && kernels && n < count; n++) {
    char name[4096] = "";
    host.clGetKernelInfo(kernels[n], CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (!introduced(kernels[n], CL_SUCCESS, program, name))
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

static const char *holding(size_t size, const void *value) {
  const void *handle = NULL;
  if (!value)
    return "no-value";
  if (size != sizeof handle)
    return "bytes";
  memcpy(&handle, value, sizeof handle);
  if (!handle)
    return "zeros";
  const object *it = found_object(handle);
  const char *kind = it ? it->kind : NULL;
  return kind ? kind : "bytes";
}

static void keep(object *kernel, cl_uint position, size_t size, const void *value, bool is_svm) {
  if (position >= kernel->argument_count)
    return;
  argument *it = &kernel->arguments[position];
  if (value && size > it->room) {
    free(it->value);
    it->value = allocated(size);
    it->room = size;
  }
  if (value)
    memcpy(it->value, value, size);
  it->size = size;
  it->is_set = true;
  it->is_svm = is_svm;
  it->has_value = value != NULL;
  const void *handle = value && size == sizeof handle ? *(void **)it->value : NULL;
  it->memory = is_svm ? svm_around(handle) : handle ? found_object(handle) : NULL;
  if (it->memory && !is_svm && !(it->memory->kind && it->memory->token))
    it->memory = NULL;
}

cl_int layer_clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
  object *it = object_of(kernel);
  cl_int status = STATUS_OF(SetArgument, .kernel = it->token, .position = position, .size = size,
                            .holds = holding(size, value));
  if (!status)
    status = host_returned("clSetKernelArg", host.clSetKernelArg(kernel, position, size, value),
                           it->token);
  if (!status)
    keep(it, position, size, value, false);
  return status;
}

cl_int layer_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint position, const void *pointer) {
  const char *function = "clSetKernelArgSVMPointer";
  object *it = object_of(kernel);
  ENTER(function);
  cl_int status =
      STATUS_OF(SetArgument, .kernel = it->token, .position = position, .size = sizeof pointer,
                .holds = svm_around(pointer) ? "svm" : "stray-pointer");
  if (!status)
    status = host_returned(function, host.clSetKernelArgSVMPointer(kernel, position, pointer),
                           it->token);
  if (!status)
    keep(it, position, sizeof pointer, &pointer, true);
  return status;
}
