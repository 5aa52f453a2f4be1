// A layer that acts as NVIDIA's driver does: a program's handle is free once the program has been
// released, though its kernels live on, and the next buffer gets that address.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

typedef struct {
  void *real;
  int references;
} proxy;

static cl_icd_dispatch host, layer;
static proxy proxies[16];

static void *wrapped(void *real) {
  proxy *free_one = proxies;
  while (free_one->references)
    free_one++;
  *free_one = (proxy){real, 1};
  return free_one;
}

static void *real(const void *handle) {
  const proxy *given = handle;
  return given >= proxies && given < proxies + 16 ? given->real : (void *)handle;
}

static cl_int retain(proxy *handle) {
  return handle->references++, CL_SUCCESS;
}

static cl_int release(proxy *handle) {
  return handle->references--, CL_SUCCESS;
}

static void *create_program(cl_context context, cl_uint count, const char **texts,
                            const size_t *lengths, cl_int *status) {
  return wrapped(host.clCreateProgramWithSource(context, count, texts, lengths, status));
}

static cl_int build(void *program, cl_uint count, const void *devices, const char *options,
                    void *notify, void *data) {
  return host.clBuildProgram(real(program), count, devices, options, notify, data);
}

static cl_kernel create_kernel(void *program, const char *name, cl_int *status) {
  return host.clCreateKernel(real(program), name, status);
}

static void *create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *pointer,
                           cl_int *status) {
  return wrapped(host.clCreateBuffer(context, flags, size, pointer, status));
}

static cl_int ask_memory(void *memory, cl_uint name, size_t room, void *value, size_t *size) {
  return host.clGetMemObjectInfo(real(memory), name, room, value, size);
}

static cl_int set_argument(cl_kernel kernel, cl_uint position, size_t size, void *const *value) {
  return host.clSetKernelArg(kernel, position, size, &(void *){real(*value)});
}

static cl_int do_nothing(void) {
  return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  return memcpy(value, &(cl_uint){CL_LAYER_API_VERSION_100}, sizeof(cl_uint)), CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next, cl_uint *own_count,
                   const cl_icd_dispatch **own) {
  size_t most = sizeof layer / sizeof(void *);
  *own_count = count < most ? count : most;
  memcpy(&host, next, *own_count * sizeof(void *));
  layer = host;
  layer.clCreateProgramWithSource = (void *)create_program;
  layer.clBuildProgram = (void *)build;
  layer.clCreateKernel = (void *)create_kernel;
  layer.clCreateBuffer = (void *)create_buffer;
  layer.clGetMemObjectInfo = (void *)ask_memory;
  layer.clSetKernelArg = (void *)set_argument;
  layer.clSetMemObjectDestructorCallback = (void *)do_nothing;
  layer.clRetainProgram = (void *)retain;
  layer.clRetainMemObject = (void *)retain;
  layer.clReleaseProgram = (void *)release;
  layer.clReleaseMemObject = (void *)release;
  *own = &layer;
  return CL_SUCCESS;
}
